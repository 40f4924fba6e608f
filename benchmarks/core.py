"""The core's cycles on each board's configuration, and the speed of its simulation."""

import time
from typing import NamedTuple

from bandtrack.box import Box
from bandtrack.synthetic import Clip, generate
from bandtrack_boards import load_board
from bandtrack_boards.board import one_board_per_core
from bandtrack_host.running.choice import TrackerChoice
from benchmarks.host import host_cost
from benchmarks.page import table
from benchmarks.passes import Setup

FRAMES = 12
SIZE = (512, 256)
TARGET = (32, 32)
LARGE = 88  # its crop is wide and skips columns, which is dear; a frame-filling one is cheap


class Counts(NamedTuple):
    per_frame: float
    startup: int
    simulated_fps: float


def cycles(setup: Setup) -> str:
    clip = generate(frames=FRAMES, size=SIZE, target=TARGET)
    columns = []
    for name in one_board_per_core():
        hertz = load_board(name).clock_mhz * 1e6
        usual = _count(name, clip, Box(*clip.truth[0]))
        large = _count(name, clip, Box.around(SIZE[0] / 2, SIZE[1] / 2, LARGE, LARGE))
        # One frame of selection, against none, leaves the statistics' own cycles.
        statistics = _startup(name, clip, bands="paper") - _startup(name, clip, bands=[0, 1, 2])
        host = host_cost(name, clip)
        whole = usual.per_frame / hertz + host.python_seconds + host.copy_seconds
        columns.append(
            {
                "Target clock": f"{hertz / 1e6:g} MHz",
                "Cycles a frame, 32x32 target (simulated)": f"{usual.per_frame:,.0f}",
                f"Cycles a frame, {LARGE}x{LARGE} target (simulated)": f"{large.per_frame:,.0f}",
                "Start-up cycles (simulated)": f"{usual.startup:,}",
                "Cycles for the paper's band statistics of a frame (simulated)": f"{statistics:,}",
                "Frames/s of the core alone (estimated)": f"{hertz / usual.per_frame:,.0f}",
                "Register accesses a frame, at most (counted)": f"{host.accesses}",
                "Python a frame (measured)": f"{1e6 * host.python_seconds:.0f} µs",
                "Copying the window (measured)": f"{1e6 * host.copy_seconds:.0f} µs",
                "Frames/s with this machine as the host (estimated)": f"{1 / whole:,.0f}",
                "Time for those statistics (estimated)": f"{1e3 * statistics / hertz:.1f} ms",
                "Frames/s of the simulation here (measured)": f"{usual.simulated_fps:.1f}",
            }
        )
    rows = [[figure, *(column[figure] for column in columns)] for figure in columns[0]]
    return f"""
A generated 512x256x16 mosaic of 16 bits, from start to result, with 30 cycles of memory latency.
The clocks are targets. The host's times are taken with the core's answers replayed, so they leave
out the register accesses themselves, and a board's ARM is several times slower.

{table(["Figure", *(load_board(name).title for name in one_board_per_core())], rows)}"""


def _count(board: str, clip: Clip, box: Box) -> Counts:
    first, *rest = (clip.mosaic(index) for index in range(len(clip)))
    with TrackerChoice("fast", "fpga", board).open(clip.sensor) as tracker:
        tracker.init(first, box)
        start = time.perf_counter()
        for mosaic in rest:
            tracker.update(mosaic)
        fps = len(rest) / (time.perf_counter() - start)
        return Counts(tracker.cycles_per_frame, tracker.startup_cycles, fps)


def _startup(board: str, clip: Clip, **options: object) -> int:
    with TrackerChoice("fast", "fpga", board, options).open(clip.sensor) as tracker:
        tracker.init(clip.mosaic(0), clip.truth[0])
        return tracker.startup_cycles
