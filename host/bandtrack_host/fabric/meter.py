"""What tracking has cost the core and its host."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

from bandtrack_firmware.sequence import CoreDriver


class TimeSplit(NamedTuple):
    """Seconds in Python, in copying and flushing pixels, and in waiting for the core."""

    host: float
    copy: float
    core: float


@dataclass
class _Tally:
    first_cycle: int
    updates: int = 0
    cycles: int = 0  # less those of training
    worst_step_cycles: int | None = None
    settled_updates: int = 0  # those after band selection has ended
    settled_accesses: int = 0
    saturated_frames: int = 0
    seconds: float = 0.0
    copy_seconds: float = 0.0
    wait_seconds: float = 0.0


class Meter:
    """Keeps the `tally`. While `training` is set, the core's cycles count as those of start-up."""

    def __init__(self, driver: CoreDriver) -> None:
        self.driver, self.training = driver, False
        self.clear()

    def clear(self) -> None:
        self.tally, self._accesses = _Tally(self.driver.total_cycles), 0

    def note(self, cycles: int, step_cycles: int) -> None:
        """A job or a step has ended."""
        if not self.training:
            self.tally.cycles += cycles
            self.tally.worst_step_cycles = max(self.tally.worst_step_cycles or 0, step_cycles)

    @contextmanager
    def updating(self) -> Iterator[None]:
        """Around an update, or around each half of one."""
        driver, tally = self.driver, self.tally
        began, copying, waiting = perf_counter(), driver.copy_seconds, driver.wait_seconds
        accesses = driver.accesses
        yield
        self._accesses += driver.accesses - accesses
        tally.copy_seconds += driver.copy_seconds - copying
        tally.wait_seconds += driver.wait_seconds - waiting
        tally.seconds += perf_counter() - began

    def end_update(self, settled: bool, saturated: bool) -> None:
        """Whether the bands were `settled`, and a word `saturated` as a target was found."""
        tally, accesses, self._accesses = self.tally, self._accesses, 0
        tally.updates += 1
        tally.settled_updates += settled
        tally.settled_accesses += accesses * settled
        if saturated and not tally.saturated_frames:
            logging.getLogger("bandtrack").warning(
                "the core saturated in frame %d, so its boxes may stray from float's",
                tally.updates + 1,
            )
        tally.saturated_frames += saturated


class Metered:
    """The figures that a tracker on the fabric reports."""

    meter: Meter

    @property
    def cycles_per_frame(self) -> float | None:
        """The core's clocks from start to result, as a mean over the updates."""
        tally = self.meter.tally
        return tally.cycles / tally.updates if tally.updates else None

    @property
    def worst_step_cycles(self) -> int | None:
        """Its clocks for the longest step of those updates."""
        return self.meter.tally.worst_step_cycles

    @property
    def accesses_per_frame(self) -> float | None:
        """Register accesses, as a mean over the updates since the bands were settled."""
        tally = self.meter.tally
        return tally.settled_accesses / tally.settled_updates if tally.settled_updates else None

    @property
    def startup_cycles(self) -> int:
        """Its clocks for band statistics and first training."""
        tally = self.meter.tally
        return self.meter.driver.total_cycles - tally.first_cycle - tally.cycles

    @property
    def seconds_per_frame(self) -> TimeSplit | None:
        """Where the time of an update went, as a mean."""
        tally = self.meter.tally
        if not tally.updates:
            return None
        host = tally.seconds - tally.copy_seconds - tally.wait_seconds
        return TimeSplit(
            *(s / tally.updates for s in (host, tally.copy_seconds, tally.wait_seconds))
        )

    @property
    def saturated_frames(self) -> int:
        """Frames in which the core clamped a word as it found a target."""
        return self.meter.tally.saturated_frames
