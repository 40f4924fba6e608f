"""Histograms of gradient orientation, and each plane's sum, over cells."""

import numpy as np

from bandtrack.arrays import Array, Ints
from bandtrack.pipeline.layout import CELL, PLANES


def orientation(patch: Ints) -> Ints:
    """FIELDS x BINS x grid x grid sums.

    A vector is the sum of one along its nearest axis and one along its nearest diagonal. Their
    lengths are its votes, so neither an angle nor a root is needed. 3/2 stands for the root of 2.
    """
    levels = patch.astype(np.int16)  # holds every sum below, and is four times as quick
    across = levels[:, 1:-1, 2:] - levels[:, 1:-1, :-2]
    down = levels[:, 2:, 1:-1] - levels[:, :-2, 1:-1]
    slope = levels[PLANES - 1, 1:-1, 1:-1] - levels[0, 1:-1, 1:-1]
    first = np.concatenate([abs(across), np.maximum(abs(across[1:2]), abs(down[1:2]))])
    second = np.concatenate([abs(down), [abs(slope) >> 1]])
    agree = np.concatenate([(across < 0) == (down < 0), [slope >= 0]])
    shared = np.minimum(first, second)
    rising = shared * agree
    sums = cell_sums(np.stack([first - shared, rising, second - shared, shared - rising], axis=1))
    sums[:, 1::2] += sums[:, 1::2] >> 1
    return sums


def plane_sums(patch: Ints) -> Ints:
    """PLANES x grid x grid sums of levels."""
    return cell_sums(patch[:, 1:-1, 1:-1])


def cell_sums(values: Array, side: int = CELL) -> Ints:
    """Add up squares of `side` along the last two axes."""
    rows = sum((values[..., i::side, :] for i in range(1, side)), values[..., ::side, :])
    cells = sum((rows[..., i::side] for i in range(1, side)), rows[..., ::side])
    return np.asarray(cells, np.int64)
