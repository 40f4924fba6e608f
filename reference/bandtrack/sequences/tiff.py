"""TIFF files, whose pages may be bands, frames or both."""

import logging
import math
import threading
import weakref
from functools import cached_property
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from bandtrack.arrays import Array
from bandtrack.errors import InputError
from bandtrack.sequences.source import Hints
from bandtrack.sequences.stored import Stored

_AXES = {"T": "t", "Y": "h", "X": "w", "C": "b", "S": "b", "E": "b"}

# tifffile logs damage that is reported here as an error.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def open_tiff(path: Path, hints: Hints) -> Stored:
    file = tifffile.TiffFile(path)
    read_pages = _Pages(path, file).read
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


class _Pages:
    """Reads runs of pages. tifffile cannot decode LZW or JPEG without a further, large package."""

    def __init__(self, path: Path, file: tifffile.TiffFile) -> None:
        self._path, self._file, self._lock = path, file, threading.Lock()
        self._first = file.pages[0].aspage()
        weakref.finalize(self, file.close)

    @cached_property
    def _image(self) -> Image.Image:
        image = Image.open(self._path)
        weakref.finalize(self, image.close)
        return image

    def read(self, start: int, count: int) -> Array:
        numbers, first = range(start, start + count), self._first
        plain = first.axes == "YX" or (first.axes == "YXS" and first.shape[2] == 3)
        with self._lock:
            if first.compression in tifffile.TIFF.DECOMPRESSORS or not plain:
                return np.asarray(self._file.asarray(key=numbers))
            return np.stack([self._decode(number) for number in numbers]).astype(first.dtype)

    def _decode(self, number: int) -> Array:
        if self._first.axes == "YX" or self._first.dtype == np.uint8:
            self._image.seek(number)
            return np.asarray(self._image)
        # Pillow cuts 16-bit colour to 8. OpenCV does not, but walks from page 1 on each call.
        import cv2

        pages = cv2.imreadmulti(str(self._path), number, 1, flags=cv2.IMREAD_UNCHANGED)[1]
        return pages[0][..., ::-1]
