"""Which pixels of a frame a search window reads, and where its samples fall among them."""

import math
from typing import NamedTuple

from bandtrack.pipeline.layout import CELL, POSITION_FRACTION, patch_side

# A window whose samples would be further apart than this skips rows and columns of the frame,
# so that its cost does not grow with the target.
WINDOW_STEP = 1.0
MAX_STEP = 1.25  # that the core can resample


class Sampling(NamedTuple):
    """Patch sample i lies at crop pixel (phase + i * step) / 2**POSITION_FRACTION.

    Positions before the first point or after the last take that point's value.
    """

    phase: int
    step: int


class Span(NamedTuple):
    """Some `pixels` along an axis of the frame, `stride` apart."""

    start: int
    pixels: int
    stride: int

    @property
    def slice(self) -> slice:
        return slice(self.start, self.start + (self.pixels - 1) * self.stride + 1, self.stride)


def max_crop(grid: int) -> int:
    """The most crop pixels that a window has along one axis."""
    return math.ceil((patch_side(grid) - 1) * MAX_STEP) + 3


def window_axis(centre: float, cell: float, length: int, grid: int) -> tuple[Span, Sampling]:
    """The crop and sampling along an axis of `length` pixels, for cells `cell` pixels long.

    `centre` falls in the middle of cell grid // 2. The crop lies wholly inside the frame.
    """
    spacing = cell / CELL
    stride = max(math.ceil(spacing / WINDOW_STEP), 1)
    first = (centre - 0.5 - (1 + (grid + 1) * CELL / 2 - 0.5) * spacing) / stride
    step = spacing / stride
    end = (length - 1) // stride
    start = min(max(math.floor(first), 0), end)
    stop = min(max(math.floor(first + (patch_side(grid) - 1) * step) + 1, start), end)
    unit = 1 << POSITION_FRACTION
    sampling = Sampling(round((first - start) * unit), round(step * unit))
    return Span(start * stride, stop - start + 1, stride), sampling
