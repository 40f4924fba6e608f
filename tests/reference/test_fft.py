"""Whichever way a side is transformed, the result is SciPy's in double precision."""

import numpy as np
import pytest
import scipy.fft

from bandtrack.pipeline import fft
from bandtrack.trackers.bacf.geometry import MAX_SIDE, MIN_SIDE


@pytest.mark.parametrize("side", range(MIN_SIDE, MAX_SIDE + 1))
def test_every_side_is_transformed_as_by_scipy(side):
    for channels in (1, 2, 5, 8):
        maps = np.random.default_rng(side).normal(size=(channels, side, side)).astype(np.float32)
        spectra = scipy.fft.rfft2(maps.astype(float))
        assert np.allclose(fft.forward(maps), spectra, rtol=0, atol=2e-6 * side)
        assert np.allclose(fft.inverse(spectra.astype(np.complex64), (side, side)), maps, 0, 2e-6)
