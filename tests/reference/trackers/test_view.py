import numpy as np
import pytest

from bandtrack.frame import Frame
from bandtrack.trackers.view import MAX_SAMPLES, View


@pytest.mark.parametrize("pitch", [0.3, 1, 1.7, 3.2, 5])
def test_samples_lie_where_the_box_says(pitch):
    """Each pixel holds its own column and row, so a patch reads back its coordinates."""
    ramps = np.dstack(np.meshgrid(np.arange(256), np.arange(256))).astype(np.uint8)
    view = View(Frame.of(ramps), (0, 1), (120.3, 131.8), 150, pitch)
    patch = view.cut(view.planes, np.array([[115.6, 140.1, 90, 50]]), 16)[0]
    steps = (np.arange(16) + 0.5) / 16 - 0.5
    errors = patch - np.array(np.meshgrid(115.6 + 90 * steps, 140.1 + 50 * steps)) + 0.5
    assert np.abs(errors).max() < 0.75  # eight-bit planes are rounded after resizing
    assert np.abs(errors.mean(axis=(1, 2))).max() < 0.2


def test_a_long_box_takes_a_bounded_number_of_samples():
    view = View(Frame.of(np.eye(900, dtype=np.uint8)), (0,), (450, 450), 5000, 1)
    assert view.planes.shape[-1] < 1.05 * MAX_SAMPLES
