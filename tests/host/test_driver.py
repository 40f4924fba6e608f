"""FpgaTracker on the Verilated core. A small core runs most of it, since the driver is the same."""

import itertools
import logging
import os
import signal
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from bandtrack import BandtrackError, InputError, create_tracker
from bandtrack.pipeline.layout import MAX_PROJECTION
from bandtrack.synthetic import generate
from bandtrack.trackers.fast import tracker as fast
from bandtrack.trackers.fast.settings import Settings
from bandtrack_boards import load_board
from bandtrack_boards.board import one_board_per_core
from bandtrack_firmware import frame_store
from bandtrack_firmware.registers import REGISTERS
from bandtrack_host import FpgaTracker
from bandtrack_host.fabric import open_core
from bandtrack_host.fabric.stepped import SteppedLoop
from tests.cores import SMALL, simulate
from tests.scenes import lost_and_found

CLIP = generate(frames=8, size=(96, 64), target=(14, 12))
MOSAICS = [CLIP.mosaic(index) for index in range(len(CLIP))]
CUBES = list(CLIP)
BOX = CLIP.truth[0]


def follow(tracker, frames=MOSAICS, box=BOX):
    tracker.init(frames[0], box)
    return [tracker.update(frame) for frame in frames[1:]]


def model(board=SMALL, **options):
    return create_tracker("fast", "fixed", config=board.core, **{"sensor": "4x4", **options})


@pytest.fixture(scope="module")
def expected():
    return follow(model())


@pytest.fixture
def bus():
    bus = simulate(SMALL)
    yield bus
    assert not bus.buffers and not bus.state.stray_beats


@pytest.fixture
def tracker(bus):
    with FpgaTracker(SMALL, sensor="4x4", bus=bus) as tracker:
        yield tracker


@pytest.mark.parametrize("name", one_board_per_core())
def test_each_board_gives_the_fixed_models_results(name):
    with FpgaTracker(name, sensor="4x4") as tracker:
        assert tracker.device == "simulation"
        assert follow(tracker, MOSAICS[:4]) == follow(model(load_board(name)), MOSAICS[:4])


