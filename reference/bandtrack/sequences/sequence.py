"""A video whose frames are read when they are asked for."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import overload

import numpy as np

from bandtrack.arrays import Array, Floats, Ints
from bandtrack.box import Box
from bandtrack.errors import InputError
from bandtrack.frame import Frame
from bandtrack.scoring import PROTOCOLS, default_protocol
from bandtrack.sensor import Sensor
from bandtrack.sequences.source import Source, reading


@dataclass(frozen=True, eq=False)
class Sequence:
    """`sequence[i]` is an H x W x bands array; colour is in RGB order."""

    name: str
    # The mosaic of the stored frames, or None if they are cubes or ordinary images.
    sensor: Sensor | None
    # N x 4 boxes, with rows of NaN where the target is absent.
    truth: Floats | None = field(repr=False)
    truth_file: Path | None
    # The same boxes with the numbers that the file has for an absent target, such as 0,0,0,0.
    _written: Floats | None = field(repr=False)
    # Which of the later HOT challenges' cameras the folders name.
    hot_camera: str | None
    # The row of that file for each frame.
    truth_rows: Ints | None = field(repr=False)
    # The box of the first frame, from the truth or from a file that holds only that.
    first_box: Box | None
    # In nanometres.
    wavelengths: tuple[float, ...] | None = field(repr=False)
    # What the user should know about how the files were read.
    notes: tuple[str, ...]
    # Every file of the sequence, so that no output replaces one.
    files: tuple[Path, ...] = field(repr=False)
    # Frames a second, for a video file.
    rate: Fraction | None
    # Which of the frames present these are, from 0.
    indices: range
    _source: Source = field(repr=False)
    # The frame that was read on opening, and which it is.
    _first_index: int = field(repr=False)
    _first: Array = field(repr=False)

    @property
    def shape(self) -> tuple[int, int, int]:
        """Height, width and bands of each frame."""
        return Frame.of(self._first, self.sensor).shape

    @property
    def in_order(self) -> bool:
        """Whether frames must be read one after another to be read quickly."""
        return self._source.in_order

    @property
    def protocol(self) -> str:
        """How its benchmark scores it."""
        return default_protocol(self.shape[2], self.hot_camera)

    def truth_for(self, protocol: str) -> Floats | None:
        return self._written if PROTOCOLS[protocol].literal else self.truth

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[Array]:
        return (self[index] for index in range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Array: ...
    @overload
    def __getitem__(self, index: slice) -> "Sequence": ...
    def __getitem__(self, index: int | slice) -> "Array | Sequence":
        """A frame, or for a slice the sequence of those frames, with their truth."""
        if isinstance(index, slice):
            return self._part(index)
        return Frame.of(self.raw(index), self.sensor).cube()

    def _part(self, span: slice) -> "Sequence":
        rows = {name: getattr(self, name) for name in ("truth", "truth_rows", "_written")}
        cut = {name: values[span] for name, values in rows.items() if values is not None}
        part = replace(self, indices=self.indices[span], **cut)
        if part.indices[:1] == self.indices[:1]:
            return part
        start = part.truth[0] if part.truth is not None and len(part) else None
        return replace(part, first_box=box_of(start))

    def raw(self, index: int) -> Array:
        """The frame as stored, for a tracker made with `sensor=sequence.sensor`."""
        position = self.indices[index]
        if position == self._first_index:
            return self._first.copy()
        path = self._source.file_of(position)
        with reading(path):
            pixels = self._source.read(position)
        if (pixels.shape, pixels.dtype) != (self._first.shape, self._first.dtype):
            raise InputError(
                f"{path} is {_describe(pixels)}, but the first frame is {_describe(self._first)}"
            )
        return pixels


def box_of(row: Floats | None) -> Box | None:
    return None if row is None or np.isnan(row).any() else Box(*row.tolist())


def _describe(pixels: Array) -> str:
    height, width, bands = Frame.of(pixels).shape
    return f"{width}x{height} with {bands} band{'s' * (bands != 1)} of {pixels.dtype}"
