"""The core's cycles for a full-size 16-band mosaic, counted in the RTL through the tracker."""

import numpy as np
import pytest

from bandtrack.box import Box
from bandtrack.fixed.statistics import measure
from bandtrack.frame import Frame
from bandtrack.synthetic import generate
from bandtrack_boards import load_board
from bandtrack_host import FpgaTracker
from tests.cores import simulate

pytestmark = pytest.mark.slow
SIZE = (512, 256)
MOST_CYCLES = {"pynq-z2": 100_000, "zcu104": 50_000}
CAMERA_PERIOD = 0.040


@pytest.fixture(scope="module")
def clip():
    return generate(frames=9, size=SIZE, target=(32, 32))


@pytest.fixture(params=MOST_CYCLES)
def tracker(request, clip):
    board = load_board(request.param)
    bus = simulate(board, latency=(30, 30))
    with FpgaTracker(board, sensor=clip.sensor, select_frames=1, bus=bus) as opened:
        yield opened


def mean_cycles(tracker, clip, box):
    """Over every step that the updates take, so a second look at a frame counts too."""
    tracker.init(clip.mosaic(0), box)
    totals = [tracker.driver.total_cycles]
    for index in range(1, len(clip)):
        tracker.update(clip.mosaic(index))
        totals.append(tracker.driver.total_cycles)
    print(f"{tracker.board.name}, {box.w:g}x{box.h:g}: {np.diff(totals).mean():,.0f} cycles")
    return np.diff(totals).mean()


def test_a_32_pixel_target(tracker, clip):
    assert mean_cycles(tracker, clip, Box(*clip.truth[0])) <= MOST_CYCLES[tracker.board.name]


@pytest.mark.parametrize("box", [Box(212, 84, 88, 88), Box(0, 0, *SIZE)], ids=["88x88", "whole"])
def test_a_large_target(tracker, clip, box):
    assert mean_cycles(tracker, clip, box) <= 4 * MOST_CYCLES[tracker.board.name]


def test_the_statistics_of_a_whole_frame(tracker, clip):
    frame = Frame.of(clip.mosaic(0), clip.sensor)
    measure(frame, Box(*clip.truth[0]), sums=tracker.driver.band_sums)
    cycles = tracker.driver.total_cycles
    print(f"{tracker.board.name}: {cycles:,} cycles")
    assert frame.bands * SIZE[0] * SIZE[1] < cycles < CAMERA_PERIOD * tracker.board.clock_mhz * 1e6
