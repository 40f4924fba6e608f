import threading
import time

import numpy as np
import pytest

from bandtrack import InputError, create_multi_tracker, create_tracker, draw, track
from bandtrack.drawing import BOX_COLOUR
from bandtrack.multi import MultiTracker, crew
from bandtrack.multi.worker import AVAILABLE, Remote
from bandtrack.synthetic import generate
from bandtrack.tracker import Box, Result, Tracker

CLIP = generate(frames=9, size=(128, 96), target=(20, 24))
FRAMES = list(CLIP)
BOXES = [CLIP.truth[0], (10, 10, 30, 20), (70, 50, 16, 16)]


class Still(Tracker):
    bands = ()

    def __init__(self, on_update=lambda: None):
        super().__init__()
        self.on_update = on_update

    def _start(self, frame, box):
        self.box = box

    def _track(self, frame):
        self.on_update()
        return Result(self.box, 1.0)


@pytest.mark.parametrize("backend", ["float", "fixed"])
def test_each_target_has_the_boxes_that_it_has_alone(backend):
    spans, seen = [(0, 9), (0, 4), (2, 9)], {1: [], 2: [], 3: []}
    with create_multi_tracker("fast", backend=backend, cores=2) as targets:
        for index, frame in enumerate(FRAMES):
            for number, result in targets.update(frame).items():
                seen[number].append(result)
            for number, (first, stop) in enumerate(spans, 1):
                if index == first:
                    assert targets.add(frame, BOXES[number - 1]) == number
                if index == stop - 1:
                    targets.remove(number)
    for results, box, span in zip(seen.values(), BOXES, spans, strict=True):
        assert results == track(FRAMES[slice(*span)], box, backend=backend)[1:]


@pytest.mark.skipif(not AVAILABLE, reason="workers need Linux")
@pytest.mark.parametrize("backend", ["float", "fixed"])
def test_targets_move_to_a_worker_and_back_unchanged(backend, monkeypatch):
    monkeypatch.setattr(crew, "LONG_RUN", 0)
    monkeypatch.setattr(crew, "HANDOVER", 1e-6)
    seen, away = [], []
    with create_multi_tracker(backend=backend, cores=2) as targets:
        for box in BOXES:
            targets.add(FRAMES[0], box)
        for index, frame in enumerate(FRAMES[1:]):
            seen.append(targets.update(frame)[3])
            away.append(isinstance(targets.trackers[3], Remote))
            deadline = time.monotonic() + 120
            while not targets._crew._workers[0].ready and time.monotonic() < deadline:
                time.sleep(0.02)
            if index == 4:
                shown = targets.trackers[3].bands, targets.trackers[3].response.scores
                targets.remove(1), targets.remove(2)
    assert away == [False] + [True] * 4 + [False] * 3
    assert seen == track(FRAMES, BOXES[2], backend=backend)[1:]
    alone = create_tracker(backend=backend)
    track(FRAMES[:6], BOXES[2], alone)
    np.testing.assert_equal(shown, (alone.bands, alone.response.scores))


def test_targets_are_tracked_side_by_side():
    meeting = threading.Barrier(2, timeout=20)
    targets = MultiTracker(lambda: Still(meeting.wait), cores=2)
    for box in BOXES[:2]:
        targets.add(FRAMES[0], box)
    assert list(targets.update(FRAMES[1])) == [1, 2]


def test_a_refusal_leaves_the_targets_as_they_were():
    moves = []
    targets = MultiTracker(lambda: Still(lambda: moves.append(1)))
    assert [targets.add(FRAMES[0], BOXES[1]) for _ in range(32)] == list(range(1, 33))
    with pytest.raises(InputError, match="at most 32"):
        targets.add(FRAMES[0], BOXES[1])
    targets.remove(5)
    for call, cause in [
        (lambda: targets.remove(5), "no target 5"),
        (lambda: targets.add(FRAMES[0], (500, 1, 4, 4)), "outside"),
        (lambda: targets.add(FRAMES[0][1:], BOXES[1]), "the track began with"),
        (lambda: targets.update(FRAMES[0][1:]), "the track began with"),
        (lambda: create_multi_tracker("bacf", speed=1), "no option 'speed'"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()
    assert targets.add(FRAMES[0], BOXES[1]) == 33
    assert not moves and len(targets.update(FRAMES[1])) == 32


def test_one_call_tracks_a_path_a_clip_or_frames(tmp_path):
    tracker = create_tracker()
    tracker.init(FRAMES[0], CLIP.truth[0])
    expected = [CLIP.truth[0], *(tracker.update(frame).box for frame in FRAMES[1:])]
    np.testing.assert_array_equal(track(CLIP).boxes, expected)
    np.testing.assert_allclose(track(CLIP.save(tmp_path)).boxes, expected, atol=0.5)
    with pytest.raises(InputError, match="no first box"):
        track(FRAMES)


def test_a_lost_target_is_not_drawn_as_a_found_one():
    def inked(result):
        picture = draw(np.zeros((100, 480), np.uint8), result)[:100]
        return np.flatnonzero((picture == BOX_COLOUR).all(axis=2).any(axis=0))

    box = Box(100, 40, 50, 30)
    np.testing.assert_allclose(inked(Result(box, 0.9))[[0, -1]], [100, 150], atol=1)
    assert not len(inked(Result.lost(box)))
    both = inked({1: Result(box, 1), 2: Result(Box(300, 40, 70, 30), 1)})
    np.testing.assert_allclose(both[[0, -1]], [100, 370], atol=1)
