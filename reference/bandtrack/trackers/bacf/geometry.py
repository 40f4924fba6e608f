"""BACF's grid, label, window and mask, which the first box fixes. Pairs are (rows, columns)."""

import math
from dataclasses import dataclass

import numpy as np
import scipy.fft

from bandtrack.arrays import Floats
from bandtrack.box import Box
from bandtrack.pipeline.layout import CELL
from bandtrack.trackers.cyclic import signed_indices

SEARCH = 5  # the side of the search region, in units of sqrt(w h)
MAX_SIDE = 50  # cells
MIN_SIDE = 5  # ours: the window leaves nothing of a smaller grid
SMALL_GRID = 0.75 * MAX_SIDE  # cells shrink until the grid would be this wide
LABEL_WIDTH = 1 / 16
SCALE_STEP = 1.01
MIN_REGION = 5  # pixels

Pixel = tuple[int, int]


def nearest(value: float) -> int:
    """Round halves away from zero, as MATLAB does."""
    return int(math.copysign(math.floor(abs(value) + 0.5), value))


@dataclass(frozen=True)
class Geometry:
    """At scale s, `patch` x s frame pixels become `side` cells, and the target is `base` x s."""

    cell: int
    side: int
    base: tuple[float, float]
    first_centre: Pixel
    first_scale: float
    frame: tuple[int, int]

    @classmethod
    def of(
        cls, box: Box, frame: tuple[int, int], shrink_cells: bool, cells: int | None = None
    ) -> "Geometry":
        """Given `cells`, the search region is stretched or shrunk to a grid of that side."""
        height, width = max(math.floor(box.h), 1), max(math.floor(box.w), 1)
        region = SEARCH * math.sqrt(height * width)
        cell = min(CELL, math.ceil(region / SMALL_GRID)) if shrink_cells else CELL
        scale = region / (cells * cell) if cells else max(1.0, region / (MAX_SIDE * cell))
        side = max(nearest(region / scale / cell), MIN_SIDE)
        centre = math.floor(box.y + height // 2), math.floor(box.x + width // 2)
        return cls(cell, side, (height / scale, width / scale), centre, scale, frame)

    @property
    def patch(self) -> int:
        return self.side * self.cell

    @property
    def support(self) -> tuple[int, int]:
        """The filter's size in cells."""
        rows, columns = (min(max(_floor(b / self.cell), 1), self.side) for b in self.base)
        return rows, columns

    def mask(self) -> Floats:
        mask = np.zeros((self.side, self.side), np.float32)
        rows, columns = self.support
        top, left = self.side // 2 - rows // 2, self.side // 2 - columns // 2
        mask[top : top + rows, left : left + columns] = 1
        return mask

    def label(self) -> Floats:
        """The spectrum, which is real, of a Gaussian at the origin."""
        sigma = LABEL_WIDTH * math.sqrt(math.prod(self.support))
        profile = np.exp(-0.5 * (signed_indices(self.side) / sigma) ** 2)
        spectrum: Floats = scipy.fft.rfft2(np.outer(profile, profile)).real.astype(np.float32)
        return spectrum

    def window(self) -> Floats:
        return np.outer(np.hanning(self.side), np.hanning(self.side)).astype(np.float32)

    def clamp_scale(self, scale: float) -> float:
        """Keep the region above a few pixels, and the target from outgrowing the frame."""
        fit = min(self.frame[0] / self.base[0], self.frame[1] / self.base[1])
        low = SCALE_STEP ** math.ceil(math.log(MIN_REGION / self.patch, SCALE_STEP))
        high = SCALE_STEP ** math.floor(math.log(fit, SCALE_STEP))
        return min(max(scale, low), max(high, self.first_scale))

    def clamp_centre(self, row: int, column: int) -> Pixel:
        return min(max(row, 0), self.frame[0] - 1), min(max(column, 0), self.frame[1] - 1)

    def box(self, centre: Pixel, scale: float) -> Box:
        height, width = (max(_floor(b * scale), 1) for b in self.base)
        return Box(*map(float, (centre[1] - width // 2, centre[0] - height // 2, width, height)))


def _floor(value: float) -> int:
    """A side divided by a scale and multiplied again must not lose a pixel to rounding error."""
    return math.floor(value + 1e-9)
