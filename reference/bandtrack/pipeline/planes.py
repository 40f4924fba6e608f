"""Three planes of levels from a crop of pixels: two bands, and a weighted sum of all."""

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.jit import kernel
from bandtrack.pipeline.layout import LEVELS, PLANES


@kernel
def planes(
    tiles: Array, weights: Floats, gains: tuple[float, ...], biases: tuple[float, ...]
) -> Floats:
    """3 x rows x columns levels: gain x value + bias, clamped to black and white.

    `weights` is 3 x lines x samples: each plane's value is that weighted sum over a tile.
    """
    rows, lines, columns, samples = tiles.shape
    levels = np.empty((PLANES, rows, columns), np.float32)
    for y in range(rows):
        for plane in range(PLANES):
            out = levels[plane, y]
            out[:] = biases[plane]
            for line in range(lines):
                for sample in range(samples):
                    weight = np.float32(weights[plane, line, sample] * gains[plane])
                    if weight != 0:
                        for x in range(columns):
                            out[x] += weight * np.float32(tiles[y, line, x, sample])
            for x in range(columns):
                out[x] = min(max(out[x], np.float32(0)), np.float32(LEVELS - 1))
    return levels


@kernel
def light(band: Array, ceiling: int) -> float:
    """The mean of a band, with hot pixels held to `ceiling`."""
    total = 0
    for y in range(band.shape[0]):
        for x in range(band.shape[1]):
            total += min(int(band[y, x]), ceiling)
    return total / band.size
