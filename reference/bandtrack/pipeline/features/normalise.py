"""Gradient histograms as shares of the gradient energy around them."""

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.jit import kernel
from bandtrack.pipeline.layout import BINS, FIELDS


@kernel
def normalise(histograms: Floats, floor: float, clip: float, out: Floats) -> None:
    """Fill GRADIENT_CUES x grid x grid: each bin over its field's blurred total plus `floor`."""
    grid = out.shape[1]
    total = np.empty((grid, grid + 2), np.float32)
    blurred, scale = np.empty(grid + 2, np.float32), np.empty(grid, np.float32)
    for field in range(FIELDS):
        bins = histograms[field]
        for y in range(grid):
            for x in range(grid):
                total[y, x + 1] = bins[0, y, x] + bins[1, y, x] + bins[2, y, x] + bins[3, y, x]
            total[y, 0], total[y, grid + 1] = total[y, 1], total[y, grid]
        for y in range(grid):
            above, below = total[max(y - 1, 0)], total[min(y + 1, grid - 1)]
            for x in range(grid + 2):
                blurred[x] = above[x] + np.float32(2) * total[y, x] + below[x]
            for x in range(grid):
                around = blurred[x] + np.float32(2) * blurred[x + 1] + blurred[x + 2]
                scale[x] = np.float32(16) / (around + np.float32(16 * floor))
            for bin_ in range(BINS):
                for x in range(grid):
                    share = bins[bin_, y, x] * scale[x]
                    out[field * BINS + bin_, y, x] = min(share, np.float32(clip))
