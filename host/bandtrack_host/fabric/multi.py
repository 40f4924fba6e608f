"""Several targets on one core, which takes each in turn through a frame."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from bandtrack.arrays import Array
from bandtrack.errors import BandtrackError
from bandtrack.multi import MultiTracker
from bandtrack.tracker import Result
from bandtrack.trackers.fast.tracker import FastTracker
from bandtrack_boards import DEFAULT_BOARD, Board
from bandtrack_firmware.bus import Bus
from bandtrack_firmware.workspace import MAX_TARGETS
from bandtrack_host.fabric.alone import FabricLoop
from bandtrack_host.fabric.meter import Metered
from bandtrack_host.fabric.open_core import OpenCore


class _Target(FastTracker):
    loop: FabricLoop


class FpgaMultiTracker(MultiTracker, Metered):
    """Takes the arguments of `FpgaTracker`, and has its figures, for all targets together.

    After a fault or Ctrl-C the core is reset, and every target is dropped.
    """

    def __init__(
        self,
        board: Board | str = DEFAULT_BOARD,
        *,
        bitstream: str | Path | None = None,
        bus: Bus | None = None,
        **options: Any,
    ) -> None:
        self._core = core = OpenCore(board, bitstream, bus, MAX_TARGETS)
        self.board, self.device = core.board, core.bus.device
        self.driver, self.meter = core.driver, core.meter
        self._options, self._targets = options, dict[int, _Target]()
        with ExitStack() as failing:
            failing.callback(core.close)
            if core.shared is None:
                raise BandtrackError("several targets need a bus whose buffers have `invalidate`")
            self._shared = core.shared
            super().__init__(self._new_target, cores=1)
            failing.pop_all()

    def frame_buffer(self, shape: tuple[int, ...], dtype: DTypeLike = np.uint16) -> Array:
        """An array for a camera to fill. Given as a frame, it is read where it lies."""
        return self.driver.frame_buffer(shape, dtype)

    def add(self, frame: Array, box: Iterable[float]) -> int:
        with self._dropping_on_reset():
            number = super().add(frame, box)
        target = self.trackers[number]
        assert isinstance(target, _Target)
        self._targets[number] = target
        return number

    def remove(self, number: int) -> None:
        super().remove(number)
        del self._targets[number]

    def update(self, frame: Array) -> dict[int, Result]:
        self._check(frame)
        targets = self._targets
        settled = all(target.bands_settled for target in targets.values())
        with self.meter.updating(), self._dropping_on_reset(always=True):
            with self._shared.gathering():
                for target in targets.values():
                    target.submit(frame)
            results = {number: target.collect() for number, target in targets.items()}
        if results:
            saturated = any(results[n].found and one.loop.saturated for n, one in targets.items())
            self.meter.end_update(settled, saturated)
        return results

    def close(self) -> None:
        """Stop the core and free its buffers."""
        super().close()
        self._targets.clear()
        self._core.close()

    def _new_target(self) -> _Target:
        slot = min(set(range(MAX_TARGETS)) - {one.loop.slot for one in self._targets.values()})
        return _Target(FabricLoop(self._shared, slot), measure=self._core.measure, **self._options)

    @contextmanager
    def _dropping_on_reset(self, always: bool = False) -> Iterator[None]:
        """`always` is for a frame, which would leave some targets a step ahead of the others."""
        resets = self.driver.resets
        try:
            yield
        except BaseException:
            self._core.abandon()
            if always or self.driver.resets != resets:
                for number in list(self._targets):
                    self.remove(number)
            raise
