"""The response's peak, to a fraction of a cell."""

import numpy as np

from bandtrack.arrays import Ints
from bandtrack.fixed.program import SHIFT


def peak(response: Ints, prior: Ints) -> tuple[int, int, int]:
    """Shift y, shift x and height of the first greatest response x prior, in raster order."""
    side = len(response)
    row, column = divmod(int(np.argmax(response * prior)), side)
    return (
        _vertex(response[:, column], row),
        _vertex(response[row], column),
        response[row, column].item(),
    )


def _vertex(line: Ints, index: int) -> int:
    """The top of the parabola through three neighbours, within half a cell of the middle one."""
    side = len(line)
    before, top, after = (int(line[(index + step) % side]) for step in (-1, 0, 1))
    bend = 2 * top - before - after
    offset = 0
    if bend > 0:
        offset = ((min(abs(after - before), bend) << SHIFT.fraction) + bend) // (2 * bend)
    whole = index - side if index >= side // 2 else index
    return (whole << SHIFT.fraction) + (offset if after > before else -offset)
