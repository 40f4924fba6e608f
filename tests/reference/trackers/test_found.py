"""`found` and `confidence` mean the same on the trackers that `fast` is compared with."""

import cv2
import numpy as np
import pytest

from bandtrack import Box, Result, create_tracker, track
from bandtrack.adapters import OpenCvTracker, SelectedBands, answered_result
from bandtrack.scoring import centre_errors
from tests.reference.trackers.following import drifting

FRAMES, TRUTH = drifting(14)
RANDOM = np.random.default_rng(1)
OTHER = cv2.resize(RANDOM.uniform(0, 90, (8, 10)), (200, 150), interpolation=cv2.INTER_CUBIC)
ABSENCES = {
    "flat": np.full((6, 150, 200), 200, np.uint8),
    "covered": RANDOM.poisson(1, (6, 150, 200)).astype(np.uint8),
    "cut": (OTHER + RANDOM.uniform(0, 4, (6, 150, 200))).clip(0).astype(np.uint8),
}


@pytest.mark.parametrize("absence", ABSENCES)
@pytest.mark.parametrize("name", ["paper", "bacf", "amft", "camshift-pf", "wavelet-svm"])
def test_the_box_waits_while_the_scene_is_gone(name, absence):
    results = track([*FRAMES[:8], *ABSENCES[absence], *FRAMES[8:]], TRUTH[0], name)
    assert results[8:14] == [Result.lost(results[7].box)] * 6
    assert all(one.found and 0.5 < one.confidence <= 1 for one in results[:8] + results[14:])
    assert centre_errors(results.boxes[14:], TRUTH[8:]).max() < 4


def test_a_scene_of_noise_has_no_layout_to_lose():
    frames = RANDOM.integers(0, 60, (10, 300, 400)).astype(np.uint8)
    for index, frame in enumerate(frames):
        frame[100:108, 100 + index : 108 + index] = 250 if index < 6 else 120
    assert track(frames, (100, 100, 8, 8), "bacf").found.all()


def test_opencv_is_told_of_a_cut():
    tracker = OpenCvTracker(create_tracker("bacf"), min_confidence=0)
    tracker.init(FRAMES[0], TRUTH[0])
    assert [tracker.update(f)[0] for f in (FRAMES[1], ABSENCES["cut"][0])] == [True, False]


def test_frames_without_the_target_do_not_count_towards_the_bands():
    class Blinking:
        def __init__(self):
            self.answers = iter([Result(Box(9, 9, 4, 4), 0.2, found=False), None, (1, 2, 3, 4)])

        def init(self, image, box): ...

        def update(self, image):
            return next(self.answers)

    scored = []
    tracker = SelectedBands(Blinking(), lambda cube, box: scored.append(box) or range(5))
    results = track(RANDOM.integers(0, 99, (4, 20, 20, 5), np.uint8), (5, 5, 6, 6), tracker)
    assert results[1:3] == [Result(Box(5, 5, 6, 6), 0.2, False), Result.lost(Box(5, 5, 6, 6))]
    assert scored == [(5, 5, 6, 6), (1, 2, 3, 4)]


def test_another_library_s_answer_keeps_its_own_judgement():
    box, missed = Box(1, 2, 3, 4), Box(0, 0, 1, 1)
    assert answered_result(Result(box, 0.4), missed) == Result(box, 0.4, True)
    assert answered_result(Result(box, 7, False), missed) == Result(box, 1, False)
    assert answered_result([np.nan] * 4, missed) == Result.lost(missed)
