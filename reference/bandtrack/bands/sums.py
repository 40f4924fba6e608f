"""What the float, fixed and fabric forms of the band statistics share.

Each scales a frame to 8 bits by `white_level` and reduces every band to a few `Sums`.
`Statistics.of` turns those into the paper's contrast C, entropy E and difference D.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.box import Box
from bandtrack.frame import Frame

WHITE = 255  # the paper's weights balance C, E and D for 8-bit levels
SPARSE_PIXELS = 8192  # every fourth row and column of a 512x256 frame
# A sample more than twice as bright as 99.5% of the frame is a hot pixel or a glint.
BRIGHT_QUANTILE = 0.995
HOT_RATIO = 2.0


def white_level(frame: Frame) -> float:
    """The value that becomes 255 in every band: the peak of a sparse grid, hot pixels aside."""
    height, width, _ = frame.shape
    step = math.ceil(math.sqrt(height * width / SPARSE_PIXELS))
    sample = frame.crop(slice(None, None, step), slice(None, None, step)).cube().ravel()
    lit = sample[(sample > 0) & np.isfinite(sample)]
    if lit.size == 0:
        return 1.0
    rank = int(BRIGHT_QUANTILE * (lit.size - 1))
    brightest = np.partition(lit, rank)[rank:].astype(float)
    return float(brightest[brightest <= HOT_RATIO * brightest[0]].max())


class Region(NamedTuple):
    """The target's pixels: columns left to right - 1, and rows top to bottom - 1."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of(cls, box: Box, frame: Frame) -> "Region":
        rows, columns = box.pixels(*frame.shape[:2])
        return cls(columns.start, rows.start, columns.stop, rows.stop)


class Sums(NamedTuple):
    """One band's 8-bit levels, reduced. A step is the squared difference of two 4-neighbours."""

    target_levels: int
    background_levels: int
    target_steps: int
    background_steps: int
    border_steps: int  # pairs with one pixel in each region
    n_log_n: int  # over the counts of the (level, neighbours' mean) histogram, in LOG_UNITs


LOG_BITS = 12
LOG_UNIT = math.log10(2) / (1 << LOG_BITS)  # `n_log_n` is in bits, with LOG_BITS of fraction


class Statistics(NamedTuple):
    """C, E and D of the paper's equations 1 to 3, with one value a band."""

    contrast: Floats
    entropy: Floats
    difference: Floats

    @classmethod
    def of(cls, bands: Sequence[Sums], frame: Frame, region: Region) -> "Statistics":
        height, width, _ = frame.shape
        left, top, right, bottom = region
        rows, columns = bottom - top, right - left
        pixels, target_pixels = height * width, rows * columns
        pairs, target_pairs = _pairs(height, width), _pairs(rows, columns)
        border_pairs = rows * ((left > 0) + (right < width))
        border_pairs += columns * ((top > 0) + (bottom < height))

        sums = np.array(bands, dtype=np.float64).T
        target_levels, background_levels, target_steps, background_steps, _, n_log_n = sums
        contrast = (target_steps + background_steps + sums[4]) / max(pairs, 1)
        entropy = np.maximum(math.log10(pixels) - n_log_n * LOG_UNIT / pixels, 0)
        difference = _gap(target_levels, target_pixels, background_levels, pixels - target_pixels)
        difference += _gap(
            target_steps, target_pairs, background_steps, pairs - target_pairs - border_pairs
        )
        return cls(contrast, entropy, difference)


Measure = Callable[[Frame, Box], Statistics]


def _pairs(height: int, width: int) -> int:
    return height * (width - 1) + width * (height - 1)


def _gap(target: Floats, target_count: int, background: Floats, background_count: int) -> Floats:
    """The distance between two regions' means, or 0 if one of them is empty."""
    if target_count == 0 or background_count == 0:
        return np.zeros_like(target)
    return np.abs(target / target_count - background / background_count)
