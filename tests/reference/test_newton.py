import numpy as np
import pytest

from bandtrack.pipeline import fft
from bandtrack.trackers.newton import refine


@pytest.mark.parametrize("side", [25, 50])
def test_finds_a_tilted_peak_between_cells(side):
    for down, right in np.random.default_rng(side).uniform(-side / 2.1, side / 2.1, (20, 2)):
        y, x = np.mgrid[:side, :side]
        y, x = (y - down + side / 2) % side - side / 2, (x - right + side / 2) % side - side / 2
        response = np.exp(-(y * y + x * y + 2 * x * x) / 16).astype(np.float32)
        peak = refine(fft.forward(response), response)
        assert peak == pytest.approx((1, down, right), abs=2e-3)


def test_a_flat_response_stays_at_the_origin():
    response = np.zeros((10, 10), np.float32)
    assert refine(fft.forward(response), response) == (0, 0, 0)


def test_never_ends_below_the_grid():
    for response in np.random.default_rng(0).normal(size=(100, 8, 8)).astype(np.float32):
        peak = refine(fft.forward(response), response)
        assert peak.value >= response.max()
        assert max(abs(peak.down), abs(peak.right)) <= 4
