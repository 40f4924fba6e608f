"""One view of a frame, whether it came as a grey image, a cube or a raw mosaic."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.errors import InputError
from bandtrack.sensor import Sensor

MAX_SIDE = 16384
MAX_BANDS = 1000
MAX_SAMPLES = 2**30


def check_size(height: int, width: int, bands: int, source: str = "the frame") -> None:
    """Refuse a size past the stated limits. Readers call this before they take memory."""
    size = f"{source} is {width}x{height} with {bands} band{'s' * (bands != 1)}"
    if min(height, width, bands) < 1:
        raise InputError(f"{size}, which is empty")
    if max(height, width) > MAX_SIDE or bands > MAX_BANDS or height * width * bands > MAX_SAMPLES:
        raise InputError(
            f"{size}; the limits are {MAX_SIDE} pixels a side, {MAX_BANDS} bands "
            f"and {MAX_SAMPLES:,} samples"
        )


@dataclass(frozen=True)
class Frame:
    """The caller's pixels, not copied, indexed as `tiles[y, line, x, sample]`.

    Each pixel is a tile of samples: 4 lines of 4 in a HOT mosaic, one line of all bands in a cube.
    """

    stored: Array
    bands: int
    # Samples outside this range read as NaN. That makes a copy of the part that is read.
    valid: tuple[float, float] | None = None

    @classmethod
    def of(cls, pixels: Array, sensor: Sensor | None = None) -> "Frame":
        """View H x W x bands as a cube, and H x W as grey or, given a sensor, as its mosaic."""
        if (
            isinstance(pixels, np.ma.MaskedArray)
            and pixels.dtype.kind in "uif"
            and pixels.mask.any()
        ):
            pixels = np.where(pixels.mask, np.float32("nan"), pixels.data)
        pixels = np.asarray(pixels)
        if pixels.dtype.kind not in "uif" or pixels.ndim not in (2, 3):
            raise InputError(
                "a frame is an H x W or H x W x bands array of numbers, "
                f"not {pixels.dtype} of shape {pixels.shape}"
            )
        if pixels.ndim == 3:
            check_size(*pixels.shape)
            return cls(pixels[:, None], pixels.shape[2])
        sensor = sensor or Sensor(1, 1, 1)
        # Real sensors are not a whole number of tiles: 2048 columns hold 409 tiles of 5.
        height, width = pixels.shape[0] // sensor.rows, pixels.shape[1] // sensor.columns
        check_size(height, width, sensor.bands)
        whole = pixels[: height * sensor.rows, : width * sensor.columns]
        return cls(whole.reshape(height, sensor.rows, width, sensor.columns), sensor.bands)

    @cached_property
    def tiles(self) -> Array:
        return self._screened(self.stored)

    @property
    def dtype(self) -> "np.dtype[Any]":
        return self.stored.dtype

    @property
    def shape(self) -> tuple[int, int, int]:
        """Height, width and bands of the cube."""
        return self.stored.shape[0], self.stored.shape[2], self.bands

    @property
    def is_digital(self) -> bool:
        """Whether the samples are uint8 or uint16, which the core reads as they are."""
        return self.dtype in (np.uint8, np.uint16)

    def digitised(self, scale: Callable[[Floats], Floats], top: int) -> "Frame":
        """A uint16 copy: `scale` of the samples, rounded and held from 0 to `top`. NaN is 0."""
        with np.errstate(over="ignore"):
            values = scale(self.tiles.astype(np.float64))
        return Frame(np.rint(np.fmin(np.fmax(values, 0), top)).astype(np.uint16), self.bands)

    def band(self, index: int, at: tuple[Array | slice, ...] = ()) -> Array:
        """One band as an H x W view, or the rows and columns `at` of it."""
        line, sample = divmod(index, self.stored.shape[3])
        return self._screened(self.stored[:, line, :, sample][at])

    def pick(self, bands: Sequence[int]) -> Array:
        """A copy of some bands, as H x W x len(bands)."""
        return np.stack([self.band(index) for index in bands], axis=-1)

    def crop(self, rows: slice, columns: slice) -> "Frame":
        return Frame(self.stored[rows, :, columns], self.bands, self.valid)

    def cube(self) -> Array:
        """All bands as H x W x bands. A mosaic is copied; a cube is not."""
        height, width, bands = self.shape
        tiles = self.tiles
        if tiles.shape[1] > 1 and is_adjacent(tiles):
            return whole_lines(tiles).transpose(0, 2, 1).copy().view(tiles.dtype)[..., :bands]
        return tiles.transpose(0, 2, 1, 3).reshape(height, width, -1)[..., :bands]

    def _screened(self, samples: Array) -> Array:
        if self.valid is None:
            return samples
        with np.errstate(over="ignore"):  # The range may be wider than the type's.
            wild = (samples < self.valid[0]) | (samples > self.valid[1])
        return np.where(wild, np.float32("nan"), samples) if wild.any() else samples


def is_adjacent(tiles: Array) -> bool:
    """Whether the samples of a tile's line follow one another in memory."""
    return tiles.shape[3] == 1 or tiles.strides[3] == tiles.itemsize


def whole_lines(tiles: Array) -> Array:
    """Each line of a tile as one element, which copies ten times as fast when columns are skipped.

    Its samples must be adjacent. Before NumPy 1.23, `view` refuses this of a strided array.
    """
    interface = {
        "version": 3,
        "data": tiles.__array_interface__["data"],
        "typestr": f"|V{tiles.shape[3] * tiles.itemsize}",
        "shape": tiles.shape[:3],
        "strides": tiles.strides[:3],
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=tiles))
