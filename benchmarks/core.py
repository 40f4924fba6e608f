"""The core's cycles on each board's configuration, what it costs its host, and its simulation."""

from statistics import median
from time import perf_counter
from typing import NamedTuple

from bandtrack.arrays import Array
from bandtrack.box import Box
from bandtrack.synthetic import Clip, generate
from bandtrack_boards import load_board
from bandtrack_boards.board import one_board_per_core
from bandtrack_host import FpgaTracker, open_bus
from bandtrack_sim.simulator import Memory
from benchmarks.page import table
from benchmarks.passes import Setup
from benchmarks.steps import MANY, dearest_step, in_place, many_targets

FRAMES = 13
SIZE = (512, 256)
TARGET = (32, 32)
STARTS = 5
ARM_SLOWNESS = 25  # a Cortex-A9 against a PC, from users' timings of PYNQ


class Start(NamedTuple):
    cycles: int
    accesses: int
    python_seconds: float


def cycles(setup: Setup) -> str:
    clip = generate(frames=FRAMES, size=SIZE, target=TARGET)
    columns = [_figures(name, clip) for name in one_board_per_core()]
    memory = Memory()
    rows = [[figure, *(column[figure] for column in columns)] for figure in columns[0]]
    return f"""
A generated 512x256x16 mosaic of 16 bits, read in place, from start to result, control included.
Each port takes {memory.outstanding} reads and as many writes at once, with {memory.latency[0]}
cycles of latency. The simulated ports do not share a bandwidth, as a board's do, so hold the
traffic against your DDR's. For the dearest step, centred targets of every even size are ranked by
what their windows read, and the worst are simulated. The clocks are targets. A board's ARM is taken
to be {ARM_SLOWNESS} times as slow as this machine, and its flushing of caches is left out.

{table(["Figure", *(load_board(name).title for name in one_board_per_core())], rows)}"""


def _figures(name: str, clip: Clip) -> dict[str, str]:
    board, bus = load_board(name), open_bus(name)
    hertz, state = board.clock_mhz * 1e6, bus.state

    def traffic() -> int:
        return (state.beats + state.written_beats) * board.core.bus_bits // 8

    with FpgaTracker(board, sensor=clip.sensor, bus=bus) as tracker:
        mosaics = in_place(tracker, clip)
        first = next(mosaics)
        starts = [_start(tracker, first, Box(*clip.truth[0])) for _ in range(STARTS)]
        before = traffic()
        for mosaic in mosaics:
            tracker.update(mosaic)
        frame, split = tracker.cycles_per_frame, tracker.seconds_per_frame
        accesses, read = tracker.accesses_per_frame, (traffic() - before) / (len(clip) - 1)
        square, any_shape = (dearest_step(tracker, clip, square) for square in (True, False))
    many, moved = many_targets(board, bus, clip, traffic)
    with FpgaTracker(board, sensor=clip.sensor, bands="paper", bus=bus) as tracker:
        statistics = _start(tracker, clip.mosaic(0), Box(*clip.truth[0])).cycles - starts[0].cycles
    bus.close()
    starting = median(start.python_seconds for start in starts)
    return {
        "Target clock": f"{hertz / 1e6:g} MHz",
        "Cycles a frame, 32x32 target (simulated)": f"{frame:,.0f}",
        f"Cycles a frame, {MANY} such targets (simulated)": f"{many:,.0f}",
        "The dearest step, square target (simulated)": _step(*square),
        "The dearest step, any target (simulated)": _step(*any_shape),
        "Cycles to start a track (simulated)": f"{starts[0].cycles:,}",
        "Cycles for the paper's band statistics of a frame (simulated)": f"{statistics:,}",
        "Register accesses a frame (counted)": f"{accesses:g}",
        "Register accesses to start a track (counted)": f"{max(s.accesses for s in starts)}",
        "Python a frame (measured)": f"{1e6 * split.host:.0f} µs",
        "Python to start a track (measured)": f"{1e3 * starting:.1f} ms",
        "Frames/s of the board behind a camera, one target (estimated)": f"{hertz / frame:,.0f}",
        f"The same, {MANY} targets (estimated)": f"{hertz / many:,.0f}",
        "Frames/s of the board through `update`, one target (estimated)": (
            f"{1 / (frame / hertz + ARM_SLOWNESS * split.host):,.0f}"
        ),
        "DDR traffic at the first two rates, less the camera's (estimated)": (
            f"{read * hertz / frame / 1e9:.1f} and {moved * hertz / many / 1e9:.1f} GB/s"
        ),
        "Frames/s of the simulation here (measured)": f"{1 / sum(split):.1f}",
    }


def _start(tracker: FpgaTracker, frame: Array, box: Box) -> Start:
    driver = tracker.driver
    accesses, elsewhere = driver.accesses, driver.wait_seconds + driver.copy_seconds
    began = perf_counter()
    tracker.init(frame, box)
    seconds = perf_counter() - began - (driver.wait_seconds + driver.copy_seconds - elsewhere)
    return Start(tracker.startup_cycles, driver.accesses - accesses, seconds)


def _step(count: int, box: Box) -> str:
    return f"{count:,}, at {box.w:g}x{box.h:g}"
