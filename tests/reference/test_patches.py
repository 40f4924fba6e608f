import cv2
import numpy as np
import pytest

from bandtrack.frame import Frame
from bandtrack.trackers.patches import Surroundings
from bandtrack.trackers.resize import resize

IMAGE = np.random.default_rng(0).integers(0, 256, (90, 120, 3), dtype=np.uint8)


def cut(image, centre, extent):
    offsets = np.arange(extent) + 1 - extent // 2
    rows = (centre[0] + offsets).clip(0, image.shape[0] - 1)
    return image[rows][:, (centre[1] + offsets).clip(0, image.shape[1] - 1)]


@pytest.mark.parametrize("centre", [(45, 60), (0, 0), (89, 119), (-70, 300)])
@pytest.mark.parametrize("extent", [1, 23, 39, 40, 41, 80, 157])
def test_matches_opencv_with_replicated_edges(centre, extent):
    method = cv2.INTER_AREA if extent > 40 else cv2.INTER_LINEAR
    expected = cv2.resize(cut(IMAGE, centre, extent).astype("f"), (40, 40), interpolation=method)
    patch = resize(*Surroundings(Frame.of(IMAGE), (0, 1, 2), centre, extent + 2, 40).cut(extent))
    assert np.abs(patch.transpose(1, 2, 0) - expected).max() < 0.51
    assert np.array_equal(patch, patch.round())


def test_a_thinned_region_shows_the_same_place():
    y, x = np.mgrid[:900, :1200]
    image = (127 + 120 * np.sin(x / 90) * np.cos(y / 70)).astype(np.uint8)
    expected = cv2.resize(cut(image, (300, 900), 1000), (200, 200), interpolation=cv2.INTER_AREA)
    patch = resize(*Surroundings(Frame.of(image), (0,), (300, 900), 1020, 200).cut(1000))
    assert np.abs(patch[0] - expected).mean() < 1


def test_deep_frames_share_one_gain_that_ignores_hot_pixels():
    image = np.dstack([np.full((60, 60), level, np.uint16) for level in (5, 25)])
    image[3, 3] = 65535
    patch = resize(*Surroundings(Frame.of(image), (0, 1), (30, 30), 57, 40).cut(57))
    assert patch.max() == 255
    assert (patch[0, 5:] == 51).all()
    assert (patch[1] == 255).all()
