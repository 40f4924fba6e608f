"""An array in a file, known from its header, and its frames."""

import math
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from bandtrack.arrays import Array
from bandtrack.errors import InputError
from bandtrack.frame import MAX_BANDS, MAX_SAMPLES, check_size
from bandtrack.sequences.axes import describe_axes, infer_axes
from bandtrack.sequences.source import Hints, Source

_WAVELENGTH_NAMES = {"wavelength", "wavelengths", "wl", "wvl", "lambda", "lambdas", "bands"}
# No camera sees below this many nanometres, so smaller values are micrometres.
_SHORTEST_NANOMETRES = 100
_HUGE = np.float32(1e37)


@dataclass(frozen=True)
class Stored:
    """`load()` reads it all. `take(axis, index)` reads one slice, or gives None if it cannot."""

    shape: tuple[int, ...]
    load: Callable[[], Array]
    take: Callable[[int, int], Array | None] = lambda axis, index: None
    # The order of the axes, where the format states it.
    axes: str | None = None
    wavelengths: tuple[float, ...] | None = None
    notes: tuple[str, ...] = ()
    # Files other than the one that was opened.
    companions: tuple[Path, ...] = ()
    # The value that stands for no data, and the bands that hold none. Both are read as NaN.
    fill: float | None = None
    bad_bands: tuple[int, ...] = ()


def frames_of(path: Path, stored: Stored, hints: Hints, one_frame: bool) -> Source:
    """Cut a stored array into frames. `one_frame` says that the file is one of a folder of them."""
    axes, notes = hints.axes or stored.axes, stored.notes
    listed = len(stored.wavelengths) if stored.wavelengths else None
    shape = "x".join(map(str, stored.shape))
    if axes is None:
        axes = infer_axes(path, stored.shape, listed, hints.mosaic, one_frame)
        if len(axes) > 2:
            notes += (f"read the {shape} array as {describe_axes(axes)}; --axes changes that",)
    if one_frame and len(axes) > len(stored.shape):
        axes = axes.replace("t", "")
    if len(axes) != len(stored.shape):
        raise InputError(f"{path} holds a {shape} array, which --axes {axes} does not fit")
    size = dict(zip(axes, stored.shape, strict=True))
    check_size(size["h"], size["w"], size.get("b", 1), str(path))
    length = size.get("t", 1)
    if length < 1 or (one_frame and length > 1):
        raise InputError(f"{path} holds {length} frames{', not one' * one_frame}")

    lock = threading.Lock()

    @cache
    def whole() -> Array:
        if math.prod(stored.shape) > MAX_SAMPLES:
            raise InputError(
                f"{path} can only be read whole, and its {shape} array is past the limit of "
                f"{MAX_SAMPLES:,} samples; save a file a frame, or .npy with time first"
            )
        return stored.load()

    def read(index: int) -> Array:
        with lock:  # A reader may keep one place in an open file.
            pixels = stored.take(axes.index("t"), index) if "t" in axes else stored.load()
            if pixels is None:
                pixels = whole()[(slice(None),) * axes.index("t") + (index,)].copy()
        if pixels.dtype.kind not in "uif":
            raise InputError(f"{path} holds {pixels.dtype} values, which are not pixels")
        rest = axes.replace("t", "")
        pixels = pixels.transpose([rest.index(axis) for axis in "hwb" if axis in rest])
        pixels = _without_fill(pixels, stored)
        if size.get("b") == 1:
            pixels = pixels[..., 0]
        return np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("="))

    return Source(
        length,
        read,
        lambda _: path,
        (path, *stored.companions),
        wavelengths=stored.wavelengths if listed == size.get("b") or hints.mosaic else None,
        notes=notes,
        in_order=True,
    )


def check_length(path: Path, held: int, needed: int) -> None:
    if held < needed:
        raise InputError(f"{path} is cut short: {held:,} bytes of the {needed:,} in its header")


def fill(samples: Array, stream: Any, path: Path) -> None:
    check_length(path, stream.readinto(samples.reshape(-1).view(np.uint8).data), samples.nbytes)


def _without_fill(pixels: Array, stored: Stored) -> Array:
    # Trackers take NaN as black, which an unsigned 0 is already.
    blank = None if stored.fill == 0 and pixels.dtype.kind == "u" else stored.fill
    if blank is None and not stored.bad_bands:
        return pixels
    pixels = pixels.astype(np.promote_types(pixels.dtype, np.float32))
    if blank is not None:
        # Headers round the largest float, -3.4028235e38, to as few as two digits.
        huge = abs(blank) > _HUGE
        pixels[abs(pixels) > _HUGE if huge else pixels == pixels.dtype.type(blank)] = np.nan
    pixels[..., list(stored.bad_bands)] = np.nan
    return pixels


def choose_variable(
    path: Path, shapes: Mapping[str, tuple[int, ...]], wanted: str | None
) -> tuple[str, tuple[str, ...]]:
    """The name of the array of pixels among a file's numeric arrays, and a note if others fit."""
    # A table of boxes has at most 8 columns.
    images = [name for name, shape in shapes.items() if sum(side > 8 for side in shape) >= 2]
    stacks = [name for name, shape in shapes.items() if len(shape) > 2]
    candidates = stacks or images
    if wanted in shapes:
        return str(wanted), ()
    if wanted is None and len(candidates) == 1:
        others = set(images) - set(candidates)
        return candidates[0], (f"read {candidates[0]!r}; --variable picks another",) * bool(others)
    if not shapes:
        raise InputError(f"{path} holds no array of numbers")
    listing = [f"{name} ({'x'.join(map(str, shape))})" for name, shape in shapes.items()]
    problem = f"has no array {wanted!r}" if wanted else "has no single array of pixels"
    raise InputError(f"{path} {problem}: give --variable, one of {', '.join(listing[:12])}")


def find_wavelengths(
    shapes: Mapping[str, tuple[int, ...]], load: Callable[[str], Array]
) -> tuple[float, ...] | None:
    """The wavelengths in a file of named arrays, if one has such a name."""
    for name, shape in shapes.items():
        if name.lower() in _WAVELENGTH_NAMES and 1 < math.prod(shape) == max(shape) <= MAX_BANDS:
            values = load(name).ravel()
            # `bands` may hold band numbers.
            if name.lower() != "bands" or values.min() >= _SHORTEST_NANOMETRES:
                return nanometres(values)
    return None


def nanometres(values: Array) -> tuple[float, ...] | None:
    if not np.isfinite(values).all():
        return None
    scale = 1000 if values.max() < _SHORTEST_NANOMETRES else 1
    return tuple(round(float(value) * scale, 4) for value in values)
