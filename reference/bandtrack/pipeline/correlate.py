"""The correlation of a multi-channel filter with a sample, as a product of spectra."""

import numpy as np

from bandtrack.arrays import Spectra
from bandtrack.jit import kernel


@kernel
def correlate(filters: Spectra, sample: Spectra) -> Spectra:
    """Sum conj(filter) x sample over channels. Both are contiguous, channels x rows x columns."""
    total = np.zeros(sample.shape[1:], sample.dtype)
    sums = total.ravel()
    for channel in range(len(sample)):
        g, z = filters[channel].ravel(), sample[channel].ravel()
        for i in range(sums.size):
            sums[i] += np.conj(g[i]) * z[i]
    return total
