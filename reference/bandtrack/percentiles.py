"""Percentiles by sorting, which on a window's pixels is several times as quick as NumPy's own."""

from collections.abc import Sequence

import numpy as np

from bandtrack.arrays import Array, Floats


def percentiles(samples: Array, percents: Sequence[float]) -> Floats:
    """`np.percentile(samples, percents, axis=0)`, for samples with no NaN."""
    # Floats have a vectorised sort, which 16-bit integers lack.
    ordered = np.array(samples.T, np.result_type(samples, np.float32), order="C")
    ordered.sort()
    whole, part = np.divmod(np.multiply(percents, (len(samples) - 1) / 100), 1)
    below = whole.astype(np.intp)
    low, high = ordered[..., below], ordered[..., np.minimum(below + 1, len(samples) - 1)]
    between: Floats = low + part * (high - low.astype(np.float64))
    return between.T
