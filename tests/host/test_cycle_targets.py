"""The core's cycles for a full-size 16-band mosaic, read in place from the default memory."""

import numpy as np
import pytest

from bandtrack.box import Box
from bandtrack.fixed.statistics import measure
from bandtrack.frame import Frame
from bandtrack.synthetic import generate
from bandtrack_boards import load_board
from bandtrack_host import FpgaTracker
from benchmarks.steps import dearest_step, in_place
from tests.cores import simulate

pytestmark = pytest.mark.slow
SIZE = (512, 256)
MOST_CYCLES = {"pynq-z2": 100_000, "zcu104": 50_000}
# One port carries the whole width of each row that a window reads, which bounds these.
DEAREST_SQUARE = {"pynq-z2": 190_000, "zcu104": 120_000}
DEAREST = {"pynq-z2": 320_000, "zcu104": 190_000}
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


def mean_cycles(tracker, clip, box):
    """Over every step that the updates take, so a second look at a frame counts too."""
    mosaics = in_place(tracker, clip)
    tracker.init(next(mosaics), box)
    totals = [tracker.driver.total_cycles]
    for mosaic in mosaics:
        tracker.update(mosaic)
        totals.append(tracker.driver.total_cycles)
    print(f"{tracker.board.name}, {box.w:g}x{box.h:g}: {np.diff(totals).mean():,.0f} cycles")
    return np.diff(totals).mean()


def test_a_32_pixel_target(tracker, clip):
    assert mean_cycles(tracker, clip, Box(*clip.truth[0])) <= MOST_CYCLES[tracker.board.name]


@pytest.mark.parametrize("square", [True, False], ids=["square", "any shape"])
def test_the_dearest_step(tracker, clip, square):
    cycles, box = dearest_step(tracker, clip, square)
    print(f"{tracker.board.name}, {box.w:g}x{box.h:g}: {cycles:,} cycles")
    assert cycles <= (DEAREST_SQUARE if square else DEAREST)[tracker.board.name]


def test_the_statistics_of_a_whole_frame(tracker, clip):
    frame = Frame.of(next(in_place(tracker, clip)), clip.sensor)
    measure(frame, Box(*clip.truth[0]), sums=tracker.driver.band_sums)
    cycles = tracker.driver.total_cycles
    print(f"{tracker.board.name}: {cycles:,} cycles")
    assert frame.bands * SIZE[0] * SIZE[1] < cycles < CAMERA_PERIOD * tracker.board.clock_mhz * 1e6
