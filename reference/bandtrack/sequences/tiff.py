"""TIFF files, whose pages may be bands, frames or both."""

import logging
import math
import threading
import weakref
from pathlib import Path

import numpy as np
import tifffile

from bandtrack.arrays import Array
from bandtrack.errors import InputError
from bandtrack.sequences.source import Hints
from bandtrack.sequences.stored import Stored

_AXES = {"T": "t", "Y": "h", "X": "w", "C": "b", "S": "b", "E": "b"}

# tifffile logs damage that is reported here as an error.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def open_tiff(path: Path, hints: Hints) -> Stored:
    file, lock = tifffile.TiffFile(path), threading.Lock()

    def read_pages(start: int, count: int) -> Array:
        if file.pages[0].compression not in tifffile.TIFF.DECOMPRESSORS:
            return _read_with_opencv(path, start, count)
        with lock:
            return np.asarray(file.asarray(key=range(start, start + count)))

    weakref.finalize(read_pages, file.close)
    _check_last_page(path, file)
    series = file.series[0]
    shape, letters = tuple(series.shape), series.axes
    if len(file.series) > 1 and all(other.shape == shape for other in file.series):
        shape, letters = (len(file.series), *shape), f"I{letters}"
    page_size = math.prod(file.pages[0].shape)

    def load() -> Array:
        if math.prod(shape) > page_size * len(file.pages):
            return np.asarray(series.asarray())  # ImageJ lists only the first page of a big stack.
        return read_pages(0, math.prod(shape) // page_size).reshape(shape)

    def take(axis: int, index: int) -> Array | None:
        pages, rest = divmod(math.prod(shape[1:]), page_size)
        if axis != 0 or rest or pages * shape[0] > len(file.pages):
            return None
        return read_pages(index * pages, pages).reshape(shape[1:])

    return Stored(shape, load, take, axes=_stated_axes(letters))


def _check_last_page(path: Path, file: tifffile.TiffFile) -> None:
    """A file that is cut short would otherwise just seem to have fewer pages."""
    file.filehandle.seek(file.pages.next_page_offset or 0)
    if not file.pages or file.filehandle.read(file.tiff.offsetsize) != bytes(file.tiff.offsetsize):
        raise InputError(f"{path} is cut short or damaged: its list of pages does not end")


def _stated_axes(letters: str) -> str | None:
    axes = "".join(_AXES.get(letter, "?") for letter in letters)
    if axes.count("?") == 1 and ("t" in axes) != ("b" in axes):
        axes = axes.replace("?", "b" if "t" in axes else "t")
    return axes if "?" not in axes and len(set(axes)) == len(axes) else None


def _read_with_opencv(path: Path, start: int, count: int) -> Array:
    """Read LZW and JPEG pages, for which tifffile needs a further package."""
    import cv2

    _, pages = cv2.imreadmulti(str(path), start, count, flags=cv2.IMREAD_UNCHANGED)
    if len(pages) != count:
        raise InputError(f"cannot read {path}: its compression needs `pip install imagecodecs`")
    stack = np.stack(pages)
    if stack.ndim == 4:
        stack[..., :3] = stack[..., 2::-1].copy()
    return stack
