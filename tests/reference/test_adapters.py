import cv2
import numpy as np
import pytest
from PIL import Image

from bandtrack import Box, InputError, Result, Tracker, create_tracker
from bandtrack.adapters import Got10kTracker, OpenCvTracker, SelectedBands, answered_box
from bandtrack.scoring import score
from bandtrack.synthetic import generate

SMALL = {"size": (128, 96), "target": (22, 26)}


class Recorder(Tracker):
    bands = ()

    def __init__(self, confidence=1.0):
        super().__init__()
        self.seen, self.starts, self.confidence = [], [], confidence

    def _start(self, frame, box):
        self.seen.append(frame.cube())
        self.starts.append(box)

    def _track(self, frame):
        self.seen.append(frame.cube())
        return Result(Box(10.6, 20.2, 0.3, 8), self.confidence)


class Still:
    """A three-channel tracker that always gives the same answer."""

    def __init__(self, answer=None):
        self.answer = answer

    def init(self, image, box):
        pass

    def update(self, image):
        return self.answer


def track(tracker, clip):
    tracker.init(clip[0], clip.truth[0])
    return np.array([clip.truth[0], *(tracker.update(frame).box for frame in list(clip)[1:])])


def test_opencv_frames_are_bgr_and_its_boxes_whole():
    inner, image = Recorder(), np.full((40, 50, 3), (1, 2, 3), np.uint8)
    tracker = OpenCvTracker(inner)
    tracker.init(image, (5, 5, 9, 9))
    assert tracker.update(image) == (True, (11, 20, 1, 8))
    assert inner.seen[1][0, 0].tolist() == [3, 2, 1]
    inner.confidence = 0.0
    assert tracker.update(image)[0] is False


def test_got10k_frames_keep_sixteen_bits(tmp_path):
    frame = np.arange(600, dtype=np.uint16).reshape(20, 30) * 100
    file, inner = str(tmp_path / "1.png"), Recorder()
    cv2.imwrite(file, frame)
    with Image.open(file) as image:
        boxes, seconds = Got10kTracker(inner).track([file, image], np.array([2, 3, 9, 9]))
    assert all(np.array_equal(seen[..., 0], frame) for seen in inner.seen)
    assert boxes.tolist() == [[2, 3, 9, 9], [10.6, 20.2, 0.3, 8]]
    assert seconds.shape == (2,)


def test_a_got10k_experiment_runs_on_mosaics(tmp_path):
    from got10k.experiments import ExperimentOTB

    class Dataset(list):
        seq_names = ("clip",)

    clip = generate(1, frames=8, **SMALL)
    files = sorted(map(str, clip.save(tmp_path).glob("*.png")))
    # Its constructor would download OTB.
    experiment = ExperimentOTB.__new__(ExperimentOTB)
    experiment.dataset, experiment.result_dir = Dataset([(files, clip.truth)]), str(tmp_path)
    experiment.run(Got10kTracker(create_tracker("bacf", sensor="4x4"), "ours"))
    written = np.loadtxt(tmp_path / "ours" / "clip.txt", delimiter=",")
    assert written == pytest.approx(track(create_tracker("bacf"), clip), abs=1e-3)


def test_a_colour_tracker_is_shown_the_bands_of_a_few_band_target():
    clip = generate(5, frames=3, few_band=True, **SMALL)
    dim = np.sort(np.argsort(clip.background.mean(axis=(0, 1)))[:3])
    inner = Recorder()
    track(SelectedBands(inner), clip)
    for channel, band in enumerate(dim):
        shown, raw = inner.seen[2][..., channel], clip[2][..., band]
        assert np.corrcoef(shown.ravel(), raw.ravel())[0, 1] > 0.999


def test_opencvs_own_tracker_runs_behind_the_selection():
    clip = generate(1, frames=6, **SMALL)
    assert score(track(SelectedBands(cv2.TrackerMIL.create()), clip), clip.truth, "hot").dp20 == 1


def test_a_changed_choice_restarts_the_tracker_on_bright_bytes():
    scores = iter([np.arange(16), *[-9 * np.arange(16)] * 4])
    inner = Recorder()
    tracker = SelectedBands(inner, lambda cube, box: next(scores))
    track(tracker, generate(frames=7, **SMALL))
    assert tracker.bands == (0, 1, 2)
    assert inner.starts[1:] == [(11, 20, 1, 8)]
    assert {(seen.dtype.name, seen.shape) for seen in inner.seen} == {("uint8", (96, 128, 3))}
    assert inner.seen[0].max(axis=(0, 1)).tolist() == [255] * 3


@pytest.mark.parametrize(
    ("answer", "result"),
    [
        (np.array([1, 2, 3, 4.5]), Result(Box(1, 2, 3, 4.5), 1.0)),
        ((True, (1, 2, 3, 4)), Result(Box(1, 2, 3, 4), 1.0)),
        ((False, (0, 0, 0, 0)), Result.lost(Box(3, 4, 5, 6))),
    ],
)
def test_each_kind_of_answer(answer, result):
    tracker, frame = SelectedBands(Still(answer)), np.zeros((30, 30), np.uint16)
    tracker.init(frame, (3, 4, 5, 6))
    assert tracker.update(frame) == result


def test_more_than_three_bands_are_refused():
    with pytest.raises(InputError, match="cannot take 16 bands"):
        track(SelectedBands(Still(), "all"), generate(frames=1, **SMALL))


BOX = (1, 2, 3, 4)


@pytest.mark.parametrize(
    "answer", [BOX, np.array(BOX), (True, BOX), [1, list(BOX)], Result(Box(*BOX), 0.5)]
)
def test_each_usual_answer_gives_its_box(answer):
    assert answered_box(answer) == BOX


@pytest.mark.parametrize("answer", [None, (False, BOX), (np.False_, ()), (False, None)])
def test_each_usual_answer_of_a_lost_tracker_gives_none(answer):
    assert answered_box(answer) is None


@pytest.mark.parametrize("answer", [(0, 5), (BOX, 0.9), (1, 2, 3), "lost", 7])
def test_any_other_answer_is_refused(answer):
    with pytest.raises(InputError, match="not x, y, w, h or None"):
        answered_box(answer)
