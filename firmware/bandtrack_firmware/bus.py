"""All that the driver needs of a board, real or simulated."""

from __future__ import annotations

from typing import Protocol

from bandtrack.arrays import Array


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


class Bus(Protocol):
    @property
    def device(self) -> str:
        """What is running the core, for the user to read."""

    def read(self, offset: int) -> int: ...

    def write(self, offset: int, word: int) -> None: ...

    def wait(self, offset: int, mask: int, cycles: int) -> int:
        """Poll until a bit of `mask` is set or `cycles` clocks pass; return the last word read."""

    def allocate(self, size: int) -> Buffer:
        """`size` bytes, or a `BandtrackError` if there is no room."""

    def close(self) -> None:
        """Free the buffers that are left. Stop the core first."""
