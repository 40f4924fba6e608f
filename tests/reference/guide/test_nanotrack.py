import pickle
import shutil
import sys

import numpy as np
import pytest

from bandtrack import BandtrackError, Box, InputError, create_tracker, open_sequence, track
from bandtrack.guide import NanoTrack
from bandtrack.guide.network import BACKBONE, HEAD
from bandtrack.scoring import overlaps
from tests.reference.guide.scenes import FRAMES, TRUTH


def test_it_finds_a_real_target_from_a_box_beside_it(nanotrack, data):
    video = open_sequence(data / "video" / "Crossing")
    looker = NanoTrack(nanotrack).start(video[0], Box(*video.truth[0]))
    box, score = looker.look(video[10], Box(*video.truth[10] + (20, -15, 0, 0)))
    assert overlaps(np.array(box), video.truth[10]) > 0.7 and score > 0.75
    assert looker.look(video[10], Box(20, 20, 17, 50)).score < 0.5


def test_it_reads_nothing_beyond_its_reach(nanotrack):
    whole = NanoTrack(nanotrack)
    whole.reach, box = None, (70, 70, 20, 20)
    assert track(FRAMES[:10], box, guide=whole) == track(FRAMES[:10], box, guide=nanotrack)


def test_a_guided_track_is_repeatable_and_can_move_to_another_process(nanotrack):
    tracker = create_tracker(guide=str(nanotrack))
    results = track(FRAMES[:12], TRUTH[0], tracker)
    moved = pickle.loads(pickle.dumps(tracker))
    results += map(moved.update, FRAMES[12:20])
    assert results == track(FRAMES[:20], TRUTH[0], guide=nanotrack) != track(FRAMES[:20], TRUTH[0])


@pytest.mark.parametrize("box", [(0, 0, 1, 1), (-30, -30, 260, 210), (195, 10, 30, 2)])
def test_odd_boxes_stay_finite(nanotrack, box):
    boxes = track(FRAMES[:12], box, guide=nanotrack).boxes
    assert np.isfinite(boxes).all() and (boxes[:, 2:] > 0).all()


def swap(folder):
    for old, new in (BACKBONE, "spare"), (HEAD, BACKBONE), ("spare", HEAD):
        (folder / old).rename(folder / new)


def another_network(folder):
    import onnx

    model = onnx.load(folder / BACKBONE)
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_value = 48
    onnx.save(model, folder / BACKBONE)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (shutil.rmtree, "is not a folder"),
        (lambda folder: (folder / HEAD).unlink(), f"{HEAD} is missing"),
        (lambda folder: (folder / HEAD).write_bytes((folder / HEAD).read_bytes()[:-99]), "cut sh"),
        (lambda folder: (folder / HEAD).write_bytes(b""), "cut short"),
        (lambda folder: (folder / BACKBONE).write_text("<!DOCTYPE html>"), "not an ONNX file"),
        (swap, "swapped"),
        (another_network, f"{BACKBONE} is not NanoTrack V3's"),
    ],
)
def test_a_bad_file_gets_one_line(nanotrack, tmp_path, capfd, spoil, message):
    folder = tmp_path / "network"
    folder.mkdir()
    for name in BACKBONE, HEAD:
        shutil.copyfile(nanotrack / name, folder / name)
    spoil(folder)
    with pytest.raises(InputError, match=rf"^[^\n]*{message}[^\n]*$"):
        create_tracker(guide=folder)
    assert capfd.readouterr() == ("", "")


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    for name in BACKBONE, HEAD:
        (tmp_path / name).touch()
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(BandtrackError, match=r"bandtrack\[guide\]"):
        create_tracker(guide=tmp_path)
