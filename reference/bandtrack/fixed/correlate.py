"""The correlation of a filter with a sample, two channels to a complex word."""

from bandtrack.arrays import Ints
from bandtrack.fixed.arithmetic import conjugate, multiply, round_shift


def correlate(filters: Ints, sample: Ints, shift: int) -> Ints:
    """The sum over pairs of conj(filter) x sample, each product rounded by `shift` bits.

    The real part of its inverse transform is the correlation summed over all the real channels,
    so pairs never need to be taken apart.
    """
    total: Ints = round_shift(multiply(conjugate(filters), sample), shift).sum(axis=1)
    return total
