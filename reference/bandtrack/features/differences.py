"""Image gradients as Dollár's toolbox takes them: central inside, one-sided at the borders."""

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.jit import kernel


@kernel
def row_gradients(plane: Floats, y: int, gx: Floats, gy: Floats) -> None:
    """Write the gradients of row `y`, with y pointing down. A row at a time stays in the cache."""
    height, width = plane.shape
    row = plane[y]
    right, inner = row[2:], gx[1:]
    for x in range(width - 2):
        inner[x] = np.float32(0.5) * (right[x] - row[x])
    gx[0] = row[min(1, width - 1)] - row[0]
    gx[-1] = row[-1] - row[max(width - 2, 0)]
    above, below = max(y - 1, 0), min(y + 1, height - 1)
    slope(plane[above], plane[below], below - above, gy)


@kernel
def slope(before: Floats, after: Floats, distance: int, out: Floats) -> None:
    """Write the slope between two rows that lie `distance` apart."""
    step = np.float32(1 / max(distance, 1))
    for x in range(len(out)):
        out[x] = step * (after[x] - before[x])
