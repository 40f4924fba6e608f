"""The grid x grid weights of a track. The target's centre is cell (grid / 2, grid / 2)."""

import math
from typing import NamedTuple

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.pipeline.layout import COLOURS_PER_CELL
from bandtrack.trackers.fast.settings import Settings

MIN_CELLS = 3.0  # across the target, however thin it is


class Footprint(NamedTuple):
    """The target's size in cells. It never changes: the cells grow and shrink with the target."""

    width: float
    height: float

    @classmethod
    def of(cls, width: float, height: float, grid: int, settings: Settings) -> "Footprint":
        shape = math.sqrt(width / height) ** (1 - settings.squareness)
        sides = (grid / settings.region * factor for factor in (shape, 1 / shape))
        return cls(*(min(max(side, MIN_CELLS), grid / 2) for side in sides))

    @property
    def side(self) -> float:
        return math.sqrt(self.width * self.height)


def weight_maps(target: Footprint, grid: int, settings: Settings) -> dict[str, Floats]:
    """The maps of `bandtrack.fixed.program.MAPS`, as real numbers, with no spectrum transposed."""
    offset = np.arange(grid) - grid / 2
    shift = np.fft.ifftshift(offset)

    def rectangle(extent: float) -> Floats:
        """How much of each cell a box of `extent` target sizes covers."""
        down, across = (
            np.clip(side * extent / 2 - abs(offset) + 0.5, 0, 1)
            for side in (target.height, target.width)
        )
        return np.outer(down, across)

    def gaussian(precision: float) -> Floats:
        line = np.exp(-precision * (shift / target.side) ** 2 / 2)
        return np.outer(line, line)

    hann = np.cos(np.pi * offset / grid) ** (2 * settings.taper)
    radius = (2 * offset[:, None] / target.height) ** 2 + (2 * offset / target.width) ** 2
    return {
        "window": np.outer(hann, hann),
        "mask": rectangle(settings.mask),
        "support": rectangle(settings.support),
        "prior": gaussian(settings.prior),
        "label": _unit_spectrum(gaussian(settings.label**-2)),
        "box_filter": _unit_spectrum(rectangle(settings.mask)),
        "target": _shares(rectangle(settings.core) * np.exp(-settings.roundness * radius)),
        "surround": _shares(rectangle(settings.surround) - rectangle(settings.margin)),
        **_size_maps(target, offset, settings),
    }


def moment_unit(target: Footprint, settings: Settings) -> float:
    """The length, in cells, that counts as 1 in the maps of the size's moments."""
    return settings.reach * max(target)


def _size_maps(target: Footprint, offset: Floats, settings: Settings) -> dict[str, Floats]:
    maps = {}
    # Flow is measured between a cell and the next, half a cell further along its axis.
    for axis, x, y in (("x", offset + 0.5, offset), ("y", offset, offset + 0.5)):
        distance = (y[:, None] / target.height) ** 2 + (x / target.width) ** 2
        weight = np.exp(-((distance / settings.reach**2) ** (settings.edge / 2)) / 2)
        weight[-1] = weight[:, -1] = 0
        position = (x if axis == "x" else y[:, None]) / moment_unit(target, settings)
        maps[f"flow_weight_{axis}"], maps[f"inertia_{axis}"] = (
            weight * position,
            weight * position**2,
        )
    return maps


def _unit_spectrum(symmetric: Floats) -> Floats:
    spectrum: Floats = np.fft.fft2(symmetric / symmetric.sum()).real
    return spectrum


def _shares(weights: Floats) -> Floats:
    shares: Floats = weights / (weights.sum() * COLOURS_PER_CELL**2)
    return shares
