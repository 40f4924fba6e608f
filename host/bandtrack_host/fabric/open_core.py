"""An open core, with all that the trackers on it share."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path

from bandtrack.bands.sums import Statistics
from bandtrack.box import Box
from bandtrack.errors import InputError
from bandtrack.fixed import statistics
from bandtrack.frame import Frame
from bandtrack_boards import Board, load_board
from bandtrack_firmware.bus import Buffer, Bus, TwoWayBuffer
from bandtrack_firmware.jobs import JobDriver, workspace_size
from bandtrack_firmware.sequence import CoreDriver
from bandtrack_host.fabric.alone import SharedCore
from bandtrack_host.fabric.device import open_bus
from bandtrack_host.fabric.guard import guarded
from bandtrack_host.fabric.meter import Meter
from bandtrack_host.fabric.pynq_bus import PynqBus


class OpenCore:
    """`shared` runs up to `targets` alone. It is None if the core cannot write the bus's buffers.

    A `bus` of the caller's is left open.
    """

    def __init__(
        self, board: Board | str, bitstream: str | Path | None, bus: Bus | None, targets: int
    ) -> None:
        if bus is not None and bitstream is not None:
            raise InputError("give a bitstream or a bus, not both")
        self.board = load_board(board) if isinstance(board, str) else board
        with ExitStack() as opened:
            if bus is None:
                bus = open_bus(self.board, bitstream)
                opened.callback(bus.close)
            self._buffers = opened.enter_context(ExitStack())  # freed once the core has stopped
            self.bus, self.driver = bus, CoreDriver(bus, self.board.core)
            opened.callback(self.driver.close)
            self.meter = Meter(self.driver)
            self.workspace = workspace = self.allocate(workspace_size(self.driver, targets))
            self.shared = None
            if isinstance(workspace, TwoWayBuffer):
                self.shared = SharedCore(JobDriver(self.driver, workspace), self.meter)
            self.close = opened.pop_all().close

    def allocate(self, size: int) -> Buffer:
        """A buffer that lasts until `close`."""
        buffer = self.bus.allocate(size)
        self._buffers.callback(buffer.free)
        return buffer

    def guard(self) -> None:
        """On a board, have the core reset if this process is killed. Allocate its buffers first."""
        if isinstance(self.bus, PynqBus):
            self._buffers.enter_context(guarded(lambda: self.driver.reset(even_if_idle=True)))

    def measure(self, frame: Frame, box: Box) -> Statistics:
        """The band statistics, unless the frame has more bands than the core could track."""
        _, lines, _, samples = frame.stored.shape
        self.driver.config.check_bands(lines * samples)
        return statistics.measure(frame, box, sums=self.driver.band_sums)

    def abandon(self) -> None:
        """Reset the core, if it is at work."""
        if self.shared is not None:
            self.shared.abandon()
        self.driver.reset()
