"""The core's cycles for a full-size 16-band mosaic, read in place from the default memory."""

import pytest

from bandtrack.box import Box
from bandtrack.fixed.statistics import measure
from bandtrack.frame import Frame
from bandtrack.synthetic import generate
from bandtrack_boards import load_board
from bandtrack_host import FpgaTracker
from benchmarks.steps import dearest_step, in_place, many_targets
from tests.cores import simulate

pytestmark = pytest.mark.slow
SIZE = (512, 256)
MOST_CYCLES = {"pynq-z2": 60_000, "zcu104": 20_000}
DEAREST = {"pynq-z2": 120_000, "zcu104": 50_000}
MANY_TARGETS = {"pynq-z2": 1_200_000, "zcu104": 400_000}
CAMERA_PERIOD = 0.040


@pytest.fixture(scope="module")
def clip():
    return generate(frames=9, size=SIZE, target=(32, 32))


@pytest.fixture(params=MOST_CYCLES)
def tracker(request, clip):
    board = load_board(request.param)
    bus = simulate(board)
    with FpgaTracker(board, sensor=clip.sensor, select_frames=1, bus=bus) as opened:
        yield opened


def test_a_32_pixel_target(tracker, clip):
    mosaics = in_place(tracker, clip)
    tracker.init(next(mosaics), clip.truth[0])
    for mosaic in mosaics:
        tracker.update(mosaic)
    assert tracker.cycles_per_frame <= MOST_CYCLES[tracker.board.name]


def test_the_dearest_step(tracker, clip):
    cycles, box = dearest_step(tracker, clip, square=False)
    assert cycles <= DEAREST[tracker.board.name], box


@pytest.mark.parametrize("name", MANY_TARGETS)
def test_16_targets(name, clip):
    board = load_board(name)
    assert many_targets(board, simulate(board), clip)[0] <= MANY_TARGETS[name]


def test_the_statistics_of_a_whole_frame(tracker, clip):
    frame = Frame.of(next(in_place(tracker, clip)), clip.sensor)
    measure(frame, Box(*clip.truth[0]), sums=tracker.driver.band_sums)
    cycles = tracker.driver.total_cycles
    print(f"{tracker.board.name}: {cycles:,} cycles")
    assert frame.bands * SIZE[0] * SIZE[1] < cycles < CAMERA_PERIOD * tracker.board.clock_mhz * 1e6
