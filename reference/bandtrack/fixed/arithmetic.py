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


class Clamp:
    """Saturates words of one width, and counts those that did not fit."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.count = 0

    def __call__(self, value: Ints) -> Ints:
        limit = 1 << (self.width - 1)
        if -limit <= value.min() and value.max() < limit:
            return value
        clamped = saturate(value, self.width)
        self.count += int(np.count_nonzero(clamped != value))
        return clamped


# A complex array is an int64 array whose first axis is (real, imaginary).


def multiply(a: Ints, b: Ints) -> Ints:
    """The exact complex product."""
    return np.stack([a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]])


def conjugate(a: Ints) -> Ints:
    return np.stack([a[0], -a[1]])
