"""The response's peak, to a fraction of a cell, and the highest of its other peaks."""

from bandtrack.arrays import Floats
from bandtrack.jit import kernel


@kernel
def peak(response: Floats, prior: Floats, pinned: bool) -> tuple[float, float, float, int, int]:
    """Shift y, shift x, height, row and column of the first greatest response x prior.

    A `pinned` peak is at zero shift, whatever the response.
    """
    if pinned:
        return 0.0, 0.0, float(response[0, 0]), 0, 0
    row, column = divmod(int((response * prior).argmax()), len(response))
    y, x = _vertex(response[:, column], row), _vertex(response[row, :], column)
    return y, x, float(response[row, column]), row, column


@kernel
def rival(response: Floats, row: int, column: int, distance: int) -> float:
    """The greatest response more than `distance` rows or columns from a cell, the grid wrapping."""
    side, best = len(response), response[row - len(response) // 2, column]
    for y in range(side):
        far_row = (y - row + distance) & side - 1 > 2 * distance
        for x in range(side):
            if response[y, x] > best and (
                far_row or (x - column + distance) & side - 1 > 2 * distance
            ):
                best = response[y, x]
    return float(best)


@kernel
def _vertex(line: Floats, index: int) -> float:
    """The top of the parabola through three neighbours, within half a cell of the middle one."""
    side = len(line)
    before, after = float(line[index - 1]), float(line[(index + 1) % side])
    bend = 2 * float(line[index]) - before - after
    offset = min(max((after - before) / (2 * bend), -0.5), 0.5) if bend > 0 else 0.0
    return (index - side if index >= side // 2 else index) + offset
