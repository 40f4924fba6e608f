"""The Geronimo-Hardin-Massopust multiwavelet transform of square patches, with periodic edges.

Each one-dimensional step is a matrix, so a batch of patches takes a few matrix products.
"""

import math
from functools import cache

import numpy as np

from bandtrack.arrays import Floats

_R = math.sqrt(2)
# The paper's G and H. Each is four 2x2 taps, because the signal is a sequence of 2-vectors.
LOW_PASS = np.array(
    [
        [[3 / (5 * _R), 4 / 5], [-1 / 20, -3 / (10 * _R)]],
        [[3 / (5 * _R), 0], [9 / 20, 1 / _R]],
        [[0, 0], [9 / 20, -3 / (10 * _R)]],
        [[0, 0], [-1 / 20, 0]],
    ]
)
HIGH_PASS = 0.1 * np.array(
    [
        [[-1 / 2, -3 / _R], [1 / _R, 3]],
        [[9 / 2, -10 / _R], [-9 / _R, 0]],
        [[9 / 2, -3 / _R], [9 / _R, -3]],
        [[-1 / 2, 0], [-1 / _R, 0]],
    ]
)
# Turns samples 2n to 2n + 2 into 2-vector n, so that constants and ramps leave no detail.
PREFILTER = np.array([[0.3, 1, 0.3], [0, 0, 1]]) * [[5 / (4 * math.sqrt(6))], [1 / math.sqrt(3)]]


def transform(patches: Floats, levels: int) -> Floats:
    """Coefficients of ... x side x side patches, with each level's low-low quarter at top left.

    Along each axis of a subband, index 2n + c is component c at position n.
    """
    side = patches.shape[-1]
    coefficients = _both_axes(_step(side, prefiltered=True), patches)
    for level in range(1, levels):
        low = coefficients[..., : side >> level, : side >> level]
        low[...] = _both_axes(_step(side >> level, prefiltered=False), low)
    return coefficients


def analysis(length: int) -> Floats:
    """The orthogonal matrix that splits interleaved 2-vectors into a low half and a high half."""
    return np.vstack([_sliding(np.hstack(list(taps)), 4, length) for taps in (LOW_PASS, HIGH_PASS)])


def prefilter(length: int) -> Floats:
    """The matrix that turns samples into interleaved 2-vectors."""
    return _sliding(PREFILTER, 2, length)


@cache
def _step(length: int, prefiltered: bool) -> Floats:
    matrix = analysis(length) @ prefilter(length) if prefiltered else analysis(length)
    return matrix.astype(np.float32)


def _sliding(taps: Floats, stride: int, length: int) -> Floats:
    first = np.pad(taps, ((0, 0), (0, length - taps.shape[1])))
    return np.vstack([np.roll(first, shift, axis=1) for shift in range(0, length, stride)])


def _both_axes(matrix: Floats, patches: Floats) -> Floats:
    rows = (patches.reshape(-1, len(matrix)) @ matrix.T).reshape(patches.shape)
    return matrix @ rows
