"""Puts a crop, or the parts of a frame that a job may read, where the core can read it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from bandtrack.arrays import Array
from bandtrack.errors import BandtrackError, InputError
from bandtrack.fixed.config import CoreConfig
from bandtrack.frame import is_adjacent, whole_lines
from bandtrack.pipeline.geometry import max_crop
from bandtrack_firmware.bus import Buffer, Bus, Fenced, SharedMemory, pointer, whole_beats

SAMPLE_TYPES = (np.dtype(np.uint8), np.dtype(np.uint16))
LARGEST_COPY = 32 << 20  # bytes: a quarter of a PYNQ-Z2's contiguous memory


class Placement(NamedTuple):
    """Tiles as the core sees them. `strides` are those of a row, a line and a column."""

    base: int
    limit: int
    address: int
    strides: tuple[int, ...]
    tile: tuple[int, int, int]  # lines, samples, and whether those are wide

    @classmethod
    def none(cls) -> Placement:
        return cls(0, 0, 0, (0, 0, 0), (0, 0, 0))

    @classmethod
    def of(cls, part: Part, fenced: Fenced) -> Placement:
        """The frame that `part`, which lies there, is a view of."""
        tiles = part.tiles
        row, line, column = tiles.strides[:3]
        origin = fenced.address - part.row * row - part.column * column
        strides = row, line * (tiles.shape[1] > 1), column
        return cls(fenced.base, fenced.limit, origin, strides, _tile(tiles))

    def words(self) -> tuple[int, ...]:
        return self.base, self.limit, self.address, *self.strides, *self.tile


class Part(NamedTuple):
    """Some `tiles`, and the row and column of the frame at which they begin."""

    row: int
    column: int
    tiles: Array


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
        kind = sample_type(shape, dtype, "a frame buffer")
        size = math.prod(shape) * kind.itemsize
        self._frames.append(self._allocate(whole_beats(size)))
        return self._frames[-1].buffer.array[:size].view(kind).reshape(shape)

    def place(self, tiles: Array) -> Placement:
        """Make `tiles` visible to the core: where they are if possible, or else as a copy."""
        return self.in_place(Part(0, 0, tiles)) or self.copy(tiles.shape, [Part(0, 0, tiles)])

    def in_place(self, part: Part) -> Placement | None:
        """The frame that `part` is a view of, with that much flushed, if the core can reach it."""
        tiles = part.tiles
        readable = tiles.dtype in SAMPLE_TYPES and is_adjacent(tiles) and tiles.flags.aligned
        if not (fenced := readable and self._expose(tiles)):
            return None
        return Placement.of(part, fenced)

    def copy(self, shape: tuple[int, ...], parts: Sequence[Part]) -> Placement:
        """A frame of tiles of this shape, of which only `parts` are filled in."""
        kind, samples = parts[0].tiles.dtype, shape[3]
        if kind not in SAMPLE_TYPES:
            raise InputError(f"the core reads uint8 and uint16 samples, not {kind}")
        frame = self._room(shape, kind)
        for row, column, tiles in parts:
            copy = frame[row : row + tiles.shape[0], :, column : column + tiles.shape[2]]
            if is_adjacent(tiles) and samples > 1 and tiles.strides[2] != frame.strides[2]:
                np.copyto(whole_lines(copy), whole_lines(tiles))
            else:
                np.copyto(copy, tiles)
            placement = self.in_place(Part(row, column, copy))
        assert placement is not None
        return placement

    def has_room(self, tiles: Array) -> bool:
        """Whether `tiles` can be read in place, or a buffer can be had for a copy."""
        if self.in_place(Part(0, 0, tiles[:1, :, :1])):
            return True
        kind = tiles.dtype if tiles.dtype in SAMPLE_TYPES else SAMPLE_TYPES[-1]
        if tiles.size * kind.itemsize > LARGEST_COPY:
            return False
        try:
            self._room(tiles.shape, kind)
        except BandtrackError:
            return False
        return True

    def free(self) -> None:
        for held in (self._copy, *self._frames):
            held.buffer.free()
        self._frames.clear()

    def _room(self, shape: tuple[int, ...], kind: np.dtype[Any]) -> Array:
        """Tiles of this shape in the buffer for copies."""
        rows, lines, columns, samples = shape
        # Every window has the same pitch, which saves writing the strides again.
        pitch = whole_beats(max(columns, self._side) * samples * kind.itemsize)
        if rows * lines * pitch > self._copy.size:
            # The old buffer is kept until there is a new one.
            outgrown, self._copy = self._copy, self._allocate(rows * lines * pitch)
            outgrown.buffer.free()
        strides = (lines * pitch, pitch, samples * kind.itemsize, kind.itemsize)
        return np.ndarray(shape, kind, self._copy.buffer.array, 0, strides)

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


def sample_type(shape: tuple[int, ...], dtype: DTypeLike, subject: str) -> np.dtype[Any]:
    """The type of a frame that the core is to read as it is. Any other frame is refused."""
    kind = np.dtype(dtype)
    if kind not in SAMPLE_TYPES or len(shape) not in (2, 3) or min(shape) < 1:
        raise InputError(
            f"{subject} is H x W or H x W x bands of uint8 or uint16, "
            f"not {kind} of shape {tuple(shape)}"
        )
    return kind


def _tile(tiles: Array) -> tuple[int, int, int]:
    return tiles.shape[1], tiles.shape[3], int(tiles.itemsize > 1)
