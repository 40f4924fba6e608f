"""Three 8-bit planes from a crop of pixels: two bands, and a weighted sum of all."""

import numpy as np

from bandtrack.arrays import Ints
from bandtrack.fixed.arithmetic import round_shift
from bandtrack.fixed.program import Gain
from bandtrack.frame import Frame
from bandtrack.pipeline.layout import LEVELS


def planes(
    crop: Frame,
    picks: tuple[int, int],
    mix: Ints,
    gains: tuple[Gain, ...],
    biases: tuple[int, ...],
) -> Ints:
    """3 x rows x columns levels: gain x value + bias, clamped to black and white."""
    mixed = np.zeros(crop.shape[:2], np.int64)
    for band in np.flatnonzero(mix):
        mixed += crop.band(int(band)).astype(np.int64) * mix[band]
    values = [*(crop.band(band).astype(np.int64) for band in picks), mixed]
    levels = [
        round_shift(value * gain.mantissa, gain.exponent) + bias
        for value, gain, bias in zip(values, gains, biases, strict=True)
    ]
    return np.minimum(np.maximum(np.stack(levels), 0), LEVELS - 1)


def light(crop: Frame, band: int, ceiling: int) -> int:
    """The sum of a band, with hot pixels held to `ceiling`."""
    return int(np.minimum(crop.band(band).astype(np.int64), ceiling).sum())
