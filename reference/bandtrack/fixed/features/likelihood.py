"""How likely each colour is to be the target's, from histograms of the target and its surround."""

import numpy as np

from bandtrack.arrays import Ints
from bandtrack.fixed.arithmetic import round_shift
from bandtrack.fixed.features.orientation import cell_sums
from bandtrack.fixed.program import LIKELIHOOD, SHIFT, TAPER
from bandtrack.pipeline.layout import (
    CHROMA_OFFSET,
    CHROMA_SHIFT,
    COLOUR_BITS,
    COLOUR_STRIDE,
    COLOURS_PER_CELL,
    LEVELS,
)


def colours(patch: Ints, bits: int) -> Ints:
    """The histogram bin of every second pixel: `bits` of brightness, then of two differences."""
    first, middle, last = patch[:, 1:-1:COLOUR_STRIDE, 1:-1:COLOUR_STRIDE]
    bins: Ints = ((first + 2 * middle + last) << bits) // (4 * LEVELS)
    for other in (first, last):
        chroma = np.clip((other - middle + CHROMA_OFFSET) >> CHROMA_SHIFT, 0, 2**COLOUR_BITS - 1)
        bins = (bins << bits) | (chroma >> (COLOUR_BITS - bits))
    return bins


def likelihood(bins: Ints, histograms: Ints, pseudocount: int) -> Ints:
    """Each cell's sum of target / (target + surround), both with the pseudocount, rounded down."""
    target, surround = histograms + pseudocount
    table = (target << LIKELIHOOD.fraction) // (target + surround)
    return cell_sums(table[bins], COLOURS_PER_CELL)


def learn(histograms: Ints, bins: Ints, shares: Ints, shift: tuple[int, int], rate: int) -> Ints:
    """The two histograms after fading by `rate` and taking in the colours around the new centre.

    `shares` is 2 x grid x grid, and `shift` is (y, x). Pixels moved off the patch add nothing.
    Counts stay in range so long as each map's shares add up to about 1.
    """
    faded: Ints = (histograms * ((1 << TAPER.fraction) - rate)) >> TAPER.fraction
    votes = round_shift(shares * rate, TAPER.fraction)
    votes = votes.repeat(COLOURS_PER_CELL, axis=1).repeat(COLOURS_PER_CELL, axis=2)
    side = len(bins)
    y, x = (int(round_shift(np.array(s * COLOURS_PER_CELL), SHIFT.fraction)) for s in shift)
    votes = votes[:, max(-y, 0) : side - max(y, 0), max(-x, 0) : side - max(x, 0)]
    moved = bins[max(y, 0) : side - max(-y, 0), max(x, 0) : side - max(-x, 0)].ravel()
    added = [np.bincount(moved.astype(np.intp), vote.ravel(), faded.shape[1]) for vote in votes]
    faded += np.array(added, np.int64)
    return faded
