"""The rounding and overflow rules that every stage of the model and the core follows."""

import numpy as np

from bandtrack.arrays import Ints


def round_shift(value: Ints, bits: int) -> Ints:
    """Divide by 2**bits, to the nearest integer, with halves going up."""
    return (value + ((1 << bits) >> 1)) >> bits


def saturate(value: Ints, width: int) -> Ints:
    """Clamp to a signed word of `width` bits."""
    limit = 1 << (width - 1)
    return np.minimum(np.maximum(value, -limit), limit - 1)
