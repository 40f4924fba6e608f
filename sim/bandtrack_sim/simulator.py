"""A simulated board: the Verilated RTL and its memory, as a `Bus`."""

from __future__ import annotations

import ctypes
import weakref
from ctypes import c_int64, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bandtrack.arrays import Array
from bandtrack.errors import BandtrackError
from bandtrack_firmware.registers import INTERRUPT_OFFSET
from bandtrack_sim.video import VIDEO_BEAT

_PAGE = 4096
# Where a PYNQ-Z2 keeps its contiguous memory.
_MEMORY_START = 0x1800_0000
# What memory holds until it is flushed. It is not zero, so that a dark frame cannot pass for it.
_STALE = 0xA5
# Python sees Ctrl-C only between calls, so a long wait is cut into calls of this many cycles.
_SLICE = 20_000
_SIGNATURES = {
    "sim_open": (c_void_p, c_void_p, c_uint32),
    "sim_close": (None, c_void_p),
    "sim_reset": (None, c_void_p),
    "sim_read": (c_int64, c_void_p, c_uint32),
    "sim_write": (c_int64, c_void_p, c_uint32, c_uint32),
    "sim_poll": (c_int64, c_void_p, c_uint32, c_uint32, c_uint64),
    "sim_sleep": (c_int64, c_void_p, c_uint64),
    "sim_run": (None, c_void_p, c_uint64),
    "sim_film": (None, c_void_p, c_void_p, c_uint64),
    "sim_tapped_size": (c_uint64, c_void_p),
    "sim_take_tapped": (None, c_void_p, c_void_p),
    "sim_map": (None, c_void_p, c_uint64, c_void_p, c_uint64),
    "sim_unmap": (None, c_void_p, c_uint64),
}


@dataclass(frozen=True)
class Memory:
    """How the memory behaves.

    A burst's first beat comes `latency` cycles after its address, drawn from that range, and a
    write's answer as long after its last. Each port takes `outstanding` reads and as many writes
    at once, as a Zynq's HP port does, and the ports do not slow each other. Each channel stalls in
    `stall_percent` of the cycles. `size` is PYNQ's default contiguous memory.
    """

    latency: tuple[int, int] = (60, 60)
    stall_percent: int = 0
    seed: int = 0
    size: int = 128 << 20
    outstanding: int = 8

    def __post_init__(self) -> None:
        if not 1 <= self.latency[0] <= self.latency[1] or not 0 <= self.stall_percent < 100:
            raise ValueError(f"{self} needs a rising latency from 1, and under 100% of stalls")
        if self.outstanding < 1:
            raise ValueError(f"{self} must take at least one read at a time")


class State(ctypes.Structure):
    """Counters to read and faults to set, shared with harness.cpp.

    `accesses` counts a wait as one. `stray_beats` were read or written outside every buffer. The
    next `failing_beats` get a bus error. While `hung` is set, the memory moves no data.
    `video_stalls` are those of the `video_beats` that found `tready` low.
    """

    _fields_ = (
        ("cycles", c_uint64),
        ("accesses", c_uint64),
        ("beats", c_uint64),
        ("written_beats", c_uint64),
        ("stray_beats", c_uint64),
        ("first_stray_address", c_uint64),
        ("failing_beats", c_uint64),
        ("video_beats", c_uint64),
        ("video_stalls", c_uint64),
        ("least_latency", c_uint32),
        ("most_latency", c_uint32),
        ("outstanding", c_uint32),
        ("stall_percent", c_uint32),
        ("hung", c_uint32),
    )


class SimulatedBuffer:
    """`array` stands for the processor's cache, which only `flush` and `invalidate` keep true."""

    def __init__(self, bus: SimulatedBus, address: int, size: int) -> None:
        self.address = address
        self.array = np.zeros(size, np.uint8)
        self.memory = np.full(size, _STALE, np.uint8)
        self._bus = bus

    def flush(self, start: int = 0, stop: int | None = None) -> None:
        self.memory[start:stop] = self.array[start:stop]

    def invalidate(self, start: int = 0, stop: int | None = None) -> None:
        self.array[start:stop] = self.memory[start:stop]

    def free(self) -> None:
        self._bus.release(self)


