"""Users' own guides, and what their answers do to a track."""

import subprocess
import sys
import threading

import numpy as np
import pytest

from bandtrack import InputError, create_multi_tracker, create_tracker, track
from bandtrack.guide import Beside, Late
from bandtrack.scoring import overlaps
from bandtrack.synthetic import generate
from bandtrack.trackers.fast.tracker import FastTracker
from tests.reference.guide.scenes import ELSEWHERE, FRAMES, TRUTH, Brightest, Saying


@pytest.fixture
def restarts(monkeypatch):
    boxes, restart = [], FastTracker.restart

    def noted(tracker, frame, box):
        boxes.append(box)
        restart(tracker, frame, box)

    monkeypatch.setattr(FastTracker, "restart", noted)
    return boxes


def last_overlap(results):
    return overlaps(results.boxes, TRUTH[: len(results)])[-1]


@pytest.mark.parametrize(
    "answer", [None, ((5, 5, 30, 30), 0.2), ((0, 0, 0, 0), 1), ((900, 5, 30, 30), 1)]
)
def test_a_guide_with_nothing_to_say_changes_nothing(answer):
    guide = Saying(answer)
    assert track(FRAMES, TRUTH[0], guide=guide) == track(FRAMES, TRUTH[0])
    assert 0 < len(guide.images) < len(FRAMES) / 5


def test_an_agreeing_guide_corrects_the_box_and_leaves_the_filter_alone(restarts):
    loose = TRUTH[0] + (-6, -2, 10, 8)
    guided, plain = create_tracker(guide=Brightest()), create_tracker()
    assert last_overlap(track(FRAMES, loose, plain)) < 0.75
    assert last_overlap(track(FRAMES, loose, guided)) > 0.85
    assert guided.state == plain.state and not restarts


@pytest.mark.parametrize("backend", ["float", "fixed"])
def test_a_sure_guide_restarts_a_wrong_track(backend, restarts):
    results = track(FRAMES[:16], ELSEWHERE, backend=backend, guide=Brightest())
    assert last_overlap(results) > 0.85 and len(restarts) == 1


def test_an_unsure_guide_does_not_overrule_the_tracker():
    assert track(FRAMES, ELSEWHERE, guide=Brightest(0.6)) == track(FRAMES, ELSEWHERE)


def test_a_fair_guide_stands_in_while_the_tracker_is_lost(restarts):
    frames = [*FRAMES[:4], *np.zeros_like(FRAMES[:6])]
    assert not track(frames, TRUTH[0])[-1].found
    last = track(frames, TRUTH[0], guide=Saying(((5, 5, 30, 30), 0.6)))[-1]
    assert (last.box, last.confidence, last.found) == ((5, 5, 30, 30), 0.6, True) and not restarts


def test_a_late_answer_is_carried_forward_by_the_motion_since():
    results = track(FRAMES, TRUTH[0] + (-6, -2, 10, 8), guide=Late(Brightest(), 10))
    # In ten frames the target moves 16 pixels, which would leave an overlap of 0.4.
    assert last_overlap(results) > 0.8


def test_a_late_restart_learns_the_frame_that_the_guide_saw(restarts):
    panning = [np.roll(FRAMES[0], index, axis=1) for index in range(40)]
    buffer = np.empty_like(FRAMES[0])

    def refilled():
        for frame in panning:
            buffer[...] = frame
            yield buffer

    boxes = track(refilled(), ELSEWHERE, guide=Late(Brightest(), 10)).boxes
    overlap = overlaps(boxes, TRUTH[0] + np.outer(range(40), (1, 0, 0, 0)))
    first = np.flatnonzero(overlap)[0]
    assert overlap[first:].min() > 0.85
    assert [box.x for box in restarts] == [pytest.approx(boxes[first, 0] - 10, abs=1)]


