"""The exported C example, compiled and run against the Verilated core."""

import ctypes
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bandtrack import InputError, track
from bandtrack.synthetic import generate
from bandtrack_boards.design import tracker_design
from bandtrack_boards.export import export_core
from bandtrack_firmware.saved_track import HEADER
from bandtrack_host import FpgaTracker
from tests.cores import SMALL, simulate
from tests.probe import probe_design

CLIP = generate(frames=7, size=(61, 47), target=(14, 12))
# The mosaic is not a whole number of tiles.
MOSAICS = [CLIP.mosaic(index)[:-1, :-3] for index in range(len(CLIP))]
CUBES = [(cube[..., :3] * (255 / cube.max())).astype(np.uint8) for cube in CLIP]
SAVED_AFTER = 3
CALLBACK = ctypes.CFUNCTYPE(ctypes.c_size_t, ctypes.c_char_p, ctypes.c_size_t, ctypes.c_size_t)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    # The C does not depend on the Verilog, and the probe's is quick to make.
    export_core(SMALL, replace(tracker_design(SMALL), core=probe_design(128).core), folder)
    strict = "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"
    sources = "bandtrack_example.c", Path(__file__).with_name("board.c")
    subprocess.run(["gcc", *strict, "-shared", "-fPIC", *sources], cwd=folder, check=True)
    return ctypes.CDLL(str(folder / "a.out"))


def run(example, bus, *paths):
    def call(name, first, second):
        if name == b"read":
            return bus.read(first)
        if name == b"allocate":
            buffer = bus.allocate(first)
            ctypes.c_uint32.from_address(second).value = buffer.address
            return buffer.array.ctypes.data
        if name == b"write":
            bus.write(first, second)
        elif name == b"sleep":
            bus.sleep(1000)
        else:
            for buffer in bus.buffers.values():
                if 0 <= (start := first - buffer.array.ctypes.data) < buffer.array.size:
                    getattr(buffer, name.decode())(start, start + second)
        return 0

    callback = CALLBACK(call)
    ctypes.c_void_p.in_dll(example, "callback").value = ctypes.cast(callback, ctypes.c_void_p).value
    return example.main(3, (ctypes.c_char_p * 3)(b"example", *map(bytes, paths)))


def save(folder, frames, **options):
    """The two files, and the results of the tracker that goes on after saving."""
    with FpgaTracker(SMALL, bus=simulate(SMALL), **options) as tracker:
        tracker.init(frames[0], CLIP.truth[0])
        for frame in frames[1:SAVED_AFTER]:
            tracker.update(frame)
        tracker.save_track(folder / "track")
        results = [tracker.update(frame) for frame in frames[SAVED_AFTER:]]
    np.stack(frames[SAVED_AFTER:]).tofile(folder / "frames")
    return folder / "track", folder / "frames", results


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return save(tmp_path_factory.mktemp("saved"), CUBES)[:2]


@pytest.mark.parametrize(("frames", "options"), [(MOSAICS, {"sensor": CLIP.sensor}), (CUBES, {})])
def test_its_boxes_are_the_fixed_models(example, tmp_path, capfd, frames, options):
    *paths, went_on = save(tmp_path, frames, **options)
    bus = simulate(SMALL, latency=(1, 90), stall_percent=10)
    assert run(example, bus, *paths) == 0
    printed = np.loadtxt(capfd.readouterr().out.splitlines(), np.float32, delimiter=",")
    fixed = list(track(frames, CLIP.truth[0], backend="fixed", config=SMALL.core, **options))
    assert went_on == fixed[SAVED_AFTER:]
    assert printed.tolist() == [[*one.box, one.confidence, one.found] for one in went_on]
    assert not bus.state.stray_beats


def flipped(word):
    at = 4 * (word if isinstance(word, int) else list(HEADER).index(word))
    return lambda data: data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "not a saved track"),
        (flipped("magic"), "not a saved track"),
        (flipped("format"), "another release's format"),
        (flipped("digest"), "another configuration"),
        (flipped("layout"), "another configuration"),
        (lambda data: data[:-1], "cut short"),
        (flipped("row_stride"), "damaged"),
        (flipped(100), "damaged"),
    ],
)
def test_a_wrong_track_is_refused(example, saved, tmp_path, capfd, damage, message):
    (tmp_path / "track").write_bytes(damage(saved[0].read_bytes()))
    bus = simulate(SMALL)
    assert run(example, bus, tmp_path / "track", saved[1]) == 1
    assert message in capfd.readouterr().err and not bus.state.beats


def test_cut_frames_and_a_bus_error_are_reported(example, saved, tmp_path, capfd):
    (tmp_path / "frames").write_bytes(saved[1].read_bytes()[:100])
    bus = simulate(SMALL)
    assert run(example, bus, saved[0], tmp_path / "frames") == 1
    assert "part way" in capfd.readouterr().err
    bus.state.failing_beats = 1
    assert run(example, bus, *saved) == 1
    assert "could not reach" in capfd.readouterr().err


def test_a_track_that_c_could_not_go_on_with_is_not_saved(tmp_path):
    with FpgaTracker(SMALL, bus=simulate(SMALL)) as tracker:
        with pytest.raises(InputError, match="after init"):
            tracker.save_track(tmp_path / "track")
        tracker.init(CUBES[0].astype(np.float32), CLIP.truth[0])
        with pytest.raises(InputError, match="uint8 or uint16"):
            tracker.save_track(tmp_path / "track")
        assert tracker.update(CUBES[1].astype(np.float32)).found
    assert not any(tmp_path.iterdir())
