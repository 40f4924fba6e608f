"""Targets that the core follows in its own video input, while the processor sleeps."""

from __future__ import annotations

import math
import weakref
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from bandtrack.arrays import Array
from bandtrack.bands.selection import Bands
from bandtrack.errors import BandtrackError, InputError
from bandtrack.multi import MultiTracker
from bandtrack.sensor import Sensor
from bandtrack.tracker import Result
from bandtrack.trackers.fast.settings import Settings, changed
from bandtrack.trackers.fast.tracker import FastTracker
from bandtrack_boards import DEFAULT_BOARD, Board
from bandtrack_firmware.bus import Bus, TwoWayBuffer
from bandtrack_firmware.camera import CameraDriver, FrameCounts, VideoFormat
from bandtrack_firmware.workspace import MAX_TARGETS
from bandtrack_host.fabric.alone import FabricLoop, SharedCore, result_of
from bandtrack_host.fabric.open_core import OpenCore


class Snapshot(NamedTuple):
    frame: int  # the camera's count, from 1
    pixels: Array


class Tracked(NamedTuple):
    frame: int
    results: dict[int, Result]


class FpgaCameraTracker:
    """Runs the video input, for frames of this `shape` and `dtype`, until it is closed.

    Iterating gives each frame that was served, and ends when no target is left. A camera that is
    silent for `timeout` seconds is an error that loses nothing. After a fault of the core, every
    target is dropped and the frames count from 1 again. The other arguments are `FpgaTracker`'s.
    """

    def __init__(
        self,
        shape: tuple[int, ...],
        dtype: DTypeLike = np.uint16,
        board: Board | str = DEFAULT_BOARD,
        *,
        samples_per_beat: int = 1,
        timeout: float = 5.0,
        sensor: Sensor | str | None = None,
        bands: Bands | None = None,
        settings: Settings | None = None,
        bitstream: str | Path | None = None,
        bus: Bus | None = None,
        **changes: float,
    ) -> None:
        if not 0 < timeout < math.inf:
            raise InputError(f"the timeout is a number of seconds above 0, not {timeout}")
        sensor, settings = Sensor.parse(sensor) if sensor else None, changed(settings, changes)
        self._core = core = OpenCore(board, bitstream, bus, MAX_TARGETS)
        # A camera that was left running would write over memory that has been given back.
        self._close = weakref.finalize(self, core.close)
        self.board, self.device = core.board, core.bus.device
        self._timeout, self._cycles = timeout, round(timeout * core.board.clock_mhz * 1e6)
        numbers: dict[int, int] = {}  # by slot
        with ExitStack() as failing:
            failing.callback(self._close)
            video = VideoFormat.of(shape, dtype, samples_per_beat, core.board.core.bus_bits)
            workspace, ring = core.workspace, core.allocate(video.ring_size)
            if not (isinstance(workspace, TwoWayBuffer) and isinstance(ring, TwoWayBuffer)):
                raise BandtrackError("a camera needs a bus whose buffers have `invalidate`")
            jobs = CameraDriver(core.driver, workspace, ring, video, sensor)
            core.shared = shared = SharedCore(jobs, core.meter)

            def new_target() -> FastTracker:
                loop = FabricLoop(shared, _free_slot(numbers))
                return FastTracker(
                    loop,
                    settings,
                    sensor=sensor,
                    bands=bands,
                    select_frames=1,
                    measure=core.measure,
                )

            self._targets = MultiTracker(new_target, cores=1)
            self._video, self._jobs, self._numbers = video, jobs, numbers
            core.guard()
            jobs.prepare()
            failing.pop_all()

    def __enter__(self) -> FpgaCameraTracker:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Tracked]:
        while self._numbers:
            yield self.read()

    @property
    def targets(self) -> list[int]:
        return sorted(self._numbers.values())

    @property
    def counts(self) -> FrameCounts:
        return self._jobs.counts

    def snapshot(self) -> Snapshot:
        """A copy of the newest frame. It waits for one that is newer than the last snapshot."""
        with self._dropping_on_reset():
            taken = self._jobs.snapshot(self._cycles)
        if taken is None:
            raise self._silence()
        return Snapshot(*taken)

    def add(self, pixels: Array, box: Iterable[float]) -> int:
        """Learn a target from a snapshot's pixels, and follow it from the next frame served."""
        pixels, video, jobs = np.asarray(pixels), self._video, self._jobs
        if (pixels.shape, pixels.dtype) != (video.shape, video.dtype):
            raise InputError(
                f"the camera's frames are {video.dtype} of shape {video.shape}, "
                f"not {pixels.dtype} of shape {pixels.shape}"
            )
        self._targets.check_room()
        with self._dropping_on_reset():
            slot, number = _free_slot(self._numbers), self._targets.add(pixels, box)
            # Its training came after the last job of any earlier target in this slot.
            jobs.discard(slot)
            self._numbers[slot] = number
            jobs.follow(self._numbers)
        return number

    def remove(self, number: int) -> None:
        """Stop following a target. Its results that have not been read are left out."""
        self._targets.remove(number)
        del self._numbers[next(slot for slot, n in self._numbers.items() if n == number)]
        self._jobs.follow(self._numbers)

    def read(self) -> Tracked:
        """The oldest frame's results that have not been read. It sleeps until there are some."""
        if not self._numbers:
            raise InputError("add a target before reading results")
        served, numbers = self._jobs.served, self._numbers
        while True:
            with self._dropping_on_reset():
                self._jobs.prepare()
                if not served and not self._jobs.gather(self._cycles):
                    raise self._silence()
            frame, results = served[0].frame if served else 0, {}
            while served and served[0].frame == frame:
                if (entry := served.popleft()).slot in numbers:
                    results[numbers[entry.slot]] = result_of(entry)
            if results:
                return Tracked(frame, dict(sorted(results.items())))

    def close(self) -> None:
        """Stop the video input and the core, and free their buffers."""
        self._numbers.clear()
        self._targets.close()
        self._close()

    def _silence(self) -> BandtrackError:
        seen, dropped, spoilt = self.counts
        return BandtrackError(
            f"no whole frame came in {self._timeout:g} s. So far {seen:,} have begun, {dropped:,} "
            f"were dropped, and {spoilt:,} were not {self._video.shape[0]} lines of "
            f"{self._video.beats} beats"
        )

    @contextmanager
    def _dropping_on_reset(self) -> Iterator[None]:
        resets = self._core.driver.resets
        try:
            yield
        except BaseException:
            self._core.abandon()
            if self._core.driver.resets != resets:
                self._numbers.clear()
                for number in list(self._targets.trackers):
                    self._targets.remove(number)
            raise


def _free_slot(used: Iterable[int]) -> int:
    return min(set(range(MAX_TARGETS)).difference(used))
