"""Bilinear resampling of the crop to the patch."""

import numpy as np

from bandtrack.arrays import Ints
from bandtrack.fixed.arithmetic import round_shift
from bandtrack.fixed.config import CoreConfig
from bandtrack.pipeline.geometry import Sampling
from bandtrack.pipeline.layout import POSITION_FRACTION, patch_side


def resample(planes: Ints, rows: Sampling, columns: Sampling, config: CoreConfig) -> Ints:
    """3 x side x side levels, rounded once."""
    bits = config.interpolation_bits
    above, below, down = _taps(rows, planes.shape[1], config)
    left, right, across = _taps(columns, planes.shape[2], config)
    upper = planes[:, above]
    between = (upper << bits) + down[:, None] * (planes[:, below] - upper)
    first = between.take(left.astype(np.intp), axis=2)
    second = between.take(right.astype(np.intp), axis=2)
    return round_shift((first << bits) + across * (second - first), 2 * bits)


def _taps(sampling: Sampling, points: int, config: CoreConfig) -> tuple[Ints, Ints, Ints]:
    """The two crop pixels around each sample, and the second one's weight."""
    position = sampling.phase + sampling.step * np.arange(patch_side(config.grid), dtype=np.int64)
    position = round_shift(position, POSITION_FRACTION - config.interpolation_bits)
    position = np.clip(position, 0, (points - 1) << config.interpolation_bits)
    before, weight = np.divmod(position, 1 << config.interpolation_bits)
    return before, np.minimum(before + 1, points - 1), weight
