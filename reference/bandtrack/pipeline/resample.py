"""Bilinear resampling of the crop to the patch."""

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.jit import kernel
from bandtrack.pipeline.layout import PLANES, POSITION_FRACTION


@kernel
def resample(planes: Floats, rows: tuple[int, int], columns: tuple[int, int], side: int) -> Floats:
    """3 x side x side levels, given each axis's `geometry.Sampling` as a plain tuple."""
    above, down = _taps(rows, planes.shape[1], side)
    left, across = _taps(columns, planes.shape[2], side)
    patch = np.empty((PLANES, side, side), np.float32)
    between = np.zeros(planes.shape[2] + 1, np.float32)  # the last never has any weight
    following = between[1:]
    for plane in range(PLANES):
        for y in range(side):
            upper = planes[plane, above[y]]
            lower = planes[plane, min(int(above[y]) + 1, planes.shape[1] - 1)]
            for x in range(len(upper)):
                between[x] = upper[x] + down[y] * (lower[x] - upper[x])
            out = patch[plane, y]
            for x in range(side):
                first = between[left[x]]
                out[x] = first + across[x] * (following[left[x]] - first)
    return patch


@kernel
def _taps(sampling: tuple[int, int], points: int, side: int) -> tuple[Array, Floats]:
    """The crop pixel before each sample, and the weight of the one after."""
    before, weight = np.empty(side, np.uint32), np.empty(side, np.float32)
    for i in range(side):
        position = (sampling[0] + i * sampling[1]) / 2**POSITION_FRACTION
        position = min(max(position, 0.0), points - 1)
        before[i] = int(position)
        weight[i] = position - int(position)
    return before, weight
