"""TIFF files, whose pages may be bands, frames or both."""

import logging
import math
import weakref
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from bandtrack.arrays import Array
from bandtrack.errors import InputError
from bandtrack.frame import check_size
from bandtrack.sequences.source import Hints
from bandtrack.sequences.stored import Stored

_AXES = {"T": "t", "Y": "h", "X": "w", "C": "b", "S": "b", "E": "b"}
_GDAL_NODATA = 42113

# tifffile logs damage that is reported here as an error.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def open_tiff(path: Path, hints: Hints) -> Stored:
    file = tifffile.TiffFile(path)
    _check_last_page(path, file)
    parts = _full_size_series(path, file)
    first, key = parts[0], parts[0].keyframe
    check_size(key.imagelength, key.imagewidth, key.samplesperpixel, str(path))
    pages = [(part, index) for part in parts for index in range(len(part))]
    outer, letters = _outer_axes(parts, hints)
    colours, inner = _Colours(path, file, key, hints), _page_axes(first)
    plain = colours.shape == key.shape
    shape = (*outer, *(first.shape[-inner:] if plain else colours.shape))
    letters += first.axes[-inner:] if plain else colours.letters

    def read(start: int, count: int) -> Array:
        return np.stack([colours(part[i].asarray()) for part, i in pages[start : start + count]])

    def load() -> Array:
        if math.prod(outer) > len(pages):  # ImageJ lists only the first page of a big stack.
            return np.asarray(first.asarray())
        return read(0, len(pages)).reshape(shape)

    def take(axis: int, index: int) -> Array | None:
        if axis != 0 or not outer or math.prod(outer) > len(pages):
            return None
        count = math.prod(outer[1:])
        return read(index * count, count).reshape(shape[1:])

    weakref.finalize(read, file.close)
    # Old releases of GDAL write the number with the locale's comma.
    fill = float(text.replace(",", ".")) if (text := key.tags.valueof(_GDAL_NODATA)) else None
    return Stored(shape, load, take, _stated_axes(letters), notes=colours.notes, fill=fill)


def _check_last_page(path: Path, file: tifffile.TiffFile) -> None:
    """A file that is cut short would otherwise just seem to have fewer pages."""
    file.filehandle.seek(file.pages.next_page_offset or 0)
    if not file.pages or file.filehandle.read(file.tiff.offsetsize) != bytes(file.tiff.offsetsize):
        raise InputError(f"{path} is cut short or damaged: its list of pages does not end")


def _full_size_series(path: Path, file: tifffile.TiffFile) -> list[Any]:
    """Leave out masks, and thumbnails and overviews, which need not be marked as such."""
    series = [one for one in file.series if not (one.keyframe.is_reduced or one.keyframe.is_mask)]
    series = series or list(file.series)
    width = max(one.keyframe.imagewidth for one in series)
    parts = [one for one in series if one.keyframe.imagewidth > width // 2 + (width > 2)]
    # A preview is never deeper than its picture.
    parts += [one for one in series if one.dtype.itemsize > parts[0].dtype.itemsize]
    if len({(one.keyframe.shape, one.dtype) for one in parts}) > 1:
        raise InputError(f"{path} holds images of different sizes or depths: save each by itself")
    return parts


def _page_axes(part: Any) -> int:
    """How many of a series' last axes lie within a page. Some may be only 1 long."""
    axes, size = range(len(part.keyframe.shape), len(part.shape)), part.keyframe.size
    return next((n for n in axes if math.prod(part.shape[-n:]) == size), len(part.shape))


def _outer_axes(parts: list[Any], hints: Hints) -> tuple[tuple[int, ...], str]:
    """How the pages are arranged. Several series are runs of frames, or else one frame each."""
    inner = _page_axes(parts[0])
    shapes = [tuple(part.shape[:-inner]) for part in parts]
    shape, letters = shapes[0], parts[0].axes[:-inner]
    if len(parts) == 1:
        return shape, letters
    runs = "T" in letters or len(hints.axes or "") == len(parts[0].shape)
    if len(set(shapes)) == 1 and not (runs and shape):
        return (len(parts), *shape), f"I{letters}"
    longest = max(parts, key=lambda part: len(part.shape))
    rest = longest.shape[1:-inner]
    return (sum(map(len, parts)) // math.prod(rest), *rest), longest.axes[:-inner]


def _stated_axes(letters: str) -> str | None:
    axes = "".join(_AXES.get(letter, "?") for letter in letters)
    if axes.count("?") == 1 and ("t" in axes) != ("b" in axes):
        axes = axes.replace("?", "b" if "t" in axes else "t")
    return axes if "?" not in axes and len(set(axes)) == len(axes) else None


class _Colours:
    """Turns a page's stored samples into light: through its palette, and without its alpha."""

    def __init__(self, path: Path, file: tifffile.TiffFile, key: Any, hints: Hints) -> None:
        self.shape, self.letters, self.notes = tuple(key.shape), key.axes, tuple[str, ...]()
        self._kept, self._table, self._white = None, None, None
        model = getattr(key.photometric, "name", "MINISBLACK")  # Without the tag it is a plain 0.
        if model not in ("MINISBLACK", "MINISWHITE", "RGB", "PALETTE", "CFA", "LINEAR_RAW") and (
            model != "YCBCR" or "JPEG" not in key.compression.name
        ):
            raise InputError(f"{path} has {model} colour: save it as RGB or grey")
        if model == "MINISWHITE" and key.dtype.kind == "u":
            self._white = key.dtype.type(2**key.bitspersample - 1)
        # ImageJ's palettes only tint measurements on the screen.
        if model == "PALETTE" and not file.is_imagej:
            table = (key.colormap.T >> (8 if key.colormap.max() > 255 else 0)).astype(np.uint8)
            self._table = table[:, 0] if (table == table[:, :1]).all() else table
            self.shape += self._table.shape[1:]
            self.letters += "S" * (self._table.ndim - 1)
        if list(key.extrasamples) in ([1], [2]) and hints.axes is None:
            self._axis = key.axes.index("S")
            # Writers mark the last of any four bands as alpha. Real alpha has 8 bits, or is a mask.
            if key.dtype == np.uint8 or len(np.unique(key.asarray().take(-1, self._axis))) <= 2:
                self._kept = range(key.samplesperpixel - 1)
                self.shape = tuple(n - (axis == self._axis) for axis, n in enumerate(self.shape))
                self.notes = ("ignored the last band, which is marked as alpha; --axes keeps it",)

    def __call__(self, samples: Array) -> Array:
        if self._kept is not None:
            samples = samples.take(self._kept, self._axis)
        if self._white is not None:
            samples = self._white - samples
        return samples if self._table is None else self._table[samples]
