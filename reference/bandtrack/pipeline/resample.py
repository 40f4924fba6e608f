"""Bilinear resampling of the crop to the patch."""

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.jit import index, kernel
from bandtrack.pipeline.layout import PLANES, POSITION_FRACTION


@kernel
def resample(planes: Floats, rows: tuple[int, int], columns: tuple[int, int], side: int) -> Floats:
    """3 x side x side levels, given each axis's `geometry.Sampling` as a plain tuple."""
    above, down = _taps(rows, planes.shape[1], side)
    left, across = _taps(columns, planes.shape[2], side)
    _, height, width = planes.shape
    wide = np.empty((PLANES, height, side), np.float32)
    reach = index(width > 1)
    for y in range(height):
        for x in range(side):
            before, weight = index(left[x]), across[x]
            for plane in range(PLANES):
                first = planes[plane, y, before]
                wide[plane, y, x] = first + weight * (planes[plane, y, before + reach] - first)
    patch = np.empty((PLANES, side, side), np.float32)
    for plane in range(PLANES):
        for y in range(side):
            upper, lower, weight = above[y], above[y] + index(height > 1), down[y]
            for x in range(side):
                first = wide[plane, upper, x]
                patch[plane, y, x] = first + weight * (wide[plane, lower, x] - first)
    return patch


@kernel
def _taps(sampling: tuple[int, int], points: int, side: int) -> tuple[Array, Floats]:
    """The crop pixel before each sample, and the weight of the one after."""
    before, weight = np.empty(side, np.uint32), np.empty(side, np.float32)
    for i in range(side):
        position = (sampling[0] + i * sampling[1]) / 2**POSITION_FRACTION
        position = min(max(position, 0.0), points - 1)
        before[i] = min(int(position), max(points - 2, 0))
        weight[i] = position - before[i]
    return before, weight
