"""From a camera's frames to those that are tracked: cropped, flat, and in wavelength order."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.camera.description import Camera
from bandtrack.errors import InputError
from bandtrack.frame import Frame
from bandtrack.sensor import Sensor

WHITE = 8192  # what the white reference becomes in whole counts, with room for glints above it
DEAD = 0.05  # a photosite with less than this share of its band's response takes the band's gain


class Correction:
    """Fitted to a source's `first` frame. It keeps a mosaic a mosaic, and unsigned counts whole.

    `wavelengths` are the source's own, if it has any. `average` reads a reference.
    """

    def __init__(
        self,
        camera: Camera,
        first: Array,
        sensor: Sensor | None,
        wavelengths: tuple[float, ...] | None,
        average: Callable[[Path], Floats],
    ) -> None:
        self._sensor, self._stored_shape = sensor, first.shape
        x, y = _offset(camera, first, sensor)
        self._part = slice(y, None), slice(x, None)
        bands = Frame.of(first[self._part], sensor).bands

        if camera.wavelengths is not None:
            wavelengths = camera.wavelengths.centres or None
            if wavelengths and sensor and len(wavelengths) == sensor.rows * sensor.columns:
                wavelengths = wavelengths[:bands]
            if wavelengths and len(wavelengths) != bands:
                raise InputError(f"there are {len(wavelengths)} wavelengths for {bands} bands")
        known = wavelengths if wavelengths and len(wavelengths) == bands else ()
        # Three bands are a colour picture, whose order is red, green, blue.
        order = np.argsort(known, kind="stable").tolist() if bands > 3 else range(len(known))
        self.wavelengths = tuple(known[band] for band in order) or None
        # The stored band that each band is, or None if they are as stored.
        self.order = None if list(order) == sorted(order) else tuple(order)

        dark, white = (
            self._reference(path, average) if path else None for path in (camera.dark, camera.white)
        )
        self._dark, self._gain = dark, None
        if white is not None:
            span = white if dark is None else white - dark
            level = WHITE if first.dtype in (np.uint8, np.uint16) else 1
            self._gain = np.float32(level) / self._response(span, camera)
        self._depth = cv2.CV_8U if white is None and first.dtype == np.uint8 else cv2.CV_16U
        self.needed = bool(x or y or self.order or camera.dark or camera.white)

    @property
    def notes(self) -> tuple[str, ...]:
        if self.order is None:
            return ()
        return ("the bands are numbered by wavelength, which is not the order they are stored in",)

    def __call__(self, stored: Array) -> Array:
        if not self.needed or stored.shape != self._stored_shape:
            return stored  # The reader reports a frame of another size.
        pixels = stored[self._part]
        if self._dark is not None or self._gain is not None:
            pixels = self._flatten(pixels)
        return np.ascontiguousarray(pixels) if self.order is None else self._sort(pixels)

    def _flatten(self, pixels: Array) -> Array:
        values: Array = pixels.astype(np.float32, order="C")
        if self._dark is not None:
            values -= self._dark
        if self._gain is not None:
            values *= self._gain
        if pixels.dtype not in (np.uint8, np.uint16):
            return values
        # OpenCV rounds and saturates in one pass.
        rows = values.reshape(len(values), -1)
        return cv2.addWeighted(rows, 1, rows, 0, 0, dtype=self._depth).reshape(values.shape)

    def _sort(self, pixels: Array) -> Array:
        assert self.order is not None
        if pixels.ndim == 3:
            return pixels.take(self.order, axis=2)
        ordered = pixels.copy()
        before, after = (Frame.of(one, self._sensor) for one in (pixels, ordered))
        for band, stored in enumerate(self.order):
            after.band(band)[...] = before.band(stored)
        return ordered

    def _reference(self, path: Path, average: Callable[[Path], Floats]) -> Floats:
        mean = average(path)
        if mean.ndim == 3 and len(self._stored_shape) == 2 and (mean == mean[..., :1]).all():
            mean = mean[..., 0]
        if mean.shape != self._stored_shape:
            sizes = (
                "x".join(map(str, (w, h, *b))) for h, w, *b in (mean.shape, self._stored_shape)
            )
            raise InputError("the reference {} is {}, but the frames are {}".format(path, *sizes))
        return np.nan_to_num(mean[self._part], posinf=0, neginf=0).astype(np.float32)

    def _response(self, span: Floats, camera: Camera) -> Floats:
        """White less dark, without the dead photosites, which would become hot ones."""
        view = Frame.of(span, self._sensor)
        usual = [float(np.median(view.band(band))) for band in range(view.bands)]
        if np.median(usual) <= 0:
            other = "the dark reference: are they swapped?" if camera.dark else "black"
            raise InputError(f"the white reference {camera.white} is no brighter than {other}")
        for band, level in enumerate(usual):
            plane = view.band(band)
            plane[plane <= DEAD * max(level, 0)] = level if level > 0 else max(usual)
        span[span <= 0] = max(usual)  # Spare filters, and photosites past the last whole tile.
        return span


def _offset(camera: Camera, first: Array, sensor: Sensor | None) -> tuple[int, int]:
    if sensor is None:
        if any(camera.offset or ()):
            raise InputError(
                "an offset is for raw mosaics, and these frames are not: give --sensor"
            )
        return 0, 0
    area, size = camera.wavelengths and camera.wavelengths.area, first.shape[1::-1]
    if camera.offset is not None or not area:
        x, y = camera.offset or (0, 0)
    elif size == area.sensor_size:
        x, y = area.offset
    elif size == area.size or not any(area.offset):
        x, y = 0, 0
    else:
        raise InputError(
            "the frames are {}x{}, a part of the calibration's {}x{} sensor, so its offset "
            "does not apply: give --offset X,Y".format(*size, *area.sensor_size)
        )
    if x + sensor.columns > size[0] or y + sensor.rows > size[1]:
        raise InputError(f"the offset {x},{y} leaves no whole tile in {size[0]}x{size[1]} frames")
    return x, y
