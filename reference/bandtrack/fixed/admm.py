"""The model's update and the closed-form ADMM of `bandtrack.pipeline.admm`, on pairs of channels.

With orthonormal transforms its divisors are S + 1 and S + 10. A pair's spectrum mixes those of
two real channels, but a sum over all channels is just the Hermitian part of the sum over pairs.
"""

import numpy as np

from bandtrack.arrays import Ints
from bandtrack.fixed.arithmetic import Clamp, conjugate, multiply, round_shift
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.correlate import correlate
from bandtrack.fixed.fft import transform
from bandtrack.fixed.program import BOX_FILTER, BOX_WEIGHT, LABEL, TAPER, Format
from bandtrack.pipeline.layout import PENALTY_GROWTH, ChannelRoles, Slot

FIRST_GAIN = Format(17, 16)  # label / (S + 1)
SECOND_GAIN = Format(16, 19)  # 1 / (S + PENALTY_GROWTH)
RELAXATION_FRACTION = 16
RELAXATION = round(2**RELAXATION_FRACTION / PENALTY_GROWTH)


def anchored(sample: Ints, first: Ints, anchor: int) -> Ints:
    """The mixture of the sample and the first one, towards which model and template move."""
    return sample + round_shift((first - sample) * anchor, TAPER.fraction)


def blend(model: Ints, goal: Ints, rate: int, guard_bits: int = 0) -> Ints:
    """The model, with its guard bits, moved towards a goal that has none."""
    return model + round_shift(((goal << guard_bits) - model) * rate, TAPER.fraction)


def train(model: Ints, label: Ints, mask: Ints, config: CoreConfig, clamp: Clamp) -> Ints:
    """The filter for a model without guard bits. Spectra are transposed, and the mask is not."""
    sample, filter_, sums = config.sample_fraction, config.filter_fraction, config.response_fraction
    one = 1 << sums
    energy = _twice_hermitian(correlate(model, model, 2 * sample - sums))[0] >> 1
    first_gain = (label << (FIRST_GAIN.fraction + sums - LABEL.fraction)) // (energy + one)
    second_gain = (one << SECOND_GAIN.fraction) // (energy + PENALTY_GROWTH * one)

    free = clamp(round_shift(model * first_gain, sample + FIRST_GAIN.fraction - filter_))
    spatial = transform(free, config, clamp, inverse=True)
    masked = transform(round_shift(spatial * mask, TAPER.fraction), config, clamp)
    relaxed = clamp(masked + round_shift((masked - free) * RELAXATION, RELAXATION_FRACTION))

    # The error has one more bit after the point than a sum, and the residual is a word under 1.
    error = -_twice_hermitian(correlate(model, relaxed, sample + filter_ - sums))
    error[0] += (label << (sums + 1)) >> LABEL.fraction
    fraction = config.word_bits - 1
    residual = clamp(round_shift(error * second_gain, sums + 1 + SECOND_GAIN.fraction - fraction))
    correction = round_shift(multiply(model, residual[:, None]), sample + fraction - filter_)
    return clamp(relaxed + correction)


def add_box_filter(
    filters: Ints, shape: Ints, box_weight: int, config: CoreConfig, clamp: Clamp
) -> Ints:
    """The filter with a box filter added on the likelihood's channel."""
    pair, part = Slot.of(ChannelRoles.of(config.channels).likelihood)
    summed = filters.copy()
    shift = BOX_FILTER.fraction + BOX_WEIGHT.fraction - config.filter_fraction
    summed[part, pair] = clamp(summed[part, pair] + round_shift(shape * box_weight, shift))
    return summed


def _twice_hermitian(spectrum: Ints) -> Ints:
    """Q(k) + conj(Q(-k))."""
    return spectrum + conjugate(np.roll(spectrum[:, ::-1, ::-1], 1, axis=(1, 2)))
