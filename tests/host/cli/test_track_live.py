"""`track` with several targets, JSON lines, and live sources."""

import io
import json
import signal
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from bandtrack import Box, Result, track
from bandtrack.results.journal import Journal
from bandtrack.results.records import load_record
from bandtrack.sequences.boxfile import read_boxes
from bandtrack_host.cli import main
from tests.loopback import encoded, served
from tests.reference.trackers.following import drifting

FRAMES, TRUTH = drifting(12)
BOX, RAW = ["--box", "60,60,40,40"], ["-", "--raw", "200x150:uint8"]
COMMAND = [sys.executable, "-m", "bandtrack_host.cli", "track"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("clip.npy", FRAMES[..., None])
    return tmp_path


@pytest.fixture
def pipe(monkeypatch):
    def fill(data):
        stdin = SimpleNamespace(buffer=io.BytesIO(data), isatty=lambda: False)
        monkeypatch.setattr("sys.stdin", stdin)

    return fill


def test_several_boxes_give_mot_rows_and_json_lines(capsys):
    more = [
        "--box",
        "5,5,30,30",
        "--frames",
        "3:",
        "--out",
        "a.txt",
        "--jsonl",
        "-",
        "--video",
        "a.mp4",
        "--response",
    ]
    assert main(["track", "clip.npy", *BOX, *more]) == 0
    rows = np.loadtxt("a.txt", delimiter=",")
    assert rows[:, :2].tolist() == [[frame, target] for frame in range(3, 13) for target in (1, 2)]
    assert (rows[:, 7:] == [-1, -1, -1]).all()
    for own, box in (rows[::2], TRUTH[0]), (rows[1::2], (5, 5, 30, 30)):
        alone = track(FRAMES[2:], box)
        np.testing.assert_allclose(own[:, 2:7], np.c_[alone.boxes, alone.confidence], atol=1e-4)
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    told = [[one["frame"], one["target"], *one["box"], one["confidence"]] for one in lines]
    np.testing.assert_allclose(told, rows[:, :7], atol=1e-4)


def test_a_record_and_the_lines_say_where_the_target_was_lost(folder, pipe):
    pipe(np.insert(FRAMES, 5, 0, axis=0).tobytes())
    assert main(["track", *RAW, *BOX, "--tracker=bacf", "--out=a.txt", "--jsonl=a.jsonl"]) == 0
    run = load_record(folder / "a.txt").run
    lines = list(map(json.loads, (folder / "a.jsonl").read_text().splitlines()))
    assert run["found"] == [line["found"] for line in lines] == [i != 5 for i in range(13)]
    assert run["confidence"] == [line["confidence"] for line in lines]
    assert (run["lost"], run["dropped"], run["ended"]) == (1, 0, "the source ended")


def test_a_dropped_frame_keeps_its_row(folder):
    journal = Journal(several=False)
    for frame in 1, 4:
        journal.add(frame, {1: Result(Box(frame, 2, 3, 4), 1.0)})
    journal.save(folder / "a.txt", {}, {})
    np.testing.assert_array_equal(read_boxes("a.txt")[:, 0], [1, np.nan, np.nan, 4])
    assert load_record(folder / "a.txt").run["found"] == [True, False, False, True]


def test_a_pipe_that_ends_within_a_frame_keeps_its_boxes(pipe, capsys):
    pipe(FRAMES.tobytes()[:-7])
    assert main(["track", *RAW, *BOX, "--out=a.txt"]) == 1
    line = capsys.readouterr().err.splitlines()[-1]
    assert "bytes into frame 12" in line and "11 boxes so far are in a.txt" in line
    np.testing.assert_allclose(read_boxes("a.txt"), track(FRAMES[:11], TRUTH[0]).boxes, atol=1e-4)


def test_a_stalled_stream_keeps_its_boxes_and_not_its_password(folder, capfd):
    with served("http", encoded(FRAMES, "nut", "ffv1", "gray", 5), stall=True) as url:
        outputs = ["--out=a.txt", "--jsonl=a.jsonl", "--video=a.avi", "--json", "--timeout=1"]
        assert main(["track", f"{url}?token=s3cr3t", *BOX, *outputs]) == 1
        assert main(["info", url]) == 1 and main(["track", "clip.npy", url]) == 2
    out, err = capfd.readouterr()
    assert "it stalled" in err and json.loads(out)["frames"] == len(read_boxes("a.txt")) == 12
    assert (folder / "a.avi").exists() and "s3cr3t" not in out + err
    assert not any(b"s3cr3t" in path.read_bytes() for path in folder.iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("- --box 1,2,3,4", "--raw 2048x1024:uint16"),
        ("- --raw 200x150 --box 1,2,3,4", "give WxH:TYPE"),
        ("- --raw 99999x150:uint8 --box 1,2,3,4", "the limits are"),
        ("- --raw 200x150:uint8", "give --box"),
        ("- --raw 200x150:uint8 --frames 1:2", "--frames is for files"),
        ("clip.npy --raw 200x150:uint8 --box 1,2,3,4 --jsonl clip.npy", "it is an input"),
        ("clip.npy --box 1,2,3,4 --jsonl - --json", "both want stdout"),
        ("clip.npy --box 1,2,3,4 --out a --jsonl a.json", "are both"),
        ("clip.npy --box 1,2,3,4 --jsonl old.jsonl --bands 7", "no band 7"),
        ("clip.npy" + " --box 1,2,3,4" * 33, "at most 32"),
    ],
)
def test_bad_input_gets_one_line(folder, pipe, capsys, arguments, cause):
    pipe(FRAMES.tobytes())
    (folder / "old.jsonl").write_text("kept")
    assert main(["track", *arguments.split()]) == 1
    assert cause in capsys.readouterr().err.splitlines()[-1]
    assert (folder / "old.jsonl").read_text() == "kept"


def test_each_line_comes_before_the_next_frame_and_ctrl_c_ends_the_run():
    arguments = [*COMMAND, *RAW, *BOX, "--jsonl=-", "--out=a.txt", "--backend=fixed"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for number, frame in enumerate(FRAMES[:3], 1):
            process.stdin.write(frame.tobytes())
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["frame"] == number
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert len(read_boxes("a.txt")) == 3


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_memory_is_flat_over_100000_frames():
    script = (
        "import sys; from bandtrack_host.cli import main; assert main(sys.argv[1:]) == 0\n"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )

    def peak_kilobytes(frames):
        arguments = [sys.executable, "-c", script, "track", *RAW, *BOX, "--out=a.txt", "--jsonl=b"]
        with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            for _ in range(frames // 20):
                process.stdin.write(FRAMES[:10].tobytes() + FRAMES[10:0:-1].tobytes())
            return int(process.communicate()[0].split()[-1])

    peak_kilobytes(20)  # Compiling has a peak of its own.
    short, long = peak_kilobytes(5000), peak_kilobytes(100_000)
    print(short, long)
    assert len(read_boxes("a.txt")) == 100_000 and long < short + 2000
