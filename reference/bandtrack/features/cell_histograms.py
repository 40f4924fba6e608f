"""Bilinear pooling of per-pixel votes into one histogram per cell.

Pixel i gives cell j the weight max(0, 1 - |(i + 1/2) / cell - 1/2 - j|) / cell on each axis. The
weights separate, so votes go first into a line of cells, and the line then into two rows of cells.
Lines and rows have a spare cell at each end, which catches the votes that fall outside.
"""

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.features.definitions import BORDER_GAIN
from bandtrack.jit import kernel


@kernel
def new_histograms(height: int, width: int, bins: int, cell: int) -> tuple[Floats, Floats]:
    """An empty line (bins x cells) and empty rows of such lines, for an image of this size."""
    rows = np.zeros((height // cell + 2, bins, width // cell + 2), np.float32)
    return np.zeros_like(rows[0]), rows


@kernel
def vote(line: Floats, magnitude: Floats, bins: Array, cell: int) -> None:
    """Add one row of pixels to the line. `bins` is uint32."""
    cells = line.ravel()
    stride = np.uint64(line.shape[1])
    # Taking one pixel from each cell in turn keeps an addition from waiting for the last.
    for phase in range(cell):
        first, near, far = _taps(phase, cell)
        left, right = cells[first:], cells[first + 1 :]
        for column in range(line.shape[1] - 2):
            # Unsigned indices spare numba's check for negative ones.
            x = np.uint64(column * cell + phase)
            at = bins[x] * stride + np.uint64(column)
            weight = magnitude[x]
            left[at] += near * weight
            right[at] += far * weight


@kernel
def spread(line: Floats, y: int, cell: int, rows: Floats) -> None:
    """Share the line of pixel row `y` between the rows of cells above and below, and empty it."""
    first, near, far = _taps(y, cell)
    votes, upper, lower = line.ravel(), rows[first].ravel(), rows[first + 1].ravel()
    for i in range(votes.size):
        upper[i] += near * votes[i]
    for i in range(votes.size):
        lower[i] += far * votes[i]
    for i in range(votes.size):
        votes[i] = 0


@kernel
def finish(rows: Floats) -> Floats:
    """The histograms as bins x rows x columns, without the spare cells."""
    height, bins, width = rows.shape[0] - 2, rows.shape[1], rows.shape[2] - 2
    out = np.empty((bins, height, width), np.float32)
    border = np.float32(BORDER_GAIN)
    for index in range(bins):
        for y in range(height):
            source, target = rows[y + 1, index, 1:], out[index, y]
            gain = border if y == 0 or y == height - 1 else np.float32(1)
            for x in range(width):
                target[x] = gain * source[x]
            target[0] *= border
            target[-1] *= border
    return out


@kernel
def _taps(pixel: int, cell: int) -> tuple[int, np.float32, np.float32]:
    """The first of a pixel's two cells, counting the spare one, and the weight of each."""
    position = (pixel + 0.5) / cell + 0.5
    first = int(position)
    return first, np.float32((first + 1 - position) / cell), np.float32((position - first) / cell)
