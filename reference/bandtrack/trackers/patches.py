"""BACF's sampling: square patches of whole pixels around one centre, resized to one size."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.bands.sums import WHITE, white_level
from bandtrack.frame import Frame

# Deep frames keep this many steps in each 8-bit level. Without steps, the rounding error of a
# resize would put gradients on flat ground, and the features would normalise them to full size.
FINE_STEPS = 256
MIN_SAMPLES = 2  # per patch pixel and axis; a region with twice as many is thinned first

Taps = tuple[Array, Floats]  # the pixels that each output reads, and their weights: taps x size


class Cut(NamedTuple):
    """A patch before `resize`. Its planes are whole numbers, of which `steps` make a level."""

    planes: Floats
    rows: Taps
    columns: Taps
    steps: int


class Surroundings:
    """Some bands of the `extent` pixels square around `centre`, with the frame's edges replicated.

    Eight-bit pixels stay as they are. Others share one gain that makes white 255, which is taken
    from this region, so it follows the light; hot pixels are clipped.
    """

    def __init__(
        self, frame: Frame, bands: Sequence[int], centre: tuple[int, int], extent: int, size: int
    ) -> None:
        self._size = size
        self._stride = max(extent // (MIN_SAMPLES * size), 1)
        count = self._count(extent)
        offsets = (np.arange(count) - count // 2) * self._stride + (self._stride + 1) // 2
        rows, self._rows = _distinct(centre[0] + offsets, frame.shape[0], self._stride)
        columns, self._columns = _distinct(centre[1] + offsets, frame.shape[1], self._stride)
        inside = frame.crop(rows, columns)
        pixels = np.stack([inside.band(band) for band in bands])
        self._steps = 1 if pixels.dtype == np.uint8 else FINE_STEPS
        self._planes = pixels.astype(np.float32) if self._steps == 1 else _fine_levels(pixels)

    @property
    def flat(self) -> bool:
        """True if no band shows anything, as with a saturated sensor."""
        return all(plane.min() == plane.max() for plane in self._planes)

    def cut(self, extent: int) -> Cut:
        """The middle `extent` pixels, to be area-averaged or interpolated to size x size."""
        count = self._count(extent)
        first = len(self._rows) // 2 - count // 2
        places, weights = _taps(count, self._size)
        rows, columns = (
            (where[first:][places].astype(np.uint32), weights)
            for where in (self._rows, self._columns)
        )
        return Cut(self._planes, rows, columns, self._steps)

    def _count(self, extent: int) -> int:
        return max((extent + self._stride // 2) // self._stride, 1)


def _distinct(wanted: Array, length: int, stride: int) -> tuple[slice, Array]:
    """The wanted pixels that exist, and for each wanted one the nearest of those."""
    first = int(wanted[0]) if wanted[0] >= 0 else int(wanted[0]) % stride
    first = min(first, length - 1)
    last = max(min(int(wanted[-1]), length - 1), first)
    return slice(first, last + 1, stride), (wanted.clip(first, last) - first) // stride


def _fine_levels(pixels: Array) -> Floats:
    values = pixels.astype(np.float64)
    if pixels.dtype.kind == "f":
        values[~np.isfinite(values)] = 0
    white = white_level(Frame.of(np.abs(values).transpose(1, 2, 0)))
    levels = values.clip(-white, white, out=values) * (WHITE * FINE_STEPS / white)
    fine: Floats = np.rint(levels, out=levels).astype(np.float32)
    return fine


@lru_cache(maxsize=256)
def _taps(count: int, size: int) -> Taps:
    """The taps that turn `count` pixels into `size`."""
    ratio = count / size
    # Linear interpolation is the average over a span one pixel wide.
    span = max(ratio, 1.0)
    start = (np.arange(size) + 0.5) * ratio - span / 2
    reach = np.arange(1 if count == size else math.ceil(span) + 1)
    at = np.floor(start + 1e-9).astype(np.intp) + reach[:, None]
    weights = np.maximum(np.minimum(at + 1, start + span) - np.maximum(at, start), 0) / span
    return at.clip(0, count - 1), weights.astype(np.float32)
