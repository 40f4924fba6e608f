"""The core's cycles on each board's configuration, and the speed of its simulation."""

from typing import NamedTuple

from bandtrack.bands.selection import Bands
from bandtrack.box import Box
from bandtrack.synthetic import Clip, generate
from bandtrack_boards import load_board
from bandtrack_boards.board import one_board_per_core
from bandtrack_host import FpgaTracker
from bandtrack_sim.simulator import Memory
from benchmarks.host import host_cost
from benchmarks.page import table
from benchmarks.passes import Setup
from benchmarks.steps import dearest_step, in_place

FRAMES = 12
SIZE = (512, 256)
TARGET = (32, 32)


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
        # One frame of selection, against none, leaves the statistics' own cycles.
        statistics = _startup(name, clip, bands="paper") - _startup(name, clip, bands=[0, 1, 2])
        host = host_cost(name, clip)
        whole = usual.per_frame / hertz + host.python_seconds + host.copy_seconds
        columns.append(
            {
                "Target clock": f"{hertz / 1e6:g} MHz",
                "Cycles a frame, 32x32 target (simulated)": f"{usual.per_frame:,.0f}",
                "The dearest step, square target (simulated)": _dearest(name, clip, square=True),
                "The dearest step, any target (simulated)": _dearest(name, clip, square=False),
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
    memory = Memory()
    rows = [[figure, *(column[figure] for column in columns)] for figure in columns[0]]
    return f"""
A generated 512x256x16 mosaic of 16 bits, read in place, from start to result. The memory takes
{memory.outstanding} reads at once, with {memory.latency[0]} cycles of latency.
For the dearest step, centred targets of every even size are ranked by what their windows read,
and the worst are simulated.
The clocks are targets. The host's times are taken with the core's answers replayed, so they leave
out the register accesses themselves, and a board's ARM is several times slower.

{table(["Figure", *(load_board(name).title for name in one_board_per_core())], rows)}"""


def _count(board: str, clip: Clip, box: Box) -> Counts:
    with FpgaTracker(board, sensor=clip.sensor) as tracker:
        mosaics = in_place(tracker, clip)
        tracker.init(next(mosaics), box)
        for mosaic in mosaics:
            tracker.update(mosaic)
        fps = 1 / sum(tracker.seconds_per_frame)
        return Counts(tracker.cycles_per_frame, tracker.startup_cycles, fps)


def _dearest(board: str, clip: Clip, square: bool) -> str:
    with FpgaTracker(board, sensor=clip.sensor) as tracker:
        count, box = dearest_step(tracker, clip, square)
    return f"{count:,}, at {box.w:g}x{box.h:g}"


def _startup(board: str, clip: Clip, bands: Bands) -> int:
    with FpgaTracker(board, sensor=clip.sensor, bands=bands) as tracker:
        tracker.init(next(in_place(tracker, clip)), clip.truth[0])
        return tracker.startup_cycles
