"""All that the driver needs of a board, real or simulated."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol, runtime_checkable

from bandtrack.arrays import Array

# The core reads whole beats, so buffers and copied lines are a multiple of the widest.
_BEAT_BYTES = 16


class Buffer(Protocol):
    """Contiguous memory that the core can read."""

    @property
    def array(self) -> Array:
        """Its bytes, as a flat `uint8` array."""

    @property
    def address(self) -> int:
        """Where the core sees it: below 4 GB, and aligned to a page."""

    def flush(self) -> None:
        """Make what was written to `array` visible to the core."""

    def free(self) -> None:
        """Give the memory back. A second call does nothing."""


@runtime_checkable
class TwoWayBuffer(Buffer, Protocol):
    """Memory that the core can write too, without which it cannot run alone."""

    def flush(self, start: int = 0, stop: int | None = None) -> None:
        """Make those bytes of `array` visible to the core."""

    def invalidate(self, start: int = 0, stop: int | None = None) -> None:
        """Make what the core wrote to those bytes visible in `array`."""


class Bus(Protocol):
    @property
    def device(self) -> str:
        """What is running the core, for the user to read."""

    def read(self, offset: int) -> int: ...

    def write(self, offset: int, word: int) -> None: ...

    def wait(self, offset: int, mask: int, cycles: int) -> int:
        """Wait until a bit of `mask` is set or `cycles` clocks pass; return the last word read."""

    def allocate(self, size: int) -> Buffer:
        """`size` bytes, or a `BandtrackError` if there is no room."""

    def close(self) -> None:
        """Free the buffers that are left. Stop the core first."""


class Fenced(NamedTuple):
    """Where the core sees an array's first element, and the bounds of the buffer around it."""

    base: int
    limit: int
    address: int


class SharedMemory(ABC):
    """What a `Bus` is too, if it can flush part of a buffer and knows those that others made."""

    @abstractmethod
    def share(self, view: Array) -> Fenced | None:
        """Make `view` visible to the core where it lies. None if the core cannot reach it."""


def pointer(array: Array) -> int:
    """Where this process sees the first element."""
    return int(array.__array_interface__["data"][0])


def whole_beats(size: int) -> int:
    return -(-size // _BEAT_BYTES) * _BEAT_BYTES
