"""The core's cycles on each board's configuration, what it costs its host, and its simulation."""

from collections.abc import Callable
from statistics import mean, median
from time import perf_counter
from typing import NamedTuple

from bandtrack.arrays import Array
from bandtrack.box import Box
from bandtrack.synthetic import Clip, generate
from bandtrack_boards import Board, load_board
from bandtrack_boards.board import one_board_per_core
from bandtrack_firmware.bus import Bus
from bandtrack_host import FpgaTracker, open_bus
from bandtrack_sim.simulator import Memory
from benchmarks.page import table
from benchmarks.passes import Setup
from benchmarks.replay import Replay
from benchmarks.steps import MANY, dearest_step, in_place, many_targets

FRAMES = 13
SIZE = (512, 256)
TARGET = (32, 32)
REPLAYS = 9
ARM_SLOWNESS = 25  # a Cortex-A9 against a PC, from users' timings of PYNQ


class Start(NamedTuple):
    cycles: int
    accesses: int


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
what their windows read, and the worst are simulated. The clocks are targets.

Python is timed with the core's answers replayed, as the median of {REPLAYS} runs. A board's ARM is
taken to be {ARM_SLOWNESS} times as slow as this machine. The register accesses themselves, waking
and the flushing of caches are left out, so the rate through `update` is an upper bound.

{table(["Figure", *(load_board(name).title for name in one_board_per_core())], rows)}"""


def _figures(name: str, clip: Clip) -> dict[str, str]:
    board, bus = load_board(name), open_bus(name)
    hertz, state = board.clock_mhz * 1e6, bus.state

    def traffic() -> int:
        return (state.beats + state.written_beats) * board.core.bus_bits // 8

    with FpgaTracker(board, sensor=clip.sensor, bus=bus) as tracker:
        mosaics = in_place(tracker, clip)
        first = next(mosaics)
        start = _start(tracker, first, Box(*clip.truth[0]))
        before = traffic()
        for mosaic in mosaics:
            tracker.update(mosaic)
        frame, split = tracker.cycles_per_frame, tracker.seconds_per_frame
        accesses, read = tracker.accesses_per_frame, (traffic() - before) / (len(clip) - 1)
        square, any_shape = (dearest_step(tracker, clip, square) for square in (True, False))
    many, moved = many_targets(board, bus, clip, traffic)
    with FpgaTracker(board, sensor=clip.sensor, bands="paper", bus=bus) as tracker:
        statistics = _start(tracker, clip.mosaic(0), Box(*clip.truth[0])).cycles - start.cycles
    starting, updating = _python_seconds(board, bus, clip)
    bus.close()
    return {
        "Target clock": f"{hertz / 1e6:g} MHz",
        "Cycles a frame, 32x32 target (simulated)": f"{frame:,.0f}",
        f"Cycles a frame, {MANY} such targets (simulated)": f"{many:,.0f}",
        "The dearest step, square target (simulated)": _step(*square),
        "The dearest step, any target (simulated)": _step(*any_shape),
        "Cycles to start a track (simulated)": f"{start.cycles:,}",
        "Cycles for the paper's band statistics of a frame (simulated)": f"{statistics:,}",
        "Register accesses a frame (counted)": f"{accesses:g}",
        "Register accesses to start a track (counted)": f"{start.accesses}",
        "Python a frame (measured)": f"{1e6 * updating:.0f} µs",
        "Python to start a track (measured)": f"{1e3 * starting:.1f} ms",
        "Frames/s of the board behind a camera, one target (estimated)": f"{hertz / frame:,.0f}",
        f"The same, {MANY} targets (estimated)": f"{hertz / many:,.0f}",
        "Frames/s of the board through `update`, one target (estimated)": (
            f"{1 / (frame / hertz + ARM_SLOWNESS * updating):,.0f}"
        ),
        "DDR traffic at the first two rates, less the camera's (estimated)": (
            f"{read * hertz / frame / 1e9:.1f} and {moved * hertz / many / 1e9:.1f} GB/s"
        ),
        "Frames/s of the simulation here (measured)": f"{1 / sum(split):.1f}",
    }


def _start(tracker: FpgaTracker, frame: Array, box: Box) -> Start:
    before = tracker.driver.accesses
    tracker.init(frame, box)
    return Start(tracker.startup_cycles, tracker.driver.accesses - before)


def _python_seconds(board: Board, bus: Bus, clip: Clip) -> tuple[float, float]:
    """Those of `init`, and of an `update`."""
    replay, runs = Replay(bus), []
    for _ in range(1 + REPLAYS):
        with FpgaTracker(board, sensor=clip.sensor, bus=replay) as tracker:
            mosaics = in_place(tracker, clip)
            starting = _seconds(tracker.init, next(mosaics), clip.truth[0])
            # One frame will do, since the host reads no pixel of it.
            frames = [next(mosaics)] * (len(clip) - 1)
            runs.append((starting, mean(_seconds(tracker.update, frame) for frame in frames)))
        replay.rewind()
    starting, updating = map(median, zip(*runs[1:], strict=True))
    return starting, updating


def _seconds(call: Callable[..., object], *arguments: object) -> float:
    began = perf_counter()
    call(*arguments)
    return perf_counter() - began


def _step(count: int, box: Box) -> str:
    return f"{count:,}, at {box.w:g}x{box.h:g}"
