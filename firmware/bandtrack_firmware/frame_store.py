"""Puts a crop where the core can read it."""

from __future__ import annotations

import math
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from bandtrack.arrays import Array
from bandtrack.errors import InputError
from bandtrack.fixed.config import CoreConfig
from bandtrack.pipeline.geometry import max_crop
from bandtrack_firmware.bus import Buffer, Bus, Fenced, SharedMemory, pointer, whole_beats

SAMPLE_TYPES = (np.dtype(np.uint8), np.dtype(np.uint16))


class Placement(NamedTuple):
    """A crop as the core sees it. `strides` are those of a row, a line and a column."""

    base: int
    limit: int
    address: int
    strides: tuple[int, ...]


class _Held(NamedTuple):
    buffer: Buffer
    pointer: int  # where this process sees it
    size: int


class FrameStore:
    """The frame buffers that a camera may write to, and one more for copies."""

    def __init__(self, bus: Bus, config: CoreConfig) -> None:
        self._bus = bus
        self._side = max_crop(config.grid)
        self._frames: list[_Held] = []
        self._copy = self._allocate(self._side * config.max_bands * whole_beats(2 * self._side))

    def frame_buffer(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        kind = np.dtype(dtype)
        if kind not in SAMPLE_TYPES or len(shape) not in (2, 3) or min(shape) < 1:
            raise InputError(
                f"a frame buffer is H x W or H x W x bands of uint8 or uint16, "
                f"not {kind} of shape {tuple(shape)}"
            )
        size = math.prod(shape) * kind.itemsize
        self._frames.append(self._allocate(whole_beats(size)))
        return self._frames[-1].buffer.array[:size].view(kind).reshape(shape)

    def place(self, tiles: Array) -> Placement:
        """Make `tiles` visible to the core: where they are if possible, or else as a copy."""
        rows, lines, columns, samples = tiles.shape
        if tiles.dtype not in SAMPLE_TYPES:
            raise InputError(f"the core reads uint8 and uint16 samples, not {tiles.dtype}")
        size = tiles.itemsize
        adjacent = samples == 1 or tiles.strides[3] == size
        if adjacent and tiles.flags.aligned and (fenced := self._expose(tiles)):
            row, line, column = tiles.strides[:3]
            return Placement(*fenced, (row, line * (lines > 1), column))

        # Every window has the same pitch, which saves writing the strides again.
        pitch = whole_beats(max(columns, self._side) * samples * size)
        if rows * lines * pitch > self._copy.size:
            # Only the statistics of a large frame need this. The old buffer is kept until then.
            outgrown, self._copy = self._copy, self._allocate(rows * lines * pitch)
            outgrown.buffer.free()
        strides = (lines * pitch, pitch, samples * size)
        copy = np.ndarray(tiles.shape, tiles.dtype, self._copy.buffer.array, 0, (*strides, size))
        if adjacent and samples > 1 and tiles.strides[2] != samples * size:
            np.copyto(_lines(copy), _lines(tiles))
        else:
            np.copyto(copy, tiles)
        fenced = self._expose(copy)
        assert fenced is not None
        return Placement(*fenced, strides)

    def free(self) -> None:
        for held in (self._copy, *self._frames):
            held.buffer.free()
        self._frames.clear()

    def _expose(self, view: Array) -> Fenced | None:
        """Flush `view`, if it lies where the core can read."""
        if isinstance(self._bus, SharedMemory) and (fenced := self._bus.share(view)):
            return fenced
        first = pointer(view)
        for buffer, start, size in (self._copy, *self._frames):
            if 0 <= first - start < size:
                buffer.flush()
                return Fenced(buffer.address, buffer.address + size, buffer.address + first - start)
        return None

    def _allocate(self, size: int) -> _Held:
        buffer = self._bus.allocate(size)
        return _Held(buffer, pointer(buffer.array), size)


def _lines(tiles: Array) -> Array:
    """Each line of a tile as one element, which copies ten times as fast when columns are skipped.

    Before NumPy 1.23, `view` refuses this of a strided array.
    """
    interface = {
        "version": 3,
        "data": tiles.__array_interface__["data"],
        "typestr": f"|V{tiles.shape[3] * tiles.itemsize}",
        "shape": tiles.shape[:3],
        "strides": tiles.strides[:3],
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=tiles))
