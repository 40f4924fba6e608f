"""Several targets on the Verilated core."""

import numpy as np
import pytest

from bandtrack import BandtrackError, InputError, create_multi_tracker, track
from bandtrack.synthetic import generate
from bandtrack_firmware.workspace import MAX_TARGETS, QUEUE_ENTRIES
from bandtrack_host import FpgaMultiTracker
from tests.cores import SMALL, simulate
from tests.scenes import lost_and_found

CLIP = generate(frames=8, size=(96, 64), target=(14, 12))
CUBES, BOXES = list(CLIP), [CLIP.truth[0], (4, 4, 20, 20), (50, 10, 40, 9)]


@pytest.fixture
def bus():
    bus = simulate(SMALL, latency=(1, 90), stall_percent=10)
    yield bus
    assert not bus.buffers and not bus.state.stray_beats


@pytest.fixture
def both(bus):
    with (
        FpgaMultiTracker(SMALL, bus=bus) as fabric,
        create_multi_tracker("fast", "fixed", config=SMALL.core, cores=1) as fixed,
    ):
        yield fabric, fixed


def same(both, method, *arguments):
    found, expected = (getattr(each, method)(*arguments) for each in both)
    assert found == expected
    return found


def test_each_target_has_the_boxes_that_it_has_alone(both, bus):
    fabric, _ = both
    numbers = [fabric.add(CUBES[0], box) for box in BOXES]
    before, results = bus.state.accesses, [fabric.update(cube) for cube in CUBES[1:]]
    assert bus.state.accesses - before == 3 * len(results) and fabric.accesses_per_frame == 3
    for number, box in zip(numbers, BOXES, strict=True):
        alone = track(CUBES, box, backend="fixed", config=SMALL.core)
        assert [frame[number] for frame in results] == list(alone[1:])


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_targets_come_and_go_through_a_loss_and_a_return(both, dtype):
    frames, box = lost_and_found()
    rng, present, found = np.random.default_rng(0), [], []
    frames = [frame.astype(dtype) for frame in frames]
    first = same(both, "add", frames[0], box)
    for frame in frames[1:]:
        found.append(same(both, "update", frame)[first].found)
        if len(present) < 3 and rng.random() < 0.4:
            present.append(
                same(both, "add", frame, (*rng.uniform(0, 100, 2), *rng.uniform(8, 50, 2)))
            )
        if present and rng.random() < 0.3:
            same(both, "remove", present.pop(rng.integers(len(present))))
    assert not all(found)


def test_32_targets_go_round_the_queue_and_a_33rd_is_refused(both):
    for index in range(MAX_TARGETS):
        same(both, "add", CUBES[0], (2 * index, index, 12, 12))
    with pytest.raises(InputError, match="at most 32"):
        both[0].add(CUBES[0], BOXES[0])
    for index in range(QUEUE_ENTRIES // MAX_TARGETS):
        assert len(same(both, "update", CUBES[index % 2])) == MAX_TARGETS


def test_bands_that_change_in_the_first_frames(bus):
    options = {"bands": "paper", "select_frames": 3}
    with (
        FpgaMultiTracker(SMALL, bus=bus, **options) as fabric,
        create_multi_tracker("fast", "fixed", config=SMALL.core, cores=1, **options) as fixed,
    ):
        for box in BOXES[:2]:
            same((fabric, fixed), "add", CUBES[0], box)
        for cube in CUBES[1:5]:
            same((fabric, fixed), "update", cube)


def test_a_bad_box_or_frame_loses_no_target(both):
    same(both, "add", CUBES[0], BOXES[0])
    with pytest.raises(InputError, match="outside"):
        both[0].add(CUBES[0], (500, 0, 5, 5))
    with pytest.raises(InputError, match="track began with"):
        both[0].update(CUBES[1][1:])
    assert list(same(both, "update", CUBES[1])) == [1]


@pytest.mark.parametrize("during", ["add", "update"])
def test_a_fault_drops_every_target_and_leaves_the_core_usable(both, bus, during):
    fabric, fixed = both
    for box in BOXES[:2]:
        same(both, "add", CUBES[0], box)
    bus.state.failing_beats = 1
    with pytest.raises(BandtrackError, match="bus error"):
        fabric.update(CUBES[1]) if during == "update" else fabric.add(CUBES[0], BOXES[2])
    assert not fabric.trackers
    for number in (1, 2):
        fixed.remove(number)
    same(both, "add", CUBES[0], BOXES[0])
    same(both, "update", CUBES[1])
