"""`track`, `info` and the frame around all commands."""

import json
import os
import signal
import subprocess
import sys

import cv2
import numpy as np
import pytest

from bandtrack.drawing import BOX_COLOUR
from bandtrack.results.records import load_record
from bandtrack.sequences import Sequence
from bandtrack.sequences.boxfile import read_boxes
from bandtrack_host.cli import main

FRAMES = 8
TRACKER = ["--tracker", "bacf"]


@pytest.fixture
def clip(tmp_path, monkeypatch):
    """A textured square that moves two pixels a frame, as HOT's 4x4 mosaics."""
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "[b] é & $x_$" / "HSI"
    folder.mkdir(parents=True)
    random = np.random.default_rng(0)
    target = np.kron(random.integers(150, 400, (6, 6)), np.ones((16, 16)))
    for index in range(FRAMES):
        mosaic = random.integers(40, 44, (4 * 64, 4 * 96)).astype(np.uint16)
        mosaic[80:176, 80 + 8 * index :][:, :96] = target
        cv2.imwrite(str(folder / f"{index + 1:04}.png"), mosaic)
    rows = "".join(f"{20 + 2 * index}\t20\t24\t24\t\n" for index in range(FRAMES))
    (folder / "groundtruth_rect.txt").write_text(rows)
    return folder