@pytest.mark.parametrize(
    "convert",
    [
        lambda cube: cube,
        lambda cube: (cube[..., 3:6] // 2).clip(0, 255).astype(np.uint8)[..., ::-1],
        lambda cube: cube[..., 9],
        lambda cube: cube.astype(np.float32) / 1000,
        lambda cube: cube.astype(">u2"),
        lambda cube: np.asfortranarray(cube),
        lambda cube: np.broadcast_to(cube, cube.shape),
        lambda cube: cube * (65535 // max(int(frame.max()) for frame in CUBES)),
        lambda cube: cube // 16,
    ],
    ids=["cube", "colour", "grey", "float", "big-endian", "by column", "read-only", "full", "dark"],
)
def test_every_kind_of_array(bus, convert):
    frames = [convert(cube) for cube in CUBES[:3]]
    with FpgaTracker(SMALL, bus=bus) as tracker:
        assert follow(tracker, frames) == follow(model(sensor=None), frames)


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_the_papers_bands_are_scored_by_the_fabric(bus, dtype):
    frames, options = [cube.astype(dtype) for cube in CUBES[:2]], {"bands": "paper"}
    with FpgaTracker(SMALL, bus=bus, **options) as tracker:
        fixed = model(sensor=None, **options)
        assert follow(tracker, frames) == follow(fixed, frames)
        assert tracker.bands == fixed.bands and tracker.startup_cycles > 2 * frames[0].size


CORNERS = [(-18.5, -18, 20, 20), (95, -3, 4, 4), (-39, 63, 40, 40), (95, 63, 300, 200)]


@pytest.mark.parametrize("box", [*CORNERS, (30, 30, 0.3, 2), (-200, 30, 500, 10), (0, 0, 96, 64)])
def test_no_box_takes_the_core_outside_its_frame_buffer(tracker, box):
    frames = [tracker.frame_buffer(mosaic.shape) for mosaic in MOSAICS[:3]]
    for frame, mosaic in zip(frames, MOSAICS, strict=False):
        frame[:] = mosaic
    assert follow(tracker, frames, box) == follow(model(), MOSAICS[:3], box)


def test_blank_frames_hot_pixels_and_a_jump_in_the_light(tracker):
    hot = MOSAICS[5].copy()
    hot[::13, ::17] = 65535
    blanks = [np.full_like(hot, level) for level in (0, 200, 65535)]
    frames = [*MOSAICS[:5], *blanks, hot, 2 * MOSAICS[6], 2 * MOSAICS[7]]
    assert follow(tracker, frames) == follow(model(), frames)


def test_a_second_init_equals_a_new_tracker(tracker, expected):
    follow(tracker)
    first = tracker.cycles_per_frame
    other = generate(seed=5, frames=3, size=(64, 64), target=(20, 20))
    follow(tracker, list(other), other.truth[0])
    tracker.submit(other[1])
    assert follow(tracker) == expected
    assert tracker.cycles_per_frame == pytest.approx(first, rel=0.01)


def test_a_camera_fills_one_buffer_while_the_core_reads_the_other(tracker, bus, expected):
    buffers = [tracker.frame_buffer(MOSAICS[0].shape) for _ in range(2)]
    allocated, results = dict(bus.buffers), []
    buffers[0][:], buffers[1][:] = MOSAICS[:2]
    tracker.init(buffers[0], BOX)
    for index in range(1, len(MOSAICS)):
        accesses, cycles = bus.state.accesses, bus.state.cycles
        tracker.submit(buffers[index % 2])
        assert bus.state.cycles - cycles < 200
        buffers[1 - index % 2][:] = MOSAICS[(index + 1) % len(MOSAICS)]
        results.append(tracker.collect())
        assert bus.state.accesses - accesses == 3
    assert results == expected
    assert bus.buffers == allocated
    assert not next(iter(allocated.values())).array.any(), "a window was copied"


def test_cycles_and_time_are_accounted_for(bus):
    with FpgaTracker(SMALL, sensor="4x4", bands="paper", select_frames=2, bus=bus) as tracker:
        tracker.init(MOSAICS[0], BOX)
        assert tracker.cycles_per_frame is tracker.seconds_per_frame is None
        first = tracker.startup_cycles
        assert first > 16 * 96 * 64
        tracker.update(MOSAICS[1])
        assert tracker.startup_cycles > first + 16 * 96 * 64
        second, before = tracker.startup_cycles, tracker.cycles_per_frame
        tracker.update(MOSAICS[2])
        assert tracker.startup_cycles == second
        assert tracker.cycles_per_frame == (before + tracker.driver.cycles) / 2
        assert min(tracker.seconds_per_frame) > 0


@pytest.mark.parametrize(("dtype", "changes"), [(np.uint16, {}), (np.float32, {"doubted": 0.99})])
def test_a_search_runs_alone_in_three_accesses_a_frame(bus, dtype, changes):
    frames, box = lost_and_found()
    frames, steps = [frame.astype(dtype) for frame in frames], []
    fixed = model(sensor=None, **changes)
    with FpgaTracker(SMALL, bus=bus, **changes) as tracker:
        for each in (tracker, fixed):
            each.init(frames[0], box)
        assert tracker.worst_step_cycles is tracker.accesses_per_frame is None
        for frame in frames[1:]:
            accesses, cycles = bus.state.accesses, bus.state.cycles
            assert tracker.update(frame) == fixed.update(frame)
            assert (tracker.state, tracker.steps) == (fixed.state, fixed.steps)
            assert bus.state.accesses - accesses == 3
            # The result is stamped before it is finished and written.
            assert 0 < bus.state.cycles - cycles - tracker.driver.cycles < 400
            assert tracker.driver.cycles < 1.2 * tracker.steps * tracker.worst_step_cycles
            steps.append(tracker.steps)
        assert tracker.accesses_per_frame == 3 and max(steps) > 2


def test_a_track_starts_in_a_few_accesses(tracker, bus):
    for _ in range(2):
        before = bus.state.accesses
        tracker.init(MOSAICS[0], BOX)
        assert bus.state.accesses - before < 10


def test_the_core_follows_settings_that_it_was_not_built_with(bus, expected):
    settings = Settings(momentum=0.1, rate=0.2, growth=0.3, sure=0.9)
    with FpgaTracker(SMALL, sensor="4x4", settings=settings, bus=bus) as tracker:
        assert follow(tracker) == follow(model(settings=settings)) != expected


def test_only_the_neighbourhood_of_a_steady_target_is_copied(bus):
    clip = generate(frames=3, size=(400, 300), target=(14, 12))
    with FpgaTracker(SMALL, bus=bus) as tracker:
        assert follow(tracker, clip_frames := list(clip), clip.truth[0]) == follow(
            model(sensor=None), clip_frames, clip.truth[0]
        )
        copy = max(bus.buffers.values(), key=lambda buffer: buffer.array.size).array
        assert 0 < np.count_nonzero(copy) < copy.size / 10


def test_a_frame_too_large_to_copy_is_stepped_by_its_windows(tracker, expected, monkeypatch):
    follow(tracker, MOSAICS[:2])
    with monkeypatch.context() as patch:
        patch.setattr(frame_store, "LARGEST_COPY", MOSAICS[0].nbytes - 1)
        assert follow(tracker) == expected
        assert isinstance(tracker.loop, SteppedLoop) and tracker.cycles_per_frame
    assert follow(tracker) == expected and tracker.accesses_per_frame == 3


def test_a_bus_whose_buffers_only_the_host_writes_is_stepped(bus, expected, monkeypatch):
    def allocate(size, real=bus.allocate):
        made = real(size)
        return SimpleNamespace(
            **{n: getattr(made, n) for n in ("array", "address", "flush", "free")}
        )

    monkeypatch.setattr(bus, "allocate", allocate)
    with FpgaTracker(SMALL, sensor="4x4", bus=bus) as tracker:
        assert follow(tracker) == expected


def test_calls_out_of_order_are_refused_and_lose_nothing(tracker, expected):
    with pytest.raises(InputError, match="call init"):
        tracker.submit(MOSAICS[0])
    tracker.init(MOSAICS[0], BOX)
    with pytest.raises(InputError, match="call submit"):
        tracker.collect()
    with pytest.raises(InputError, match="track began with"):
        tracker.update(MOSAICS[1][4:])
    tracker.submit(MOSAICS[1])
    for call in (tracker.submit, tracker.update):
        with pytest.raises(InputError, match="collect the frame"):
            call(MOSAICS[2])
    assert tracker.collect() == expected[0]
    tracker.close()
    with pytest.raises(BandtrackError, match="closed"):
        tracker.update(MOSAICS[2])


@pytest.mark.parametrize(("shape", "sensor"), [((20, 20, 26), None), ((120, 120), "6x6:20")])
def test_too_many_bands_are_refused_before_any_work(bus, shape, sensor):
    with FpgaTracker(SMALL, sensor=sensor, bands="paper", bus=bus) as tracker:
        before = bus.state.accesses
        with pytest.raises(InputError, match=r"up to 25 bands, .* use the float backend"):
            tracker.init(np.ones(shape, np.uint16), (5, 5, 8, 8))
        assert bus.state.accesses == before


@pytest.mark.parametrize(("shape", "dtype"), [((4, 4), float), ((4,), "u2"), ((0, 4), "u2")])
def test_a_frame_buffer_that_the_core_cannot_read_is_refused(tracker, shape, dtype):
    with pytest.raises(InputError, match="a frame buffer is"):
        tracker.frame_buffer(shape, dtype)


def assert_track_is_over_and_core_is_usable(tracker, expected):
    with pytest.raises(InputError, match="call init"):
        tracker.update(MOSAICS[2])
    assert follow(tracker) == expected


def test_a_core_that_never_finishes(tracker, bus, expected):
    follow(tracker, MOSAICS[:2], (40, 30, 3, 3))
    bus.state.hung, began = 1, bus.state.cycles
    with pytest.raises(BandtrackError, match="the memory has stopped answering"):
        tracker.update(MOSAICS[2])
    assert bus.state.cycles - began < 1_000_000
    with pytest.raises(BandtrackError, match="still owes the core an answer"):
        tracker.init(MOSAICS[0], BOX)
    bus.state.hung = 0
    assert_track_is_over_and_core_is_usable(tracker, expected)


@pytest.mark.parametrize("during", ["init", "update"])
def test_a_bus_error(tracker, bus, expected, during):
    tracker.init(MOSAICS[0], BOX)
    bus.state.failing_beats = 1
    with pytest.raises(BandtrackError, match="bus error"):
        tracker.update(MOSAICS[1]) if during == "update" else tracker.init(MOSAICS[0], BOX)
    assert_track_is_over_and_core_is_usable(tracker, expected)


@pytest.mark.parametrize("access", range(4))
def test_ctrl_c_at_any_access_of_a_frame(tracker, bus, expected, monkeypatch, access):
    follow(tracker, MOSAICS[:2])
    calls, real = itertools.count(), bus._access

    def interrupted(*arguments):
        if next(calls) == access:
            bus.run(300)
            os.kill(os.getpid(), signal.SIGINT)
        return real(*arguments)

    monkeypatch.setattr(bus, "_access", interrupted)
    with pytest.raises(KeyboardInterrupt):
        for mosaic in MOSAICS[2:]:
            tracker.update(mosaic)
    assert_track_is_over_and_core_is_usable(tracker, expected)


def test_leaving_mid_frame_frees_the_buffers_and_leaves_the_core_to_the_next(bus, expected):
    with pytest.raises(KeyboardInterrupt), FpgaTracker(SMALL, sensor="4x4", bus=bus) as tracker:
        tracker.frame_buffer((64, 64))
        tracker.init(MOSAICS[0], BOX)
        tracker.submit(MOSAICS[1])
        bus.run(100)
        raise KeyboardInterrupt
    assert not bus.buffers
    with FpgaTracker(SMALL, sensor="4x4", bus=bus) as tracker:
        assert follow(tracker) == expected


def test_a_stale_bitstream_is_found_before_anything_is_written(bus):
    other = replace(SMALL, core_table={**SMALL.core_table, "guard_bits": 5})
    with pytest.raises(BandtrackError, match="another configuration"):
        FpgaTracker(other, bus=bus)
    assert bus.state.accesses == 2


def test_another_design_is_found_by_the_first_read(bus, monkeypatch):
    offsets = []
    monkeypatch.setattr(bus, "read", lambda offset: offsets.append(offset) or 0xDEADBEEF)
    with pytest.raises(BandtrackError, match="identity is 0xdeadbeef"):
        FpgaTracker(SMALL, bus=bus)
    assert offsets == [REGISTERS.offsets["identity"]] and bus.state.accesses == 0


@pytest.mark.slow
def test_a_core_without_the_statistics_tracks_and_refuses_the_papers_bands(expected):
    board = replace(SMALL, core_table={**SMALL.core_table, "statistics": 0})
    with FpgaTracker(board, sensor="4x4") as tracker:
        assert follow(tracker) == expected
    with (
        FpgaTracker(board, bands="paper") as tracker,
        pytest.raises(InputError, match="statistics"),
    ):
        tracker.init(CUBES[0], BOX)


def test_allocation_failure(expected):
    with pytest.raises(BandtrackError, match="no room"):
        FpgaTracker(SMALL, bus=simulate(SMALL, size=1 << 16))
    with FpgaTracker(SMALL, sensor="4x4", bus=simulate(SMALL, size=1 << 20)) as tracker:
        with pytest.raises(BandtrackError, match="no room for a buffer of 4,194,304 bytes"):
            tracker.frame_buffer((1024, 2048))
        assert follow(tracker) == expected


def test_a_bus_that_the_tracker_opened_is_closed_if_it_cannot_start(bus, monkeypatch):
    monkeypatch.setattr(open_core, "open_bus", lambda board, bitstream: bus)
    with pytest.raises(InputError, match="unknown sensor"):
        FpgaTracker(SMALL, sensor="4 by 4")
    with pytest.raises(BandtrackError, match="closed"):
        bus.read(0)


def test_saturation_away_from_the_target_is_not_reported(tracker, monkeypatch, caplog):
    """The results say that every step on a white frame clamped a word."""
    follow(tracker, MOSAICS[:4])
    white, collect = np.full_like(MOSAICS[0], 65535), tracker.loop.collect

    def saturating():
        result = collect()
        tracker.loop.saturated = frame is white
        return result

    monkeypatch.setattr(tracker.loop, "collect", saturating)
    for frame in (white, white, *MOSAICS[4:]):
        result = tracker.update(frame)
    assert result.found and tracker.saturated_frames == 0 and not caplog.records


def test_saturation_is_reported_once_a_track(tracker, monkeypatch, caplog):
    follow(tracker)
    assert tracker.saturated_frames == 0 and not caplog.records
    real = fast.fit_setup

    def too_strong(*arguments):
        setup = real(*arguments)
        return replace(setup, projection=np.sign(setup.projection) * MAX_PROJECTION)

    monkeypatch.setattr(fast, "fit_setup", too_strong)
    fixed, counts = model(), []
    for each in (tracker, fixed):
        each.init(MOSAICS[0], BOX)
    for mosaic in MOSAICS[1:]:
        assert tracker.update(mosaic) == fixed.update(mosaic)
        counts.append(tracker.saturated_frames)
    assert counts[-1] > 1
    (record,) = caplog.records
    assert record.levelno == logging.WARNING
    assert f"saturated in frame {counts.index(1) + 2}," in record.getMessage()
