"""Three planes of levels from a crop of pixels: two bands, and a weighted sum of all."""

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.jit import index, kernel
from bandtrack.pipeline.layout import LEVELS, PLANES

_CACHE_LINE = 64  # bytes


@kernel
def planes(
    tiles: Array,
    picks: tuple[int, int],
    mix: Floats,
    gains: tuple[float, ...],
    biases: tuple[float, ...],
    ceiling: int,
) -> tuple[Floats, float]:
    """3 x rows x columns levels: gain x value + bias, clamped to black and white.

    With them comes the light: the mean of plane 1's band, with hot pixels held to `ceiling`.
    """
    rows, _, columns, samples = tiles.shape
    levels = np.empty((PLANES, rows, columns), np.float32)
    picked, values = np.empty((PLANES, columns), np.int32), np.empty((PLANES, columns), np.float32)
    # In colour and grey video the mix is one band too, which is much quicker to pick.
    strongest, is_mixed = int(np.abs(mix).argmax()), np.count_nonzero(mix) > 1
    places = (divmod(picks[0], samples), divmod(picks[1], samples), divmod(strongest, samples))
    picked[0, 0], light = _touch(tiles), 0
    for y in range(rows):
        for x in range(columns):
            for plane in range(PLANES):
                line, sample = places[plane]
                picked[plane, x] = tiles[y, index(line), x, index(sample)]
        for x in range(columns):
            light += min(picked[1, x], ceiling)
        for plane in range(PLANES):
            weight = mix[strongest] if plane == 2 else np.float32(1)
            for x in range(columns):
                values[plane, x] = weight * np.float32(picked[plane, x])
        if is_mixed:
            _mix_row(tiles[y], mix, values[2])
        for plane in range(PLANES):
            gain, bias = np.float32(gains[plane]), np.float32(biases[plane])
            for x in range(columns):
                level = gain * values[plane, x] + bias
                levels[plane, y, x] = min(max(level, np.float32(0)), np.float32(LEVELS - 1))
    return levels, light / (rows * columns)


@kernel
def _touch(tiles: Array) -> int:
    """Read a sample of each cache line. The memory then fetches many at once, not row by row."""
    rows, lines, columns, _ = tiles.shape
    total = 0
    for y in range(rows):
        for line in range(lines):
            for x in range(0, columns, max(_CACHE_LINE // max(abs(tiles.strides[2]), 1), 1)):
                total += tiles[y, line, index(x), 0]
    return total


@kernel
def _mix_row(tiles: Array, mix: Floats, out: Floats) -> None:
    """Fill `out` with the weighted sum of each tile in a row: lines x columns x samples."""
    lines, columns, samples = tiles.shape
    out[:] = 0
    for line in range(lines):
        weights = mix[line * samples :]
        for first in range(0, samples - 3, 4):  # four at a time, which spares passes over `out`
            a, b, c, d = weights[first : first + 4]
            four = tiles[line, :, first:]
            for x in range(columns):
                near = a * np.float32(four[x, 0]) + b * np.float32(four[x, 1])
                out[x] += near + c * np.float32(four[x, 2]) + d * np.float32(four[x, 3])
        for sample in range(samples - samples % 4, samples):
            for x in range(columns):
                out[x] += weights[sample] * np.float32(tiles[line, x, sample])