class SimulatedBus:
    """The RTL in `library`, which `simulator_library` builds. Its clock runs only during calls."""

    device = "simulation"

    def __init__(self, library: Path, memory: Memory | None = None) -> None:
        memory = memory or Memory()
        self.state = State(
            least_latency=memory.latency[0],
            most_latency=memory.latency[1],
            outstanding=memory.outstanding,
            stall_percent=memory.stall_percent,
        )
        self.buffers: dict[int, SimulatedBuffer] = {}
        self._memory_end = _MEMORY_START + memory.size
        try:
            self._library = ctypes.CDLL(str(library))
        except OSError as error:
            raise BandtrackError(f"the simulator does not load ({error}): delete it") from error
        for name, (result, *arguments) in _SIGNATURES.items():
            function = getattr(self._library, name)
            function.restype, function.argtypes = result, arguments
        self._handle = self._library.sim_open(ctypes.byref(self.state), memory.seed)
        self._destroy = weakref.finalize(self, self._library.sim_close, self._handle)

    def read(self, offset: int) -> int:
        self.state.accesses += 1
        return self._access("sim_read", offset)

    def write(self, offset: int, word: int) -> None:
        self.state.accesses += 1
        self._access("sim_write", offset, word)

    def wait(self, offset: int, mask: int, cycles: int) -> int:
        self.state.accesses += 1
        deadline = self.state.cycles + cycles
        while True:
            left = deadline - self.state.cycles
            if offset == INTERRUPT_OFFSET:
                # The line falls a few clocks after its cause, so it may wake us for nothing.
                self.sleep(left)
                word = self._access("sim_read", offset)
            else:
                word = self._access("sim_poll", offset, mask, min(_SLICE, left))
            if word & mask or self.state.cycles >= deadline:
                return word

    def sleep(self, cycles: int) -> bool:
        """Let the clock run until the interrupt is high, and say whether it is."""
        deadline = self.state.cycles + cycles
        while (left := deadline - self.state.cycles) > 0:
            if self._library.sim_sleep(self._open_handle(), min(_SLICE, left)):
                return True
        return False

    def run(self, cycles: int) -> None:
        """Let the clock run, as a board's does while the processor is busy."""
        self._library.sim_run(self._open_handle(), cycles)

    def film(self, beats: Array) -> None:
        """Queue `video.video_beats` for the video input. They are sent as the clock runs."""
        beats = np.ascontiguousarray(beats, VIDEO_BEAT)
        self._library.sim_film(self._open_handle(), beats.ctypes.data, beats.size)

    def reset(self) -> None:
        """Pull the reset line of the core and the bus, as loading a bitstream does."""
        self._library.sim_reset(self._open_handle())

    def take_tapped(self) -> Array:
        """The bytes that a build with taps has logged since the last call."""
        log = np.empty(self._library.sim_tapped_size(self._open_handle()), np.uint8)
        self._library.sim_take_tapped(self._handle, log.ctypes.data)
        return log

    def allocate(self, size: int) -> SimulatedBuffer:
        # A page is left empty after each buffer, so that an overrun is seen.
        address = _MEMORY_START
        for start, other in sorted(self.buffers.items()):
            if address + size + _PAGE <= start:
                break
            address = -(-(start + other.array.size) // _PAGE) * _PAGE + _PAGE
        if address + size > self._memory_end:
            raise BandtrackError(f"the simulated board has no room for a buffer of {size:,} bytes")
        buffer = SimulatedBuffer(self, address, size)
        handle = self._open_handle()
        self.buffers[address] = buffer
        self._library.sim_map(handle, address, buffer.memory.ctypes.data, size)
        return buffer

    def release(self, buffer: SimulatedBuffer) -> None:
        if self.buffers.get(buffer.address) is buffer:
            self._library.sim_unmap(self._handle, buffer.address)
            del self.buffers[buffer.address]

    def close(self) -> None:
        self.buffers.clear()
        self._destroy()

    def _open_handle(self) -> int:
        if not self._destroy.alive:
            raise BandtrackError("the simulator is closed")
        return int(self._handle)

    def _access(self, function: str, offset: int, *arguments: int) -> int:
        word: int = getattr(self._library, function)(self._open_handle(), offset, *arguments)
        if word < 0:
            raise BandtrackError(f"the core did not answer at register offset {offset:#x}")
        return word
