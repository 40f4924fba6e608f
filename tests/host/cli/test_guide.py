"""--guide, and a guide on the fabric."""

import io
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from bandtrack import track
from bandtrack.guide import Beside, Late
from bandtrack.results.records import load_record
from bandtrack.sequences.boxfile import read_boxes
from bandtrack_host import FpgaMultiTracker, FpgaTracker
from bandtrack_host.cli import main
from tests.cores import SMALL, simulate
from tests.reference.guide.scenes import ELSEWHERE, FRAMES, TRUTH, Brightest

BOX = ["--box", "60,60,40,40"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("clip.npy", FRAMES[:12, ..., None])


def test_a_file_is_tracked_in_step_and_a_pipe_beside(nanotrack, monkeypatch):
    sent, run = [], Beside.run
    monkeypatch.setattr(Beside, "run", lambda self, work: sent.append(self) or run(self, work))
    guide = ["--guide", str(nanotrack)]
    assert main(["track", "clip.npy", *BOX, *guide, "--out", "a.txt"]) == 0
    expected = track(FRAMES[:12], TRUTH[0], guide=nanotrack).boxes
    assert read_boxes(Path("a.txt")) == pytest.approx(expected, abs=0.01) and not sent
    in_step = load_record(Path("a.txt")).settings
    assert "guide" in in_step

    stdin = SimpleNamespace(buffer=io.BytesIO(FRAMES[:12].tobytes()), isatty=lambda: False)
    monkeypatch.setattr("sys.stdin", stdin)
    pipe = ["-", "--raw", "200x150:uint8", *BOX, "--box", "5,5,30,30"]
    assert main(["track", *pipe, *guide, "--out", "b.txt"]) == 0
    assert len(sent) >= 2 and len(set(sent)) == 1
    assert load_record(Path("b.txt")).settings == in_step | {"guide_beside": True}


def test_eval_keeps_guided_results_apart(nanotrack, data, capsys):
    def evaluate(*more):
        given = [str(data / "video"), "--only", "Crossing", "--frames", "1:12", "--out", "out"]
        assert main(["eval", *given, "--json", *more]) == 0
        facts = json.loads(capsys.readouterr().out)
        return facts["tracked"], facts["reused"]

    guide = "--guide", str(nanotrack)
    assert [evaluate(), evaluate(*guide)] == [(1, 0), (1, 0)]
    assert [evaluate(), evaluate(*guide)] == [(0, 1), (0, 1)]
    results = Path("out/results").glob("*/Crossing.txt")
    kinds = {("guided" in one.parent.name, "guide" in load_record(one).settings) for one in results}
    assert kinds == {(True, True), (False, False)}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["track", "clip.npy", *BOX, "--guide", "absent"], "is not a folder"),
        (["track", "clip.npy", *BOX, "--guide", "."], "is missing"),
        (["track", "clip.npy", *BOX, "--guide", ".", "--tracker", "bacf"], "steers fast"),
        (["track", "clip.npy", *BOX, "--set", "guide=."], "give --guide"),
        (["track", "clip.npy", *BOX, "--guide", ".", "--out", "kept.onnx"], "kept.onnx"),
        (["live", "clip.npy", "--guide", "absent"], "is not a folder"),
        (["trax", "--guide", "absent"], "is not a folder"),
    ],
)
def test_a_wrong_guide_gets_one_line(arguments, message, capsys):
    Path("kept.onnx").write_text("weights")
    assert main(arguments) != 0
    (line,) = (one for one in capsys.readouterr().err.splitlines() if not one.startswith("note"))
    assert message in line and Path("kept.onnx").read_text() == "weights"


@pytest.mark.parametrize("late", [0, 2])
def test_the_fabric_gives_the_fixed_models_boxes_through_a_restart(late):
    frames, guide, bus = FRAMES[:16], Late(Brightest(), late), simulate(SMALL)
    boxes = ELSEWHERE, TRUTH[0] + (-3, 0, 6, 4)
    alone = [track(frames, box, backend="fixed", config=SMALL.core, guide=guide) for box in boxes]
    assert alone[0][-1].box.x > 60
    with FpgaTracker(SMALL, bus=bus, guide=guide) as tracker:
        assert track(frames, ELSEWHERE, tracker) == alone[0]
    with FpgaMultiTracker(SMALL, bus=bus, guide=guide) as targets:
        for box in boxes:
            targets.add(frames[0], box)
        for frame, *expected in list(zip(frames, *alone, strict=True))[1:]:
            assert list(targets.update(frame).values()) == expected
    bus.close()
