"""The response's peak, to a fraction of a cell."""

from bandtrack.arrays import Floats
from bandtrack.jit import kernel


@kernel
def peak(response: Floats, prior: Floats) -> tuple[float, float, float]:
    """Shift y, shift x and height of the first greatest response x prior, in raster order."""
    row, column = divmod(int((response * prior).argmax()), len(response))
    height = float(response[row, column])
    return _vertex(response[:, column], row), _vertex(response[row, :], column), height


@kernel
def _vertex(line: Floats, index: int) -> float:
    """The top of the parabola through three neighbours, within half a cell of the middle one."""
    side = len(line)
    before, after = float(line[index - 1]), float(line[(index + 1) % side])
    bend = 2 * float(line[index]) - before - after
    offset = min(max((after - before) / (2 * bend), -0.5), 0.5) if bend > 0 else 0.0
    return (index - side if index >= side // 2 else index) + offset
