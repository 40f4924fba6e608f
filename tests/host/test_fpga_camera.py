"""The video input, end to end on the Verilated core."""

import gc
from itertools import islice

import numpy as np
import pytest

from bandtrack import BandtrackError, InputError, track
from bandtrack.synthetic import generate
from bandtrack_firmware.workspace import MAX_TARGETS, QUEUE_ENTRIES
from bandtrack_host import FpgaCameraTracker
from bandtrack_sim.video import video_beats
from tests.cores import SMALL, simulate
from tests.filming import Filming

CLIP = generate(frames=8, size=(48, 40), target=(14, 12))
MOSAICS = [CLIP.mosaic(index) for index in range(len(CLIP))]
GREYS = [(cube[:, :45, 3] * (255 / cube.max())).astype(np.uint8) for cube in CLIP]
BOXES = [CLIP.truth[0], (4, 4, 20, 20), (25, 10, 15, 9)]
GAP = 25_000  # clocks: long enough for one target's frame


@pytest.fixture
def bus():
    bus = simulate(SMALL, latency=(1, 90), stall_percent=10)
    yield bus
    assert not bus.buffers and not bus.state.stray_beats and not bus.state.video_stalls


@pytest.fixture
def filming(bus):
    with Filming(SMALL, bus, GREYS[0], timeout=0.0005) as filming:
        filming.send(GREYS[0])
        filming.first = filming.snapshot()
        yield filming


@pytest.mark.parametrize(
    ("frames", "samples", "options"),
    [
        (MOSAICS, 4, {"sensor": CLIP.sensor}),
        ([cube[:, :47, :5] for cube in CLIP], 2, {}),
        (GREYS, 8, {}),
        (GREYS, 1, {}),
    ],
    ids=["mosaic", "cube", "grey-8", "grey-1"],
)
def test_frames_are_tracked_with_no_register_access(bus, frames, samples, options):
    first, *rest = frames[:5]
    with FpgaCameraTracker(
        first.shape, first.dtype, SMALL, samples_per_beat=samples, bus=bus, **options
    ) as camera:
        bus.film(video_beats(first, samples))
        number = camera.add(camera.snapshot().pixels, BOXES[0])
        beats = np.concatenate([video_beats(frame, samples, GAP) for frame in rest])
        bus.film(beats)
        bus.run(beats.size + GAP * (len(rest) + 1))
        before, tracked = bus.state.accesses, list(islice(camera, len(rest)))
        assert bus.state.accesses - before == 2
        assert camera.counts == (5, 0, 0)
    alone = track(frames[:5], BOXES[0], backend="fixed", config=SMALL.core, **options)
    assert tracked == [(index + 1, {number: alone[index]}) for index in range(1, 5)]


def test_a_frame_costs_a_sleep_and_one_write(filming, bus):
    filming.add(filming.first, BOXES[0])
    before = bus.state.accesses
    for frame in GREYS[1:4]:
        filming.send(frame)
        filming.read()
    assert bus.state.accesses - before == 2 * 3


def test_fast_frames_are_dropped_and_wrong_ones_spoilt(filming):
    for box in BOXES:
        filming.add(filming.first, box)
    wrong = {
        3: lambda beats: np.delete(beats, 20),
        5: lambda beats: np.insert(beats, 20, beats[20]),
        6: lambda beats: beats[:100],
    }
    for number in range(2, 31):
        filming.send(GREYS[number % 8], 1000, wrong.get(number, np.copy))
    while filming.served[-1:] != [30]:
        assert len(filming.read()) == len(BOXES)
    assert not wrong.keys() & set(filming.served) and 2 < len(filming.served) < 20
    assert filming.camera.counts == (30, 29 - len(wrong) - len(filming.served), len(wrong))


def test_targets_come_and_go_while_the_camera_runs(bus):
    """Choosing these bands takes the statistics block, between the camera's jobs."""
    with Filming(SMALL, bus, MOSAICS[0], sensor=CLIP.sensor, bands="paper") as filming:
        for number in range(120):
            filming.send(MOSAICS[number % 8])
        first, second = (filming.add(filming.snapshot(), box) for box in BOXES[:2])
        assert list(filming.read()) == [first]  # it went on while the second was added
        bus.run(2 * GAP)
        filming.camera.remove(first)
        third = filming.add(filming.snapshot(), BOXES[2])  # in the same slot
        while third not in (results := filming.read()):
            assert list(results) == [second]
        assert list(results) == filming.camera.targets == [second, third]


