"""NumPy's .npy and .npz files. Nothing is ever unpickled."""

import math
import weakref
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from bandtrack.arrays import Array
from bandtrack.errors import InputError
from bandtrack.sequences.source import Hints
from bandtrack.sequences.stored import Stored, check_length, choose_variable, fill, find_wavelengths


def open_npy(path: Path, hints: Hints) -> Stored:
    return _open(path, path.open("rb"), path.stat().st_size)


def open_npz(path: Path, hints: Hints) -> Stored:
    archive = zipfile.ZipFile(path)
    members = {one.filename[:-4]: one for one in archive.filelist if one.filename.endswith(".npy")}
    headers = {name: _header(archive.open(one)) for name, one in members.items()}
    shapes = {name: shape for name, (shape, _, dtype) in headers.items() if dtype.kind in "uifO"}
    name, notes = choose_variable(path, shapes, hints.variable)
    wavelengths = find_wavelengths(shapes, lambda name: npy.read_array(archive.open(members[name])))
    stored = _open(path, archive.open(members[name]), members[name].file_size)
    return replace(stored, wavelengths=wavelengths, notes=notes)


def _header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, "np.dtype[Any]"]:
    old = npy.read_magic(stream) == (1, 0)
    return npy.read_array_header_1_0(stream) if old else npy.read_array_header_2_0(stream)


def _open(path: Path, stream: IO[bytes], size: int) -> Stored:
    """A memory map would not serve a compressed array, nor a long one on 32-bit ARM."""

    def read(shape: tuple[int, ...], index: int = 0) -> Array:
        samples = np.empty(math.prod(shape), dtype)
        stream.seek(start + index * samples.nbytes)
        fill(samples, stream, path)
        return samples.reshape(shape, order="F" if fortran else "C")

    def take(axis: int, index: int) -> Array | None:
        together = axis == (len(shape) - 1 if fortran else 0)
        return read(shape[:axis] + shape[axis + 1 :], index) if together else None

    weakref.finalize(read, stream.close)
    (shape, fortran, dtype), start = _header(stream), stream.tell()
    if dtype.hasobject:
        raise InputError(f"{path} holds pickled objects, which are never loaded")
    check_length(path, size, start + math.prod(shape) * dtype.itemsize)
    return Stored(shape, lambda: read(shape), take)
