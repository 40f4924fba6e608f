"""A real board, through the PYNQ library."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from time import monotonic, sleep
from typing import Any

import filelock
import numpy as np

from bandtrack.arrays import Array
from bandtrack.errors import BandtrackError
from bandtrack_boards.board import CELL_NAME, Board
from bandtrack_boards.design import Design
from bandtrack_boards.manifest import check_manifest
from bandtrack_firmware.bus import Fenced, SharedMemory, pointer, whole_beats
from bandtrack_firmware.register_map import ADDRESS_BITS
from bandtrack_firmware.registers import INTERRUPT_OFFSET
from bandtrack_host.fabric.pynq_interrupt import PynqInterrupt
from bandtrack_host.fabric.pynq_memory import PynqBuffer, allocation_of, sync_part

LOCK_FILE = Path("/run/lock/bandtrack.lock")
# The dividers cannot always give the exact rate: the ZCU104's 100 MHz is 99.999.
_CLOCK_TOLERANCE = 0.001
# Added to each deadline for DDR that other masters keep busy.
_GRACE_SECONDS = 0.01
# A wait without the interrupt looks this often, but spins at first if a step may be about to end.
_POLL_SECONDS, _SPIN_SECONDS = 0.0001, 0.002
# PYNQ turns off all of a controller's lines when it first uses it, so no sleep is longer than this.
_SLEEP_SECONDS = 0.1
_ADDRESS_LIMIT = 1 << 32
# Past this, or past the registers, a 32-bit address is not in the processor's DDR.
_LOW_DDR_END = 1 << 31
# The name in the core's VLNV, as a packaged IP and as a module reference.
_CORE_TYPE = ":bandtrack:"


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    # PYNQ raises many types, bare Exception among them.
    try:
        yield
    except BandtrackError:
        raise
    except Exception as error:
        raise BandtrackError(f"{failure}: {str(error) or type(error).__name__}") from error


class PynqBus(SharedMemory):
    """A core in the fabric, and the board's memory. `load` or `attach` opens it."""

    _overlay: Any
    _mmio: Any

    def __init__(self, board: Board) -> None:
        with _explained("this board needs PYNQ: run as root, in the image's pynq-venv"):
            import pynq
        self._pynq = pynq
        self._buffers: list[PynqBuffer] = []
        self._interrupt: PynqInterrupt | None = None
        self._clock_hz = board.clock_mhz * 1e6
        self._ddr_end = min(board.control_address, _LOW_DDR_END)
        self.device = board.name
        # A second download would wipe the model of a tracker that is running, with no sign.
        self._lock = filelock.FileLock(LOCK_FILE, timeout=0, thread_local=False)
        try:
            self._lock.acquire()
        except filelock.Timeout as error:
            raise BandtrackError("another tracker is using the fabric: close it first") from error

    @classmethod
    def load(cls, board: Board, bitstream: Path, design: Design) -> PynqBus:
        """Check `bitstream` against its manifest, set the clock, and load it."""
        check_manifest(bitstream, board, design)
        with ExitStack() as opened, _explained(f"PYNQ could not load {bitstream}"):
            bus = opened.enter_context(cls(board))
            overlay = bus._pynq.Overlay(str(bitstream.absolute()), download=False)
            if CELL_NAME not in overlay.ip_dict:
                raise BandtrackError(f"{bitstream} has no cell named {CELL_NAME}")
            # PYNQ 3 would apply the design's dividers to whatever PLL the board booted with, and
            # so start the core at another rate than it was timed for.
            overlay.clock_dict = {}
            _set_clock(bus._pynq.Clocks, board.source_mhz)
            overlay.download()
            bus._map(overlay, CELL_NAME)
            opened.pop_all()
        return bus

    @classmethod
    def attach(cls, board: Board, overlay: Any, cell: str | None) -> PynqBus:
        """Use a core in an overlay that is loaded already. Its clocks are left alone."""
        with ExitStack() as opened, _explained("PYNQ could not open the core in this overlay"):
            cell = _find_core(overlay.ip_dict, cell)
            # A register access to a design that is not in the fabric hangs the processor. PYNQ
            # takes an overlay that was never downloaded, and so has no timestamp, for a loaded one.
            if not (overlay.timestamp and overlay.is_loaded()):
                raise BandtrackError("this overlay may not be in the fabric: download it first")
            bus = opened.enter_context(cls(board))
            bus._map(overlay, cell)
            opened.pop_all()
        return bus

    def __enter__(self) -> PynqBus:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _map(self, overlay: Any, cell: str) -> None:
        entry = overlay.ip_dict[cell]
        if entry["addr_range"] < 1 << ADDRESS_BITS:
            raise BandtrackError(
                f"{cell} has {entry['addr_range']:,} bytes of addresses, and needs "
                f"{1 << ADDRESS_BITS:,}: widen its range in Vivado's address editor"
            )
        self._overlay = overlay
        self._mmio = self._pynq.MMIO(entry["phys_addr"], entry["addr_range"])
        self._interrupt = PynqInterrupt.find(overlay, cell)

    @property
    def has_interrupt(self) -> bool:
        """Whether a wait for results sleeps until the interrupt. If not, it polls."""
        return self._interrupt is not None

    def read(self, offset: int) -> int:
        return int(self._mmio.read(offset))

    def write(self, offset: int, word: int) -> None:
        self._mmio.write(offset, int(word))

    def wait(self, offset: int, mask: int, cycles: int) -> int:
        began, allowed = monotonic(), cycles and cycles / self._clock_hz + _GRACE_SECONDS
        interrupt, waited = self._interrupt if offset == INTERRUPT_OFFSET else None, 0.0
        while True:
            # A line that is high already ends the sleep at once, so one read is enough.
            if interrupt and allowed:
                interrupt.sleep(min(allowed - waited, _SLEEP_SECONDS))
            # The time is taken first, so a process that was suspended still looks once more.
            waited = monotonic() - began
            word = self.read(offset)
            if word & mask or waited >= allowed:
                return word
            if not interrupt and (offset == INTERRUPT_OFFSET or waited > _SPIN_SECONDS):
                sleep(_POLL_SECONDS)

    def allocate(self, size: int) -> PynqBuffer:
        with _explained(f"the board has no contiguous memory for {size:,} bytes"):
            buffer = PynqBuffer(self._pynq.allocate((size,), np.uint8, cacheable=True))
        if buffer.address + size > _ADDRESS_LIMIT:
            buffer.free()
            raise BandtrackError("PYNQ gave a buffer above 4 GB, where the core cannot read")
        self._buffers = [*(other for other in self._buffers if not other.freed), buffer]
        return buffer

    def share(self, view: Array) -> Fenced | None:
        memory = allocation_of(view, self._pynq.buffer.PynqBuffer)
        if memory is None or memory.device is not self._overlay.device:
            return None
        # A buffer is whole pages, so the rest of its last beat is its own too.
        base = int(memory.device_address)
        limit = base + whole_beats(memory.nbytes)
        if limit > self._ddr_end:
            return None
        first = pointer(view) - pointer(memory)
        reaches = [(count - 1) * step for count, step in zip(view.shape, view.strides, strict=True)]
        start = first + sum(reach for reach in reaches if reach < 0)
        stop = first + sum(reach for reach in reaches if reach > 0) + view.itemsize
        with _explained("PYNQ could not flush the frame"):
            sync_part(memory, max(start, 0), min(stop, memory.nbytes), to_core=True)
        return Fenced(base, limit, base + first)

    def close(self) -> None:
        while self._buffers:
            self._buffers.pop().free()
        interrupt, self._interrupt = self._interrupt, None
        if interrupt:
            interrupt.close()
        self._lock.release()


def _find_core(cells: Mapping[str, Any], wanted: str | None) -> str:
    cores = [name for name, entry in cells.items() if _CORE_TYPE in entry["type"]]
    if not cores:
        raise BandtrackError("this overlay has no bandtrack core")
    if wanted is None and len(cores) == 1:
        return cores[0]
    if wanted is None or wanted not in cores:
        raise BandtrackError(f"give the cell of one of this overlay's cores: {', '.join(cores)}")
    return wanted


def _set_clock(clocks: Any, megahertz: int) -> None:
    clocks.fclk0_mhz = megahertz
    if abs(clocks.fclk0_mhz / megahertz - 1) > _CLOCK_TOLERANCE:
        raise BandtrackError(
            f"this image gives the fabric {clocks.fclk0_mhz:.1f} MHz; the core needs {megahertz}"
        )
