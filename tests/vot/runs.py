"""`make vot`: the real VOT toolkit runs `bandtrack trax` in a workspace of generated sequences."""

import json
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from bandtrack_host.cli import main
from tests.vot.trajectories import SIZE, TOOLKIT, trajectories

STACK = """
title: generated
experiments:
  longterm: {type: unsupervised, repetitions: 1}
"""


def workspace(folder, sequences):
    """`sequences` has the frames and the truth of each."""
    for number, (frames, truth) in enumerate(sequences):
        home = folder / "sequences" / f"s{number}"
        (home / "color").mkdir(parents=True)
        for index, frame in enumerate(frames, 1):
            cv2.imwrite(str(home / f"color/{index:08}.jpg"), frame)
        rows = ("0" if np.isnan(box[0]) else ",".join(map(str, box)) for box in truth)
        (home / "groundtruth.txt").write_text("\n".join(rows) + "\n")
        (home / "sequence").write_text("channels.color=color/%08d.jpg\nfps=30\nformat=default\n")
    (folder / "sequences/list.txt").write_text("".join(f"s{n}\n" for n in range(len(sequences))))
    (folder / "stack.yaml").write_text(STACK)
    (folder / "config.yaml").write_text("registry: [./trackers.ini]\nstack: stack.yaml\n")
    command = f"{sys.executable} -m bandtrack_host.cli trax"
    (folder / "trackers.ini").write_text(
        f"[ours]\nlabel = ours\nprotocol = trax\ncommand = {command}\ntimeout = 300\n"
    )


def toolkit(folder):
    script = Path(__file__).with_name("toolkit.py")
    command = [Path(os.environ["VOT_PYTHON"]).absolute(), script, folder, "ours"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def clip(seed, length):
    """A patch that crosses a scene, and is gone for a while."""
    random = np.random.default_rng(seed)
    scene = cv2.GaussianBlur(random.integers(0, 120, (120, 200, 3), np.uint8), (0, 0), 2)
    patch = random.integers(0, 256, (6, 6, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    frames, truth = [], np.full((length, 4), np.nan)
    for index in range(length):
        frames.append(scene.copy())
        if not length // 2 <= index < length * 2 // 3:
            x = 10 + 2 * index
            frames[-1][40:64, x : x + 24], truth[index] = patch, (x, 40, 24, 24)
    return frames, truth


def test_the_toolkit_runs_the_tracker_and_scores_it_as_eval_does(tmp_path, capsys):
    workspace(tmp_path, [clip(0, 70), clip(1, 45)])
    theirs = toolkit(tmp_path)
    assert (
        main(["eval", str(tmp_path / "sequences"), "--out", str(tmp_path / "out"), "--json"]) == 0
    )
    (summary,) = json.loads(capsys.readouterr().out)["summary"]
    ours = [summary[name] for name in ("precision", "recall", "f_score")]
    print("toolkit", theirs, "eval", ours)
    assert ours == pytest.approx(theirs, abs=1e-6)
    assert 0.5 < theirs[2] < 1


@pytest.mark.parametrize("lengths", TOOLKIT)
def test_the_stored_scores_are_the_toolkits(tmp_path, lengths):
    tracks, blank = list(trajectories(lengths)), np.zeros((*SIZE[::-1], 3), np.uint8)
    workspace(tmp_path, [([blank] * len(one.truth), one.truth) for one in tracks])
    for number, one in enumerate(tracks):
        home = tmp_path / f"results/ours/longterm/s{number}"
        home.mkdir(parents=True)
        np.savetxt(home / f"s{number}_001.txt", one.boxes[1:], "%g", ",", header="1", comments="")
        values = "".join(f"{value}\n" for value in one.confidence[1:])
        (home / f"s{number}_001_confidence.value").write_text(f"\n{values}")
    assert toolkit(tmp_path) == pytest.approx(TOOLKIT[lengths], abs=1e-9)
