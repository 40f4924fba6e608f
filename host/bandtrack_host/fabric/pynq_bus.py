"""A real board, through the PYNQ library."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import Any

import filelock
import numpy as np

from bandtrack.errors import BandtrackError
from bandtrack_boards.board import CELL_NAME, Board
from bandtrack_boards.design import Design
from bandtrack_boards.manifest import check_manifest

LOCK_FILE = Path("/run/lock/bandtrack.lock")
# The dividers cannot always give the exact rate: the ZCU104's 100 MHz is 99.999.
_CLOCK_TOLERANCE = 0.001
# Added to each deadline for DDR that other masters keep busy.
_GRACE_SECONDS = 0.01
_ADDRESS_LIMIT = 1 << 32


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    # PYNQ raises many types, bare Exception among them.
    try:
        yield
    except BandtrackError:
        raise
    except Exception as error:
        raise BandtrackError(f"{failure}: {str(error) or type(error).__name__}") from error


class PynqBuffer:
    def __init__(self, memory: Any) -> None:
        self._memory = memory
        # A plain array, since PYNQ's subclass runs Python code for every slice. The memoryview
        # keeps PYNQ's buffer alive for as long as any slice is.
        self.array = np.asarray(memoryview(memory))
        self.address = int(memory.device_address)

    @property
    def freed(self) -> bool:
        return self._memory is None

    def flush(self) -> None:
        self._memory.flush()

    def free(self) -> None:
        # PYNQ frees it with its last view. `freebuffer` would unmap it under a camera's feet.
        self._memory, self.array = None, np.empty(0, np.uint8)


class PynqBus:
    """Checks `bitstream` against its manifest, sets the clock, and loads it."""

    def __init__(self, board: Board, bitstream: Path, design: Design) -> None:
        check_manifest(bitstream, board, design)
        with _explained("this board needs PYNQ: run as root, in the image's pynq-venv"):
            import pynq
        self._allocate = pynq.allocate
        self._buffers: list[PynqBuffer] = []
        self._clock_hz = board.clock_mhz * 1e6
        self.device = board.name
        # A second download would wipe the model of a tracker that is running, with no sign.
        self._lock = filelock.FileLock(LOCK_FILE, timeout=0, thread_local=False)
        try:
            self._lock.acquire()
        except filelock.Timeout as error:
            raise BandtrackError("another tracker is using the fabric: close it first") from error
        try:
            self._load(pynq, board, bitstream)
        except BaseException:
            self.close()
            raise

    def _load(self, pynq: Any, board: Board, bitstream: Path) -> None:
        with _explained(f"PYNQ could not load {bitstream}"):
            self._overlay = pynq.Overlay(str(bitstream.absolute()), download=False)
            cells = self._overlay.ip_dict
            if CELL_NAME not in cells:
                raise BandtrackError(f"{bitstream} has no cell named {CELL_NAME}")
            # PYNQ 3 would apply the design's dividers to whatever PLL the board booted with, and
            # so start the core at another rate than it was timed for.
            self._overlay.clock_dict = {}
            _set_clock(pynq.Clocks, board.source_mhz)
            self._overlay.download()
            self._mmio = pynq.MMIO(cells[CELL_NAME]["phys_addr"], cells[CELL_NAME]["addr_range"])

    def read(self, offset: int) -> int:
        return int(self._mmio.read(offset))

    def write(self, offset: int, word: int) -> None:
        self._mmio.write(offset, int(word))

    def wait(self, offset: int, mask: int, cycles: int) -> int:
        deadline = monotonic() + cycles / self._clock_hz + _GRACE_SECONDS
        while True:
            # The time is taken first, so a process that was suspended still looks once more.
            late = monotonic() > deadline
            word = self.read(offset)
            if word & mask or late:
                return word

    def allocate(self, size: int) -> PynqBuffer:
        with _explained(f"the board has no contiguous memory for {size:,} bytes"):
            buffer = PynqBuffer(self._allocate((size,), np.uint8))
        if buffer.address + size > _ADDRESS_LIMIT:
            buffer.free()
            raise BandtrackError("PYNQ gave a buffer above 4 GB, where the core cannot read")
        self._buffers = [*(other for other in self._buffers if not other.freed), buffer]
        return buffer

    def close(self) -> None:
        while self._buffers:
            self._buffers.pop().free()
        self._lock.release()


def _set_clock(clocks: Any, megahertz: int) -> None:
    clocks.fclk0_mhz = megahertz
    if abs(clocks.fclk0_mhz / megahertz - 1) > _CLOCK_TOLERANCE:
        raise BandtrackError(
            f"this image gives the fabric {clocks.fclk0_mhz:.1f} MHz; the core needs {megahertz}"
        )
