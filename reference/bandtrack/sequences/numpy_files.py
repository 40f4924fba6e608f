"""NumPy's .npy and .npz files. Nothing is ever unpickled."""

import math
import threading
import weakref
import zipfile
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib import format as npy

from bandtrack.arrays import Array
from bandtrack.errors import InputError
from bandtrack.sequences.source import Hints
from bandtrack.sequences.stored import Stored, choose_variable, find_wavelengths


class _Header(NamedTuple):
    shape: tuple[int, ...]
    fortran: bool
    dtype: "np.dtype[Any]"
    start: int

    @classmethod
    def read(cls, stream: IO[bytes]) -> "_Header":
        old = npy.read_magic(stream) == (1, 0)
        fields = npy.read_array_header_1_0(stream) if old else npy.read_array_header_2_0(stream)
        return cls(*fields, stream.tell())

    def check(self, path: Path, size: int) -> None:
        if self.dtype.hasobject:
            raise InputError(f"{path} holds pickled objects, which are never loaded")
        needed = self.start + math.prod(self.shape) * self.dtype.itemsize
        if size < needed:
            raise InputError(f"{path} is cut short: {size:,} bytes of the {needed:,} it claims")

    def take(self, stream: IO[bytes], axis: int, index: int) -> Array | None:
        """Read one slice, if its samples lie together."""
        if axis != (len(self.shape) - 1 if self.fortran else 0):
            return None
        shape = self.shape[:axis] + self.shape[axis + 1 :]
        size = math.prod(shape) * self.dtype.itemsize
        stream.seek(self.start + index * size)
        samples = np.frombuffer(stream.read(size), self.dtype)
        return samples.reshape(shape, order="F" if self.fortran else "C").copy()


def open_npy(path: Path, hints: Hints) -> Stored:
    with path.open("rb") as file:
        header = _Header.read(file)
    header.check(path, path.stat().st_size)

    def take(axis: int, index: int) -> Array | None:
        with path.open("rb") as file:
            return header.take(file, axis, index)

    return Stored(header.shape, lambda: np.load(path, allow_pickle=False), take)


def open_npz(path: Path, hints: Hints) -> Stored:
    archive = zipfile.ZipFile(path)
    headers = {}
    for member in archive.namelist():
        if member.endswith(".npy"):
            with archive.open(member) as file:
                headers[member.removesuffix(".npy")] = _Header.read(file)
    shapes = {name: one.shape for name, one in headers.items() if one.dtype.kind in "uifO"}
    name, notes = choose_variable(path, shapes, hints.variable)
    headers[name].check(path, archive.getinfo(f"{name}.npy").file_size)
    stream, lock = archive.open(f"{name}.npy"), threading.Lock()

    def load(name: str) -> Array:
        with archive.open(f"{name}.npy") as file:
            return npy.read_array(file, allow_pickle=False)

    def take(axis: int, index: int) -> Array | None:
        with lock:
            return headers[name].take(stream, axis, index)

    weakref.finalize(take, stream.close)
    return Stored(
        shapes[name],
        lambda: load(name),
        take,
        wavelengths=find_wavelengths(shapes, load),
        notes=notes,
    )
