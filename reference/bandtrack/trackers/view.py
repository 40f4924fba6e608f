"""The part of a frame around a target, from which patches are cut at any place and scale."""

import math
from collections.abc import Sequence

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.frame import Frame
from bandtrack.jit import kernel
from bandtrack.trackers.patches import Surroundings
from bandtrack.trackers.resize import resize

MAX_SAMPLES = 256  # a side, which bounds the cost of a long thin box
OUTLIERS = 0.01  # the usual range leaves out this share of samples at each end
HEADROOM = 0.25  # of that range, kept above and below it


class View:
    """A square of `extent` pixels around `centre` = (x, y), with a sample every `pitch` or so.

    `planes` is bands x samples x samples, from 0 to 255 with fractions for deep frames.
    """

    def __init__(
        self,
        frame: Frame,
        bands: Sequence[int],
        centre: tuple[float, float],
        extent: float,
        pitch: float,
    ) -> None:
        pitch = max(pitch, extent / MAX_SAMPLES, 1)
        # Thinning here, and an even count, leave no doubt about where each sample lies.
        stride = max(int(pitch / 1.5), 1)
        thinned = frame.crop(slice(None, None, stride), slice(None, None, stride))
        half = math.ceil(extent / stride / 2) + 1
        size = round(2 * half * stride / pitch)
        x, y = (round((value - 0.5) / stride + 0.5) for value in centre)
        around = Surroundings(thinned, bands, (y - 1, x - 1), 2 * half, size)
        self.flat = around.flat
        self.planes = resize(*around.cut(2 * half))
        if frame.dtype != np.uint8:
            _clip_outliers(self.planes)
        self._corner = (np.array([x, y]) - half - 0.5) * stride + 0.5
        self._pitch = 2 * half * stride / size

    def cut(self, planes: Floats, boxes: Floats, side: int) -> Floats:
        """Boxes x planes x side x side. `planes` covers the view, at any resolution.

        Each row of `boxes` is a centre's x and y, a width and a height, in pixels of the frame.
        """
        pitch = self._pitch * self.planes.shape[-1] / planes.shape[-1]
        local = (boxes - np.append(self._corner, [0, 0])) / pitch
        return _bilinear(np.ascontiguousarray(planes, np.float32), local, side)


def _clip_outliers(planes: Floats) -> None:
    """A thermal scene can span 200 counts at 7,000, so that one dead pixel would outweigh it."""
    ordered = np.sort(planes[:, ::2, ::2], axis=None)
    ends = int(OUTLIERS * len(ordered))
    low, high = ordered[ends], ordered[-1 - ends]
    if high > low:
        planes.clip(low - HEADROOM * (high - low), high + HEADROOM * (high - low), out=planes)


@kernel
def _bilinear(planes: Floats, boxes: Floats, side: int) -> Floats:
    count, height, width = planes.shape
    out = np.empty((len(boxes), count, side, side), np.float32)
    taps, shares = np.empty((2, side), np.uint32), np.empty((2, side), np.float32)
    line = np.empty(width, np.float32)
    for index in range(len(boxes)):
        x, y, w, h = boxes[index]
        _place(x, w, width, taps[0], shares[0])
        _place(y, h, height, taps[1], shares[1])
        first, last = taps[0, 0], taps[0, -1] + np.uint32(2)
        for plane in range(count):
            for row in range(side):
                top, down = taps[1, row], shares[1, row]
                for at in range(first, last):
                    upper = planes[plane, top, at]
                    line[at] = upper + down * (planes[plane, top + np.uint32(1), at] - upper)
                for column in range(side):
                    at = taps[0, column]
                    step = line[at + np.uint32(1)] - line[at]
                    out[index, plane, row, column] = line[at] + shares[0, column] * step
    return out


@kernel
def _place(centre: float, length: float, limit: int, taps: Array, shares: Floats) -> None:
    """For each sample along an axis, the pixel before it and the share of the one after."""
    for i in range(len(taps)):
        at = min(max(centre + length * ((i + 0.5) / len(taps) - 0.5) - 0.5, 0.0), limit - 1.0)
        taps[i] = min(int(at), limit - 2)
        shares[i] = at - taps[i]
