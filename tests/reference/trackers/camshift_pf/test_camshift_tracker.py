import cv2
import numpy as np
import pytest

from bandtrack import Box, Result, create_tracker
from bandtrack.trackers.camshift_pf import tracker
from tests.reference.trackers.camshift_pf.four_cases import CASES, clip_of
from tests.reference.trackers.following import auc, follow

LIMIT = 8  # pixels of mean error on each axis
SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 6))]


def errors(boxes, truth):
    offsets = boxes[:, :4] - truth
    return np.abs(offsets[:, :2] + offsets[:, 2:] / 2).mean(axis=0)


def opencv_camshift(clip):
    """Camshift on the hue histogram of the first box's saturated pixels, as OpenCV documents it."""
    window, boxes = tuple(int(value) for value in clip.truth[0]), []
    for frame in clip:
        hsv = cv2.cvtColor(frame.clip(0, 255).astype(np.uint8), cv2.COLOR_RGB2HSV)
        saturated = cv2.inRange(hsv, (0, 150, 32), (180, 255, 255))
        if not boxes:
            box = Box(*window).pixels(*saturated.shape)
            hues = cv2.calcHist([hsv[box]], [0], saturated[box], [16], [0, 180])
            hues *= 255 / hues.max()
        probability = cv2.calcBackProject([hsv], [0], hues, [0, 180], 1) & saturated
        _, window = cv2.CamShift(probability, window, (cv2.TERM_CRITERIA_COUNT, 10, 1))
        boxes.append(window)
    return np.array(boxes, float)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("case", CASES)
def test_the_four_cases_of_the_paper(case, seed):
    clip = clip_of(case, seed)
    assert errors(follow("camshift-pf", clip, clip.truth[0]), clip.truth).max() < LIMIT


@pytest.mark.parametrize("seed", SEEDS)
def test_opencv_camshift_holds_on_until_the_look_alike_takes_it(seed):
    clip = clip_of("look-alike", seed)
    boxes = opencv_camshift(clip)
    assert errors(boxes[:30], clip.truth[:30]).max() < 3
    assert errors(boxes, clip.truth).max() > LIMIT
    assert errors(boxes[-1:], clip.truth[-1:]).max() > clip.truth[0, 2]


def test_without_the_occlusion_test_the_look_alike_takes_ours_too(monkeypatch):
    monkeypatch.setattr(tracker, "NEAR", 0)
    clip = clip_of("look-alike", 0)
    assert errors(follow("camshift-pf", clip, clip.truth[0]), clip.truth).max() > LIMIT


def test_behind_a_wall_the_box_waits_and_the_forecast_goes_on():
    clip = clip_of("branches", 1)
    frames = np.array(list(clip))
    frames[:, :, 100:160] = 90
    made, truth = create_tracker("camshift-pf"), clip.truth[1:]
    made.init(frames[0], clip.truth[0])
    results, forecasts = zip(*((made.update(f), made.forecast) for f in frames[1:]), strict=True)
    hidden = np.flatnonzero((truth[:, 0] > 100) & (truth[:, 0] < 136))
    assert {results[index] for index in hidden} == {Result.lost(results[hidden[0]].box)}
    assert errors(np.array(forecasts)[hidden], truth[hidden]).max() < LIMIT
    assert errors(np.array([one.box for one in results[-10:]]), truth[-10:]).max() < LIMIT


def test_a_shaking_camera_leaves_colour_to_do_the_work():
    clip = clip_of("branches", 0)
    shakes = np.random.default_rng(0).integers(-4, 5, (len(clip), 2))
    frames = (np.roll(frame, shake, (1, 0)) for frame, shake in zip(clip, shakes, strict=True))
    truth = clip.truth + np.pad(shakes, ((0, 0), (0, 2)))
    assert errors(follow("camshift-pf", frames, truth[0]), truth).max() < LIMIT


def test_grey_frames_leave_brightness_and_motion():
    clip = clip_of("partial", 0)
    rows = follow("camshift-pf", (frame[..., 0] for frame in clip), clip.truth[0])
    assert errors(rows, clip.truth).max() < LIMIT


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Crossing", "Girl", "Man"])
def test_real_colour_video_from_a_still_camera(data, name):
    assert auc("camshift-pf", data / "video" / name) >= 0.45
