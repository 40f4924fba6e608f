"""Axis-aligned boxes, in pixels of the cube."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from bandtrack.errors import InputError


class Box(NamedTuple):
    """The region from (x, y) to (x + w, y + h). Pixel i spans i to i + 1."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, centre_x: float, centre_y: float, w: float, h: float) -> "Box":
        return cls(centre_x - w / 2, centre_y - h / 2, w, h)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    def pixels(self, height: int, width: int) -> tuple[slice, slice]:
        """The rows and columns of a frame that the box covers: always at least one of each."""
        return _span(self.y, self.h, height), _span(self.x, self.w, width)


def _span(start: float, length: float, limit: int) -> slice:
    first = min(max(math.floor(start + 0.5), 0), limit - 1)
    return slice(first, min(max(math.floor(start + length + 0.5), first + 1), limit))


# A box may overhang the frame, but one this many times its size is a mistake of units.
MAX_OVERHANG = 16


def first_box(values: Iterable[float], height: int, width: int) -> Box:
    """Check a box that is to start a track in a frame of the given size."""
    try:
        box = Box(*(float(value) for value in values))
    except (TypeError, ValueError) as error:
        raise InputError(f"a box is four numbers x, y, w, h, not {values!r}") from error
    text = ",".join(f"{value:g}" for value in box)
    if not all(math.isfinite(value) for value in box):
        raise InputError(f"the box {text} has a value that is not finite")
    if box.w <= 0 or box.h <= 0:
        raise InputError(f"the box {text} is empty: its width and height must be above 0")
    if box.x >= width or box.y >= height or box.x + box.w <= 0 or box.y + box.h <= 0:
        raise InputError(f"the box {text} lies outside the {width}x{height} frame")
    if max(box.w, box.h) > MAX_OVERHANG * max(width, height):
        raise InputError(f"the box {text} is far larger than the {width}x{height} frame")
    return box