def run(capsys, *arguments):
    assert main([*map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def refusal(capture, *arguments):
    assert main(list(map(str, arguments))) != 0
    out, err = capture.readouterr()
    (line,) = (line for line in err.splitlines() if not line.startswith("note: compiling"))
    assert out == ""
    return line


def test_track_writes_boxes_that_score_agrees_with(clip, tmp_path, capsys):
    report = run(capsys, "track", clip.parent, *TRACKER, "--out", "new/a.txt")
    boxes = read_boxes("new/a.txt")
    assert boxes[0].tolist() == [20, 20, 24, 24]
    np.testing.assert_allclose(boxes[:, 0], 20 + 2 * np.arange(FRAMES), atol=1.5)
    assert (report["frames"], report["dp20"], report["protocol"]) == (FRAMES, 1, "hot")
    assert load_record(tmp_path / "new/a.txt").settings["tracker"] == "bacf"
    assert run(capsys, "score", "new/a.txt", clip.parent)["auc"] == report["auc"] > 0.8


def test_a_box_needs_no_truth(clip, capsys):
    (clip / "groundtruth_rect.txt").unlink()
    assert "give --box" in refusal(capsys, "track", clip)
    options = ["--box", "(22.5, 20, 24, 24)", "--frames", "2:4", "--bands", "3,1,7"]
    report = run(capsys, "track", clip, "--tracker", "Paper", *options, "--out", "a.txt")
    assert (report["frames"], report["auc"], report["bands"]) == (3, None, [1, 3, 7])
    assert read_boxes("a.txt")[0].tolist() == [22.5, 20, 24, 24]


def test_bands_from_truth_is_off_by_default_and_labelled(clip, tmp_path, capsys):
    arguments = "track", clip, "--tracker", "paper", "--out", "a.txt"
    assert "bands_from_truth" not in run(capsys, *arguments)
    assert run(capsys, *arguments, "--bands-from-truth")["bands_from_truth"] is True
    assert load_record(tmp_path / "a.txt").settings["bands_from_truth"] is True
    without_truth = "--truth", "none", "--box", "20,20,24,24", "--bands-from-truth"
    assert "no truth to choose bands from" in refusal(capsys, *arguments, *without_truth)


@pytest.mark.parametrize("name", ["a.mp4", "a.AVI"])
def test_the_video_shows_the_box_where_it_is(clip, capsys, name):
    run(capsys, "track", clip, *TRACKER, "--video", name, "--response", "--out", "a.txt")
    video = cv2.VideoCapture(name)
    pictures = [video.read()[1] for _ in range(FRAMES + 1)]
    assert pictures.pop() is None
    zoom = pictures[-1].shape[1] // 96
    inked = np.abs(pictures[-1][: 64 * zoom, :, ::-1] - np.array(BOX_COLOUR)).sum(axis=2) < 150
    columns = np.flatnonzero(inked.any(axis=0)) / zoom
    x, _, w, _ = read_boxes("a.txt")[-1]
    np.testing.assert_allclose(columns[[0, -1]], [x, x + w], atol=1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--box 1,2,3", "four numbers"),
        ("--box 1,2,0,4", "is empty"),
        ("--box 500,2,3,4", "outside the 96x64 frame"),
        ("--sensor 4by4", "unknown sensor"),
        ("--tracker kcf", "'kcf' is not one of"),
        ("--tracker amft --backend fpga", "it runs on float"),
        ("--tracker paper --bands 1,99", "99"),
        ("--bands best", "unknown bands"),
        ("--tracker bacf --set speed=3", "speed"),
        ("--truth missing.txt", "missing.txt"),
        ("--out .", "it is a folder"),
        ("--out {}/0003.png", "it is an input"),
        ("--out {}/0003.png --frames 1:2", "it is an input"),
        ("--out {}/groundtruth_rect.txt --truth none --box 1,2,3,4", "it is an input"),
        ("--out {}/../RGB/0001.png", "part of a sequence"),
        ("--video infrared.mp4", "part of a sequence"),
        ("--out core.toml --config core.toml", "it is an input"),
        ("--out core.toml --tracker amft --set weights=core.toml", "it is an input"),
        ("--out infrared", "infrared.json: bandtrack did not make it"),
        ("--box 0.2,0.3,0.25,0.4", "not fractions"),
        ("--out other_gt.txt", "that of a truth file"),
        ("--out {}/0003.png/a.txt", "not a folder"),
        ("--out a.mp4 --video a.mp4", "both"),
        ("--video a.xyz", "ends in .mp4"),
        ("--response", "give --video"),
        ("--fast", "No such option"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(clip, tmp_path, capsys, arguments, cause):
    (tmp_path / "other_gt.txt").write_text("1,2,3,4\n")
    (clip.parent / "RGB").mkdir()
    for name in "infrared.mp4", "infrared.json", "core.toml", clip.parent / "RGB/0001.png":
        (tmp_path / name).write_text("word_bits = 16")

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = files()
    assert cause in refusal(capsys, "track", clip, *(w.format(clip) for w in arguments.split()))
    assert files() == before


def test_a_truncated_frame_keeps_the_boxes_so_far_and_the_older_result(clip, tmp_path, capfd):
    (tmp_path / "a.txt").write_text("older")
    (clip / "0005.png").write_bytes((clip / "0005.png").read_bytes()[:9000])
    line = refusal(capfd, "track", clip, *TRACKER, "--out", "a.txt", "--video", "a.mp4")
    assert "0005.png" in line and "4 boxes so far are in a.txt.partial" in line
    assert np.loadtxt("a.txt.partial", delimiter=",").shape == (4, 4)
    assert (tmp_path / "a.txt").read_text() == "older"
    assert {path.name for path in tmp_path.iterdir()} == {
        "a.txt",
        "a.txt.partial",
        clip.parent.name,
    }


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_keeps_the_boxes_so_far(clip, capsys, monkeypatch, request, stop):
    def interrupt(self):
        if len(calls) == 1:
            os.kill(os.getpid(), stop)
        calls.append(self)

    calls = []
    previous = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests may run under nohup.
    request.addfinalizer(lambda: signal.signal(signal.SIGHUP, previous))
    monkeypatch.setattr("bandtrack.trackers.bacf.tracker.BacfTracker.response", property(interrupt))
    status = main(["track", str(clip), *TRACKER, "--out=a.txt", "--video=a.mp4", "--response"])
    assert status == 130
    assert "3 boxes so far" in capsys.readouterr().err
    assert "did not finish" in refusal(capsys, "score", "a.txt", clip)
    assert "did not finish" in refusal(capsys, "score", "a.txt.partial", clip)


def test_decoding_runs_only_a_bounded_way_ahead(clip, monkeypatch):
    from bandtrack import open_sequence
    from bandtrack_host.running import run as runner

    sequence, raw, asked = open_sequence(clip), Sequence.raw, []
    monkeypatch.setattr(runner, "READ_AHEAD_BYTES", 2 * sequence.raw(0).nbytes)
    monkeypatch.setattr(Sequence, "raw", lambda self, i: asked.append(i) or raw(self, i))
    with runner.read_ahead(sequence) as frames:
        for index, pixels in enumerate(frames):
            np.testing.assert_array_equal(pixels, raw(sequence, index))
            assert max(asked) < index + 2
    assert index == FRAMES - 1


def test_info(clip, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    facts = run(capsys, "info", clip.parent)
    expected = {
        "frames": FRAMES,
        "width": 96,
        "height": 64,
        "bands": 16,
        "sensor": "4x4",
        "min": 40,
    }
    assert expected.items() <= facts.items()
    assert cv2.imread(facts["preview"]).shape[1] > 1000
    assert "it is an input" in refusal(capsys, "info", clip, "--preview", clip / "0001.png")


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_a_preview_replaces_a_preview_but_no_frame(clip, tmp_path, capsys, suffix):
    for number in 1, 2:
        cv2.imwrite(f"left{number}{suffix}", np.zeros((8, 8), np.uint8))
    assert "part of a sequence" in refusal(capsys, "info", clip, "--preview", f"left1{suffix}")
    (tmp_path / f"view2{suffix}").touch()
    for _ in range(2):
        run(capsys, "info", clip, "--preview", f"view1{suffix}")


def test_track_says_how_it_read_the_frames(clip, capsys):
    assert main(["track", str(clip), *TRACKER]) == 0
    assert "96x64, 16 bands, from a 4x4 mosaic" in capsys.readouterr().out


def test_modules_are_there_after_a_bare_import():
    script = (
        "import bandtrack as b; b.scoring.score, b.synthetic.generate; assert not hasattr(b, 'x')"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_info_shows_wavelengths_despite_missing_samples(tmp_path, capsys):
    cube = np.ones((20, 20, 4))
    cube[0, 0] = np.nan, np.inf, 0, 2
    np.savez(tmp_path / "a.npz", cube=cube, wavelengths=[0.4, 0.5, 0.6, 0.7])
    assert main(["info", str(tmp_path / "a.npz"), "--preview", str(tmp_path / "a.png")]) == 0
    out = capsys.readouterr().out
    assert "400 to 700 nm" in out and "float64, 0 to 2" in out


def test_help_loads_no_heavy_library():
    script = (
        "import sys; from bandtrack_host.cli import main\n"
        "for words in ([], ['track'], ['info'], ['score']): assert main([*words, '--help']) == 0\n"
        "assert not {'numpy', 'cv2', 'rich'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr == "" and "selftest" in done.stdout


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_memory_is_flat_in_the_length(data, tmp_path):
    script = (
        "import sys; from bandtrack_host.cli import main; assert main(sys.argv[1:]) == 0\n"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    (tmp_path / "HSI").mkdir()
    for number in range(1, 5001):
        (tmp_path / f"HSI/{number:04}.png").symlink_to(data / "hot/dark-ball/HSI/0001.png")

    def peak_megabytes(frames):
        arguments = ["track", tmp_path, "--box", "205,199,12,15", "--frames", f"1:{frames}"]
        out = subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)
        return int(out.split()[-1]) / 1000

    peak_megabytes(10)  # Compiling has a peak of its own.
    short, long = peak_megabytes(500), peak_megabytes(5000)
    assert long < min(500, 1.15 * short)


@pytest.mark.parametrize("backend", ["float", "fixed", "fpga"])
@pytest.mark.parametrize(
    ("option", "named"), [("colour=1", "no option 'colour'"), ("settings=1", "Settings object")]
)
def test_a_bad_option_of_fast_gets_one_line(clip, capsys, backend, option, named):
    assert main(["track", str(clip), "--backend", backend, "--set", option]) == 1
    assert named in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize(("command", "name"), [("demo", "bands.png"), ("compare {}", "stages.png")])
def test_a_users_picture_in_an_out_folder_is_kept(clip, tmp_path, capsys, command, name):
    (tmp_path / name).write_text("mine")
    words = (word.format(clip) for word in command.split())
    assert f"will not write over {name}" in refusal(capsys, *words, "--out", ".")
    assert (tmp_path / name).read_text() == "mine"
