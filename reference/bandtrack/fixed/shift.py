"""Moves a sample by a fraction of a cell, as a turn of its spectrum's phases."""

import numpy as np

from bandtrack.arrays import Ints
from bandtrack.fixed.arithmetic import Clamp, multiply, round_shift
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.fft import twiddles
from bandtrack.fixed.program import SHIFT


def recentre(sample: Ints, shift: tuple[int, int], config: CoreConfig, clamp: Clamp) -> Ints:
    """The transposed spectra of the sample with what was at `shift` = (y, x) brought to the centre.

    The highest frequency of each axis is dropped, because turning it would mix a pair's channels.
    """
    half, points = config.grid // 2, config.grid << SHIFT.fraction
    frequency = (np.arange(config.grid, dtype=np.int64) + half) % config.grid - half
    angle = (frequency[:, None] * shift[1] + frequency * shift[0]) % points
    turn = twiddles(points, config.twiddle_fraction)[:, angle]
    turn[:, half] = turn[:, :, half] = 0
    return clamp(round_shift(multiply(sample, turn[:, None]), config.twiddle_fraction))
