"""The `fast` tracker on the fabric: on this board, or else on the RTL in simulation."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from bandtrack.arrays import Array
from bandtrack.bands.selection import Bands
from bandtrack.bands.sums import Statistics
from bandtrack.box import Box
from bandtrack.errors import InputError
from bandtrack.fixed import statistics
from bandtrack.fixed.engine import FixedEngine
from bandtrack.fixed.program import Coefficients, Control, Readings
from bandtrack.frame import Frame
from bandtrack.sensor import Sensor
from bandtrack.tracker import Result
from bandtrack.trackers.fast.settings import Settings
from bandtrack.trackers.fast.tracker import FastTracker
from bandtrack_boards import DEFAULT_BOARD, Board, load_board
from bandtrack_firmware.bus import Bus
from bandtrack_firmware.sequence import CoreDriver
from bandtrack_host.fabric.device import open_bus

if TYPE_CHECKING:
    from bandtrack.guide import GuideSource

_T = TypeVar("_T")


class TimeSplit(NamedTuple):
    """Seconds in Python, in copying and flushing pixels, and in waiting for the core."""

    host: float
    copy: float
    core: float


@dataclass
class _Tally:
    """What a track has cost so far."""

    first_cycle: int
    updates: int = 0
    cycles: int = 0  # of the steps that search
    worst_step_cycles: int | None = None
    settled_updates: int = 0  # those after band selection has ended
    settled_accesses: int = 0
    saturated_frames: int = 0
    seconds: float = 0.0
    copy_seconds: float = 0.0
    wait_seconds: float = 0.0


class _MeteredCore:
    """The driver as an engine's core, with a tally of its searches. Training is not counted.

    `saturated` says whether the latest search clamped a word.
    """

    def __init__(self, driver: CoreDriver) -> None:
        self._driver, self._searching, self.saturated = driver, False, False
        self.tally = _Tally(driver.total_cycles)

    def load(self, coefficients: Coefficients) -> None:
        self._driver.load(coefficients)

    def start(self, crop: Frame, control: Control) -> None:
        self._searching = not control.restart
        self._driver.start(crop, control)

    def finish(self) -> Readings:
        readings = self._driver.finish()
        if self._searching:
            tally, cycles, self.saturated = self.tally, self._driver.cycles, readings.saturated
            tally.cycles += cycles
            tally.worst_step_cycles = max(tally.worst_step_cycles or 0, cycles)
        return readings

    def measure(self, frame: Frame, box: Box) -> Statistics:
        """The band statistics, unless the frame has more bands than the core could track."""
        _, lines, _, samples = frame.stored.shape
        self._driver.config.check_bands(lines * samples)
        return statistics.measure(frame, box, sums=self._driver.band_sums)


class FpgaTracker(FastTracker):
    """Gives the boxes of the fixed backend, bit for bit. `device` says what runs the core.

    Close it, or use it in a `with` block. A `bus` of the caller's is used in place of the board's
    own, and is left open. After a fault or Ctrl-C the core is reset, and `init` starts a new track.
    """

    def __init__(
        self,
        board: Board | str = DEFAULT_BOARD,
        *,
        sensor: Sensor | str | None = None,
        bands: Bands | None = None,
        select_frames: int | None = None,
        settings: Settings | None = None,
        bitstream: str | Path | None = None,
        bus: Bus | None = None,
        guide: GuideSource | None = None,
        **changes: float,
    ) -> None:
        if bus is not None and bitstream is not None:
            raise InputError("give a bitstream or a bus, not both")
        self.board = load_board(board) if isinstance(board, str) else board
        config = self.board.core
        with ExitStack() as opened:
            if bus is None:
                bus = open_bus(self.board, bitstream)
                opened.callback(bus.close)
            self.device = bus.device
            self.driver = CoreDriver(bus, config)
            opened.callback(self.driver.close)
            self._core = _MeteredCore(self.driver)
            super().__init__(
                FixedEngine(self._core, config),
                settings,
                sensor=sensor,
                bands=bands,
                select_frames=select_frames,
                measure=self._core.measure,
                guide=guide,
                **changes,
            )
            self._opened = opened.pop_all()

    def __enter__(self) -> FpgaTracker:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the core and free its buffers."""
        self._opened.close()

    def frame_buffer(self, shape: tuple[int, ...], dtype: DTypeLike = np.uint16) -> Array:
        """An array for a camera to fill. Given as a frame, it is read where it lies."""
        return self.driver.frame_buffer(shape, dtype)

    def init(self, frame: Array, box: Iterable[float]) -> None:
        self.driver.reset()
        self._core.tally = _Tally(self.driver.total_cycles)
        super().init(frame, box)

    def update(self, frame: Array) -> Result:
        self.submit(frame)
        return self.collect()

    def submit(self, frame: Array) -> None:
        """Start `update(frame)` and return at once. Leave `frame` as it is until `collect`."""
        before = self.driver.accesses
        self._timed(super().submit, frame)
        self._accesses_before = before

    def collect(self) -> Result:
        """Wait for the frame that was submitted."""
        tally, settled = self._core.tally, self._selector.settled
        result = self._timed(super().collect)
        tally.updates += 1
        if settled:
            tally.settled_updates += 1
            tally.settled_accesses += self.driver.accesses - self._accesses_before
        # Only a frame's last step places the box and is learnt. Others look at unrelated places.
        if result.found and self._core.saturated:
            self._note_saturation()
        return result

    @property
    def cycles_per_frame(self) -> float | None:
        """The core's clocks from start to result, as a mean over this track's updates."""
        tally = self._core.tally
        return tally.cycles / tally.updates if tally.updates else None

    @property
    def worst_step_cycles(self) -> int | None:
        """Its clocks for the longest step of those updates."""
        return self._core.tally.worst_step_cycles

    @property
    def accesses_per_frame(self) -> float | None:
        """Register accesses, as a mean over the updates since the bands were settled."""
        tally = self._core.tally
        return tally.settled_accesses / tally.settled_updates if tally.settled_updates else None

    @property
    def startup_cycles(self) -> int:
        """Its clocks for band statistics and first training."""
        return self.driver.total_cycles - self._core.tally.first_cycle - self._core.tally.cycles

    @property
    def seconds_per_frame(self) -> TimeSplit | None:
        """Where the time of an update went, as a mean over this track's."""
        tally = self._core.tally
        if not tally.updates:
            return None
        host = tally.seconds - tally.copy_seconds - tally.wait_seconds
        return TimeSplit(
            *(s / tally.updates for s in (host, tally.copy_seconds, tally.wait_seconds))
        )

    @property
    def saturated_frames(self) -> int:
        """This track's frames in which the core clamped a word as it found the target."""
        return self._core.tally.saturated_frames

    def _note_saturation(self) -> None:
        tally = self._core.tally
        if not tally.saturated_frames:
            logging.getLogger("bandtrack").warning(
                "the core saturated in frame %d, so its boxes may stray from float's",
                tally.updates + 1,
            )
        tally.saturated_frames += 1

    def _timed(self, half: Callable[..., _T], *arguments: Array) -> _T:
        """Time one half of an update. If a failure has ended the track, stop the core too."""
        driver, tally = self.driver, self._core.tally
        began, copying, waiting = perf_counter(), driver.copy_seconds, driver.wait_seconds
        try:
            outcome = half(*arguments)
        except BaseException:
            if self.state is None:
                driver.reset()
            raise
        tally.copy_seconds += driver.copy_seconds - copying
        tally.wait_seconds += driver.wait_seconds - waiting
        tally.seconds += perf_counter() - began
        return outcome