@pytest.mark.slow
def test_a_full_queue_drops_frames_and_a_target_can_still_be_added(filming, bus):
    numbers = [filming.add(filming.first, (n, n // 2, 12, 12)) for n in range(MAX_TARGETS)]
    with pytest.raises(InputError, match="at most 32"):
        filming.add(filming.first, BOXES[0])
    jobs = QUEUE_ENTRIES // MAX_TARGETS - 1
    for index in range(jobs + 2):
        filming.send(GREYS[index % 2])
        bus.run(MAX_TARGETS * GAP // 4)
    assert filming.camera.counts.dropped == 1
    filming.camera.remove(numbers[3])
    filming.add(filming.first, BOXES[0])
    assert {len(filming.read()) for _ in range(jobs)} == {MAX_TARGETS - 1}


def test_a_silent_camera_or_a_bad_request_loses_no_target(filming):
    camera = filming.camera
    assert list(camera) == []
    with pytest.raises(InputError, match="add a target"):
        camera.read()
    number = filming.add(filming.first, BOXES[0])
    filming.send(GREYS[1][:, :30])
    for wait in (camera.read, camera.snapshot):
        with pytest.raises(BandtrackError, match=r"2 have begun.* 1 were not 40 lines of 12 beats"):
            wait()
    with pytest.raises(InputError, match="outside"):
        camera.add(filming.first, (500, 0, 5, 5))
    with pytest.raises(InputError, match="not uint16"):
        camera.add(filming.first.astype(np.uint16), BOXES[0])
    with pytest.raises(InputError, match="no target 7"):
        camera.remove(7)
    filming.send(GREYS[1])
    assert list(filming.read()) == [number]


@pytest.mark.parametrize("during", ["read", "snapshot"])
def test_a_fault_drops_every_target_and_the_camera_starts_afresh(filming, bus, during):
    filming.add(filming.first, BOXES[0])
    bus.state.failing_beats = 1
    filming.send(GREYS[1])
    with pytest.raises(BandtrackError, match="bus error"):
        getattr(filming.camera, during)()
    bus.run(2000)
    assert not filming.camera.targets and filming.camera.counts == (0, 0, 0)
    filming.frames.clear()
    filming.send(GREYS[2])
    number = filming.add(filming.snapshot(), BOXES[0])
    filming.send(GREYS[3])
    assert list(filming.read()) == [number]


@pytest.mark.parametrize("closed", [True, False])
def test_the_camera_stops_before_its_ring_is_freed(bus, closed):
    camera = FpgaCameraTracker(GREYS[0].shape, np.uint8, SMALL, bus=bus)
    bus.film(np.concatenate([video_beats(frame) for frame in GREYS]))
    camera.add(camera.snapshot().pixels, BOXES[0])
    if closed:
        camera.close()
        with pytest.raises(BandtrackError, match="closed"):
            camera.snapshot()
    del camera
    gc.collect()
    written = bus.state.written_beats
    bus.film(video_beats(GREYS[0]))
    bus.run(GAP)
    assert bus.state.written_beats == written


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((40, 48), {"dtype": np.float32}, "uint8 or uint16"),
        ((40,), {}, "H x W"),
        ((40, 48), {"samples_per_beat": 8}, r"one of \[1, 2, 4\]"),
        ((40, 8000, 16), {}, "up to 65,535"),
        ((40, 48, 30), {}, "bands"),
        ((40, 48), {"timeout": 0}, "timeout"),
        ((40, 48), {"select_frames": 5}, "select_frames"),
        ((8000, 8000), {}, "no room"),
    ],
)
def test_a_camera_that_cannot_be_served_is_refused(bus, shape, options, message):
    with pytest.raises(BandtrackError, match=message):
        FpgaCameraTracker(shape, board=SMALL, bus=bus, **options)
