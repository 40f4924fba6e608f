"""The closed form of training against BACF's general ADMM iteration, on full spectra."""

import numpy as np
import pytest

from bandtrack.box import Box
from bandtrack.pipeline import admm, fft
from bandtrack.trackers.bacf.geometry import Geometry


def iterate(x, y, mask, ridge=0.01, iterations=2):
    """Each frequency's subproblem is solved as the K x K system that it is."""
    cells, mu = mask.size, 1.0
    g = h = multiplier = np.zeros_like(x)
    vectors = x.transpose(1, 2, 0)[..., None]
    for _ in range(iterations):
        matrix = vectors @ vectors.conj().swapaxes(2, 3) + mu * cells * np.eye(len(x))
        target = (x * y + cells * (mu * h - multiplier)).transpose(1, 2, 0)[..., None]
        g = np.linalg.solve(matrix, target)[..., 0].transpose(2, 0, 1)
        h = cells / (mu * cells + ridge) * np.fft.fft2(mask * np.fft.ifft2(mu * g + multiplier))
        multiplier = multiplier + mu * (g - h)
        mu = min(10 * mu, 1e4)
    return g


@pytest.mark.parametrize(("width", "height", "gain"), [(26, 61, 1), (17, 47, 1), (21, 30, 20)])
def test_closed_form_equals_two_iterations(width, height, gain):
    grid = Geometry.of(Box(50, 50, width, height), (200, 200), shrink_cells=False)
    maps = gain * np.random.default_rng(width).random((7, grid.side, grid.side), np.float32)
    maps *= grid.window()
    label = np.fft.fft2(fft.inverse(grid.label().astype(complex), maps.shape[1:]))
    expected = iterate(np.fft.fft2(maps), label, grid.mask())[..., : grid.side // 2 + 1]
    found = admm.train(fft.forward(maps), grid.label(), grid.mask())
    assert np.linalg.norm(found - expected) < 2e-5 * np.linalg.norm(expected)
