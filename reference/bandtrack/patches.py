"""BACF's sampling: square patches of whole pixels around one centre, resized to one size."""

from collections.abc import Sequence

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.band_sums import WHITE, white_level
from bandtrack.frame import Frame
from bandtrack.jit import kernel

# Deep frames keep this many steps in each 8-bit level. Without steps, the rounding error of a
# resize would put gradients on flat ground, and the features would normalise them to full size.
FINE_STEPS = 256
MIN_SAMPLES = 2  # per patch pixel and axis; a region with twice as many is thinned first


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

    def patch(self, extent: int) -> Floats:
        """The middle `extent` pixels as bands x size x size, area-averaged or interpolated."""
        count = self._count(extent)
        first = len(self._rows) // 2 - count // 2
        rows, columns = (where[first : first + count] for where in (self._rows, self._columns))
        return _resize(self._planes, rows, columns, self._size, self._steps)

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


@kernel
def _resize(planes: Floats, rows: Array, columns: Array, size: int, steps: int) -> Floats:
    """Resize planes[:, rows, columns] to whole steps, as OpenCV would but several times faster."""
    row_taps, row_weights = _taps(rows, size)
    column_taps, column_weights = _taps(columns, size)
    out = np.zeros((len(planes), size, size), np.float32)
    line = np.empty(planes.shape[2], np.float32)
    step = np.float32(1 / steps)
    for band in range(len(planes)):
        for y in range(size):
            line[:] = 0
            for tap in range(len(row_taps)):
                source, weight = planes[band, row_taps[tap, y]], row_weights[tap, y]
                for x in range(len(line)):
                    line[x] += weight * source[x]
            row = out[band, y]
            for tap in range(len(column_taps)):
                where, weights = column_taps[tap], column_weights[tap]
                for x in range(size):
                    row[x] += weights[x] * line[where[x]]
            for x in range(size):
                row[x] = step * np.floor(row[x] + np.float32(0.5))
    return out


@kernel
def _taps(pixels: Array, size: int) -> tuple[Array, Floats]:
    """Which of `pixels` each output reads, and with what weight: both are taps x size."""
    ratio = len(pixels) / size
    # Linear interpolation is the average over a span one pixel wide.
    span = max(ratio, 1.0)
    count = 1 if len(pixels) == size else int(np.ceil(span)) + 1
    taps, weights = np.empty((count, size), np.uint32), np.empty((count, size), np.float32)
    for i in range(size):
        start = (i + 0.5) * ratio - span / 2
        for tap in range(count):
            at = int(np.floor(start + 1e-9)) + tap
            taps[tap, i] = pixels[min(max(at, 0), len(pixels) - 1)]
            weights[tap, i] = max(min(at + 1, start + span) - max(at, start), 0) / span
    return taps, weights
