"""The response's peak, to a fraction of a cell, and the highest of its other peaks."""

import numpy as np

from bandtrack.arrays import Ints
from bandtrack.fixed.program import SHIFT


def peak(response: Ints, prior: Ints | int, pinned: bool = False) -> tuple[int, int, int, int, int]:
    """Shift y, shift x, height, row and column of the first greatest response x prior.

    A `pinned` peak is at zero shift, whatever the response.
    """
    if pinned:
        return 0, 0, response[0, 0].item(), 0, 0
    row, column = divmod(int(np.argmax(response * prior)), len(response))
    y, x = _vertex(response[:, column], row), _vertex(response[row], column)
    return y, x, response[row, column].item(), row, column


def rival(response: Ints, row: int, column: int, distance: int) -> int:
    """The greatest response more than `distance` rows or columns from a cell, the grid wrapping."""
    far = np.arange(distance + 1, len(response) - distance)
    rows, columns = (row + far) % len(response), (column + far) % len(response)
    return int(max(response[rows].max(), response[:, columns].max()))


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
