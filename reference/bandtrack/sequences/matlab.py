"""MATLAB files: up to v7 through SciPy, and v7.3, which is HDF5, through h5py."""

from pathlib import Path

import numpy as np
import scipy.io

from bandtrack.arrays import Array
from bandtrack.sequences.source import Hints, need
from bandtrack.sequences.stored import Stored, choose_variable, find_wavelengths

_NUMERIC = {"single", "double"} | {f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)}
_HDF5_MARK = b"\x89HDF"
# MATLAB puts a block of its own before the HDF5 data.
_MATLAB_BLOCK = 512


def open_matlab(path: Path, hints: Hints) -> Stored:
    with path.open("rb") as file:
        start = file.read(_MATLAB_BLOCK + len(_HDF5_MARK))
    if _HDF5_MARK in (start[: len(_HDF5_MARK)], start[_MATLAB_BLOCK:]):
        return _open_hdf5(path, hints)
    shapes = {name: shape for name, shape, kind in scipy.io.whosmat(path) if kind in _NUMERIC}
    name, notes = choose_variable(path, shapes, hints.variable)

    def load(name: str) -> Array:
        return np.asarray(scipy.io.loadmat(path, variable_names=[name])[name])

    wavelengths = find_wavelengths(shapes, load)
    return Stored(shapes[name], lambda: load(name), wavelengths=wavelengths, notes=notes)


def _open_hdf5(path: Path, hints: Hints) -> Stored:
    """HDF5 holds the axes in reverse. Shapes here, and so --axes, are as MATLAB shows them."""
    h5py = need("h5py", path)
    with h5py.File(path, "r") as file:
        shapes = {
            name: item.shape[::-1]
            for name, item in file.items()
            if isinstance(item, h5py.Dataset)
            and item.dtype.kind in "uif"
            and np.bytes_(item.attrs.get("MATLAB_class", "double")).decode() in _NUMERIC
        }
    name, notes = choose_variable(path, shapes, hints.variable)

    def load(name: str, key: tuple[slice | int, ...] = ()) -> Array:
        with h5py.File(path, "r") as file:
            return np.asarray(file[name][key]).T

    def take(axis: int, index: int) -> Array:
        return load(name, (slice(None),) * (len(shapes[name]) - 1 - axis) + (index,))

    wavelengths = find_wavelengths(shapes, load)
    return Stored(shapes[name], lambda: load(name), take, wavelengths=wavelengths, notes=notes)
