import cv2
import numpy as np
import pytest

from bandtrack import Box
from bandtrack.frame import Frame
from bandtrack.trackers.camshift_pf import colour
from bandtrack.trackers.camshift_pf.blobs import find_blobs
from bandtrack.trackers.camshift_pf.camshift import mean_shift, moments
from bandtrack.trackers.camshift_pf.motion import Background
from bandtrack.trackers.camshift_pf.scene import Scene
from tests.reference.trackers.following import drifting


def test_moments_match_opencv():
    picture = np.random.default_rng(0).random((40, 50), np.float32) ** 8
    m = cv2.moments(picture[5:25, 12:32])
    spreads = np.sqrt([m["mu20"] / m["m00"], m["mu02"] / m["m00"]])
    expected = m["m00"], 12.5 + m["m10"] / m["m00"], 5.5 + m["m01"] / m["m00"], *spreads
    np.testing.assert_allclose(moments(picture, np.array([22.0, 15]), 20), expected, rtol=1e-5)


def test_mean_shift_climbs_onto_a_blob_and_rests_on_nothing():
    picture = np.zeros((60, 60), np.float32)
    assert mean_shift(picture, np.array([20.0, 22]), 20)[:3] == (0, 20, 22)
    picture[24:36, 26:38] = 1
    np.testing.assert_allclose(mean_shift(picture, np.array([20.0, 22]), 20)[:3], (144, 32, 30))


def test_hues_match_opencv():
    rgb = np.random.default_rng(0).uniform(0, 2, (30, 30, 3)).astype(np.float32)
    tints = colour.quantise(rgb.transpose(2, 0, 1).copy(), 1.0, 0.3) // colour.SHADES
    hues = np.rint(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)[..., 0] * colour.HUES / 360)
    assert (tints > 0).mean() > 0.9
    assert ((tints - hues - 1) % colour.HUES == 0)[tints > 0].all()


def test_bhattacharyya_of_the_same_half_and_other_colours():
    bins = np.zeros((20, 60), np.uint8)
    bins[:, 30:] = 7
    target = colour.histogram(bins, 10.0, 10.0, 20)
    found = colour.bhattacharyya(bins, np.array([[12.0, 10], [30, 10], [50, 10]]), 20, target)
    np.testing.assert_allclose(found, [1, 0.5**0.5, 0])


def test_a_target_cut_by_twigs_is_one_blob_and_a_look_alike_is_another():
    picture = np.zeros((100, 100), np.float32)
    picture[40:60, 40:60], picture[:, 44:46], picture[5:8, 5:8] = 1, 0, 1
    assert find_blobs(picture, np.array([50, 50]), 20)[:2] == (1, None)
    picture[40:60, 70:90] = 1
    blobs = find_blobs(picture, np.array([50, 50]), 20)
    assert (blobs.own, blobs.rivals.sum(), blobs.distance) == (1, 400, pytest.approx(1.5))


def test_the_mask_marks_the_target_unless_the_camera_moves():
    frames, truth = drifting(2, (50, 0))
    first, box = Box(*truth[0]), Box(*truth[1])
    background = Background(Scene(Frame.of(frames[0]), (0,), 1), first, 1)
    moving = background.subtract(Scene(Frame.of(2.0 * frames[1]), (0,), 1), box)
    assert moving[box.pixels(*moving.shape)].all()
    assert not moving[:45].any()
    panned = Scene(Frame.of(np.roll(frames[0], 9, axis=1)), (0,), 1)
    assert background.subtract(panned, first) is None
