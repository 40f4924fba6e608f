"""`bandtrack.trackers.resize` in integers."""

import numpy as np

from bandtrack.arrays import Array, Ints
from bandtrack.fixed.arithmetic import round_shift

LEVEL_FRACTION = 8  # of a patch's levels, which lie within 255 of zero
WEIGHT_FRACTION = 16


def resize(
    planes: Array, rows: tuple[Array, Array], columns: tuple[Array, Array], steps: int
) -> Ints:
    """Exact sums, rounded once to whole steps. The arguments are the fields of `patches.Cut`."""
    sums = planes.astype(np.int64)
    for pixels, weights in rows, columns:
        # Rounding their running totals keeps the weights' sum at one, and so flat ground flat.
        totals = np.rint(np.cumsum(weights, axis=0, dtype=np.float64) * 2**WEIGHT_FRACTION)
        words = np.diff(totals.astype(np.int64), axis=0, prepend=0)
        taps = zip(pixels, words, strict=True)
        sums = np.sum([sums[:, at] * word[:, None] for at, word in taps], axis=0).swapaxes(1, 2)
    return round_shift(sums, 2 * WEIGHT_FRACTION) * ((1 << LEVEL_FRACTION) // steps)
