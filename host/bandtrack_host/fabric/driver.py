"""The `fast` tracker on the fabric: on this board, or else on the RTL in simulation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from bandtrack import output
from bandtrack.arrays import Array
from bandtrack.bands.selection import Bands
from bandtrack.errors import InputError
from bandtrack.frame import Frame
from bandtrack.sensor import Sensor
from bandtrack.tracker import Result
from bandtrack.trackers.fast.settings import Settings
from bandtrack.trackers.fast.tracker import FastTracker
from bandtrack_boards import DEFAULT_BOARD, Board
from bandtrack_firmware.bus import Bus
from bandtrack_firmware.saved_track import saved_track
from bandtrack_host.fabric.alone import FabricLoop
from bandtrack_host.fabric.meter import Metered
from bandtrack_host.fabric.open_core import OpenCore
from bandtrack_host.fabric.stepped import SteppedLoop

if TYPE_CHECKING:
    from bandtrack.guide import GuideSource


class FpgaTracker(FastTracker, Metered):
    """Gives the boxes of the fixed backend, bit for bit. `device` says what runs the core.

    Close it, or use it in a `with` block. A `bus` of the caller's is used in place of the board's
    own, and is left open. After a fault or Ctrl-C the core is reset, and `init` starts a new track.
    """

    loop: FabricLoop | SteppedLoop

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
        self._core = core = OpenCore(board, bitstream, bus, targets=1)
        self.board, self.device = core.board, core.bus.device
        self.driver, self.meter = core.driver, core.meter
        with ExitStack() as failing:
            failing.callback(core.close)
            super().__init__(
                SteppedLoop(core.driver, core.meter),
                settings,
                sensor=sensor,
                bands=bands,
                select_frames=select_frames,
                measure=core.measure,
                guide=guide,
                **changes,
            )
            failing.pop_all()

    def __enter__(self) -> FpgaTracker:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the core and free its buffers."""
        self._core.close()

    def frame_buffer(self, shape: tuple[int, ...], dtype: DTypeLike = np.uint16) -> Array:
        """An array for a camera to fill. Given as a frame, it is read where it lies."""
        return self.driver.frame_buffer(shape, dtype)

    def init(self, frame: Array, box: Iterable[float]) -> None:
        """The core will run alone, unless it cannot hold a whole frame like this one."""
        core, self._shape = self._core, None
        core.abandon()
        self.meter.clear()
        if core.shared and core.driver.has_room(Frame.of(frame, self._sensor).stored):
            self.loop = FabricLoop(core.shared, slot=0)
        else:
            self.loop = SteppedLoop(core.driver, core.meter)
        with self._stopping_on_failure():
            super().init(frame, box)
        self._first_frame = np.shape(frame), np.asarray(frame).dtype

    def save_track(self, path: str | Path) -> None:
        """Write all that the core needs to go on with this track, for a program in C."""
        shared, loop = self._core.shared, self.loop
        if self._shape is None or self._submitted is not None:
            raise InputError("a track is saved after init, and between frames")
        if shared is None or not isinstance(loop, FabricLoop):
            raise InputError("this track cannot be saved, since the core does not run it alone")
        shape, self._shape = self._shape, None  # as in `collect`
        with self._stopping_on_failure():
            slot = shared.jobs.save(loop.slot)
        self._shape = shape
        with output.atomic(Path(path).expanduser()) as draft:
            draft.write_bytes(saved_track(slot, self.board.core, *self._first_frame, self._sensor))

    def update(self, frame: Array) -> Result:
        self.submit(frame)
        return self.collect()

    def submit(self, frame: Array) -> None:
        """Start `update(frame)` and return at once. Leave `frame` as it is until `collect`."""
        with self.meter.updating(), self._stopping_on_failure():
            super().submit(frame)

    def collect(self) -> Result:
        """Wait for the frame that was submitted."""
        settled = self.bands_settled
        with self.meter.updating(), self._stopping_on_failure():
            result = super().collect()
        # Only a frame's last step places the box and is learnt. Others look at unrelated places.
        self.meter.end_update(settled, saturated=result.found and self.loop.saturated)
        return result

    @contextmanager
    def _stopping_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            if self._shape is None:  # the failure has ended the track
                self._core.abandon()
            raise
