"""From a cell's cues to a few channels, less their means and under the window."""

import numpy as np

from bandtrack.arrays import Ints
from bandtrack.fixed.arithmetic import Clamp, round_shift
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import CHANNEL_GAIN, CUE, PROJECTION, TAPER
from bandtrack.pipeline.layout import ChannelRoles

PLANE_SUM_BITS = 12  # 16 pixels of 8 bits
WEIGHT_FRACTION = 14  # of the window times a channel's gain
WEIGHT_EXCESS = TAPER.fraction + CHANNEL_GAIN.fraction - WEIGHT_FRACTION


def cues(gradients: Ints, plane_sums: Ints, likelihoods: Ints) -> Ints:
    """CUES x grid x grid, in the order of `bandtrack.pipeline.layout`."""
    return np.concatenate([gradients, plane_sums >> (PLANE_SUM_BITS - CUE.width), [likelihoods]])


def project(cues: Ints, projection: Ints, config: CoreConfig, clamp: Clamp) -> Ints:
    """channels x grid x grid, in the sample format."""
    # Exact, since the sums stay under 2**53, and far quicker than an int64 product.
    sums = np.tensordot(projection.astype(np.float64), cues.astype(np.float64), 1).astype(np.int64)
    return clamp(round_shift(sums, CUE.fraction + PROJECTION.fraction - config.sample_fraction))


def channel_gains(channels: int, gradient_gain: int, colour_gain: int) -> Ints:
    """CHANNEL_GAIN words. The likelihood's is 1."""
    roles, gains = (
        ChannelRoles.of(channels),
        np.full(channels, 1 << CHANNEL_GAIN.fraction, np.int64),
    )
    gains[roles.gradients], gains[roles.colours] = gradient_gain, colour_gain
    return gains


def taper(channels: Ints, gains: Ints, window: Ints, clamp: Clamp) -> Ints:
    """Complex pairs x grid x grid: each channel less its mean, times its gain and the window."""
    mean = round_shift(channels.sum(axis=(1, 2), keepdims=True), window.size.bit_length() - 1)
    weights = round_shift(gains[:, None, None] * window, WEIGHT_EXCESS)
    tapered = clamp(round_shift((channels - mean) * weights, WEIGHT_FRACTION))
    return np.stack([tapered[0::2], tapered[1::2]])
