"""The `fast` tracker on the fabric: on this board, or else on the RTL in simulation."""

from __future__ import annotations

import logging
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from bandtrack.arrays import Array
from bandtrack.bands.selection import SELECT_FRAMES, Bands
from bandtrack.box import Box
from bandtrack.errors import InputError
from bandtrack.fixed import statistics
from bandtrack.fixed.engine import FixedEngine
from bandtrack.frame import Frame
from bandtrack.pipeline.engine import Measurement
from bandtrack.sensor import Sensor
from bandtrack.tracker import Result
from bandtrack.trackers.fast.settings import Settings
from bandtrack.trackers.fast.tracker import FastTracker
from bandtrack_boards import DEFAULT_BOARD, Board, load_board
from bandtrack_firmware.bus import Bus
from bandtrack_firmware.sequence import CoreDriver
from bandtrack_host.fabric.device import open_bus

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
    cycles: int = 0
    saturated: int = 0
    seconds: float = 0.0
    copy_seconds: float = 0.0
    wait_seconds: float = 0.0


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
        select_frames: int = SELECT_FRAMES,
        settings: Settings | None = None,
        bitstream: str | Path | None = None,
        bus: Bus | None = None,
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
            self._engine = FixedEngine(self.driver, config)
            super().__init__(
                self._engine,
                settings,
                sensor=sensor,
                bands=bands,
                select_frames=select_frames,
                measure=partial(statistics.measure, sums=self.driver.band_sums),
            )
            self._opened = opened.pop_all()
        self._tally, self._submitted = _Tally(0), False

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

    def submit(self, frame: Array) -> None:
        """Start `update(frame)` and return at once. Leave `frame` as it is until `collect`."""
        self._begin(self._next_frame(frame))

    def collect(self) -> Result:
        """Wait for the frame that was submitted."""
        if not self._submitted:
            raise InputError("call submit with a frame before collect")
        self._submitted = False
        result = self._run(self._collect)
        self._tally.updates += 1
        return result

    @property
    def cycles_per_frame(self) -> float | None:
        """The core's clocks from start to result, as a mean over this track's updates."""
        return self._tally.cycles / self._tally.updates if self._tally.updates else None

    @property
    def startup_cycles(self) -> int:
        """Its clocks for band statistics and first training."""
        return self.driver.total_cycles - self._tally.first_cycle - self._tally.cycles

    @property
    def seconds_per_frame(self) -> TimeSplit | None:
        """Where the time of an update went, as a mean over this track's."""
        tally = self._tally
        if not tally.updates:
            return None
        host = tally.seconds - tally.copy_seconds - tally.wait_seconds
        return TimeSplit(
            *(s / tally.updates for s in (host, tally.copy_seconds, tally.wait_seconds))
        )

    @property
    def saturated_frames(self) -> int:
        """This track's frames in which the core clamped a word."""
        return self._tally.saturated

    def _start(self, frame: Frame, box: Box) -> None:
        _, lines, _, samples = frame.tiles.shape
        self.board.core.check_bands(lines * samples)
        self.driver.reset()
        self._tally, self._submitted = _Tally(self.driver.total_cycles), False
        super()._start(frame, box)

    def _track(self, frame: Frame) -> Result:
        self._begin(frame)
        return self.collect()

    def _begin(self, frame: Frame) -> None:
        if self._submitted:
            raise InputError("collect the frame that was submitted before giving the next")
        self._run(self._submit, frame)
        self._submitted = True

    def _run(self, half: Callable[..., _T], *arguments: Any) -> _T:
        """Time one half of an update. If it fails, the core's model is unknown: end the track."""
        driver, tally = self.driver, self._tally
        began, copying, waiting = perf_counter(), driver.copy_seconds, driver.wait_seconds
        try:
            outcome = half(*arguments)
        except BaseException:
            self._shape = None
            driver.reset()
            raise
        tally.copy_seconds += driver.copy_seconds - copying
        tally.wait_seconds += driver.wait_seconds - waiting
        tally.seconds += perf_counter() - began
        return outcome

    def _measure(self) -> Measurement:
        cycles, saturated = self.driver.total_cycles, self._engine.saturated_steps
        found = super()._measure()
        self._tally.cycles += self.driver.total_cycles - cycles
        if self._engine.saturated_steps > saturated:
            self._tally.saturated += 1
            if self._tally.saturated == 1:
                logging.getLogger("bandtrack").warning(
                    "the core saturated in frame %d, so its boxes may stray from float's",
                    self._tally.updates + 2,
                )
        return found