def test_no_box_waits_for_a_guide_beside_the_tracker():
    go = threading.Event()

    class Held(Brightest):
        def look(self, image, box):
            assert go.wait(60)
            return super().look(image, box)

    beside = Beside(guide := Held())
    tracker = create_tracker(guide=beside)
    assert track(FRAMES[:20], ELSEWHERE, tracker) == track(FRAMES[:20], ELSEWHERE)
    assert guide.looks == 0
    go.set()
    for frame in FRAMES[20:]:
        beside.run(lambda: None).result()  # The guide has then answered.
        box = tracker.update(frame).box
    assert overlaps(np.array(box), TRUTH[-1]) > 0.8


def test_a_failure_beside_the_tracker_reaches_the_caller():
    class Broken:
        def start(self, image, box):
            raise KeyError("weights")

    tracker = create_tracker(guide=(beside := Beside(Broken())))
    tracker.init(FRAMES[0], TRUTH[0])
    beside.run(lambda: None).result()
    with pytest.raises(KeyError, match="weights"):
        tracker.update(FRAMES[1])


def test_each_target_has_a_looker_of_its_own_on_one_thread():
    threads = set()

    class Wider:
        def start(self, image, box):
            threads.add(threading.get_ident())
            return Saying(((box.x, box.y, box.w + 8, box.h), 1))

    boxes, frames = [TRUTH[0], ELSEWHERE], FRAMES[:10]
    with create_multi_tracker(guide=Wider()) as targets:
        for box in boxes:
            targets.add(frames[0], box)
        seen = [targets.update(frame) for frame in frames[1:]]
    for number, box in enumerate(boxes, 1):
        alone = track(frames, box, guide=Wider())
        assert [each[number] for each in seen] == alone[1:] != track(frames, box)[1:]
    assert threads == {threading.get_ident()}


def test_a_guide_sees_colour_as_it_is_and_a_cube_in_false_colour():
    colour, guide = np.stack([FRAMES, FRAMES // 2, FRAMES // 3], axis=-1), Saying(None)
    track(colour[:9], TRUTH[0], guide=guide)
    assert np.array_equal(guide.images[0], colour[8])

    clip = generate(frames=9, size=(128, 96), target=(20, 24))
    whole, near, raw = Saying(None), Saying(None), Saying(None)
    near.reach, raw.wants_cube = 0.5, True
    for guide in whole, near, raw:
        box = track(clip, guide=guide)[-1].box
    image, inside = whole.images[-1], box.pixels(96, 128)
    assert (image.shape, image.dtype) == ((96, 128, 3), np.uint8)
    assert np.array_equal(near.images[-1][inside], image[inside])
    assert np.count_nonzero(near.images[-1]) < np.count_nonzero(image) / 2
    assert np.array_equal(raw.images[-1], clip[8])


def test_false_colour_follows_the_light():
    frames, guide, dimmed = FRAMES[:9].astype(float), Saying(None), Saying(None)
    track(frames, TRUTH[0], guide=guide)
    track([frames[0], *frames[1:] / 2], TRUTH[0], guide=dimmed)
    assert np.abs(guide.images[0] - dimmed.images[0].astype(int)).max() <= 1


@pytest.mark.parametrize(
    "answer", [(1, 2, 3, 4), ((1, 2, 3), 1), ((1, 2, 3, 4), 7), ((1, 2, np.nan, 4), 1), np.eye(9)]
)
def test_a_malformed_answer_gets_one_line(answer):
    with pytest.raises(InputError, match=r"^a guide[^\n]*$"):
        track(FRAMES, TRUTH[0], guide=Saying(answer))


def test_what_is_no_guide_is_refused():
    class Forgetful(Brightest):
        def start(self, image, box):
            self.box = box

    for guide in 3, Brightest, Forgetful():
        with pytest.raises(InputError, match="a guide"):
            track(FRAMES[:1], TRUTH[0], guide=guide)
    with pytest.raises(InputError, match="no option 'guide'"):
        create_tracker("bacf", guide=Brightest())


def test_nothing_of_it_is_imported_without_a_guide():
    script = """
import sys, bandtrack, bandtrack_host.cli.track, bandtrack_host.cli.eval
bandtrack.create_multi_tracker(backend="fixed")
print([name for name in sys.modules if "guid" in name or "onnx" in name])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
