"""Contrast, 2-D entropy and target/background difference of every band, in float."""

import numpy as np

from bandtrack.arrays import Array
from bandtrack.bands.sums import LOG_BITS, WHITE, Region, Statistics, Sums, white_level
from bandtrack.box import Box
from bandtrack.frame import Frame
from bandtrack.jit import kernel

LEVELS = WHITE + 1
# Most bins of the histogram hold small counts, whose n log n is quicker looked up.
_SMALL_COUNTS = np.arange(4096)
_N_LOG_N = _SMALL_COUNTS * np.log2(np.maximum(_SMALL_COUNTS, 1))


def measure(frame: Frame, box: Box) -> Statistics:
    """C, E and D of each band of one frame, with the target in `box`."""
    region = Region.of(box, frame)
    sums = [band_sums(levels, region) for levels in to_levels(frame)]
    return Statistics.of(sums, frame, region)


def to_levels(frame: Frame) -> Array:
    """The frame as bands x H x W of uint8, under one gain."""
    white = white_level(frame)
    tiles = frame.tiles
    if tiles.dtype != np.uint16:
        with np.errstate(over="ignore"):  # a sample too large for the type is clipped anyway
            tiles, white = np.divide(tiles, white, dtype=np.float64), 1.0
    return _quantise(np.ascontiguousarray(tiles), WHITE / white)[: frame.bands]


def band_sums(levels: Array, region: Region) -> Sums:
    left, top, right, bottom = region
    total, steps = _levels_and_steps(levels, 0, 0, *levels.shape[::-1])
    target, target_steps = _levels_and_steps(levels, *region)
    border_steps = _border_steps(levels, top, bottom, left, right)
    border_steps += _border_steps(levels.T, left, right, top, bottom)
    n_log_n = round(_n_log_n(_joint_histogram(levels), _N_LOG_N) * (1 << LOG_BITS))
    background_steps = steps - target_steps - border_steps
    return Sums(target, total - target, target_steps, background_steps, border_steps, n_log_n)


def _border_steps(levels: Array, top: int, bottom: int, left: int, right: int) -> int:
    """The steps across the top and bottom edges of a region."""
    edges = [row for row in (top, bottom) if 0 < row < len(levels)]
    steps = (levels[row, left:right].astype(int) - levels[row - 1, left:right] for row in edges)
    return sum(int(step @ step) for step in steps)


@kernel
def _quantise(tiles: Array, gain: float) -> Array:
    height, lines, width, samples = tiles.shape
    planes = np.empty((lines * samples, height, width), np.uint8)
    scaled = np.empty(width * samples, np.uint8)
    for y in range(height):
        for line in range(lines):
            raw = tiles[y, line].ravel()
            for i in range(raw.size):
                level = raw[i] * gain + 0.5
                scaled[i] = np.int32(min(level, WHITE) if level > 0 else 0.0)  # NaN is black
            for sample in range(samples):
                row = planes[line * samples + sample, y]
                for x in range(width):
                    row[x] = scaled[np.uint64(x * samples + sample)]
    return planes


@kernel
def _levels_and_steps(
    levels: Array, left: int, top: int, right: int, bottom: int
) -> tuple[int, int]:
    """Within a rectangle: the sum of levels, and of squared steps between 4-neighbours."""
    total = steps = 0
    for y in range(top, bottom):
        row, above = levels[y, left:right], levels[max(y - 1, top), left:right]
        row_total = np.int32(0)
        for x in range(row.size):
            row_total = np.int32(row_total + row[x])
        total += int(row_total)
        steps += _squared_distance(row, above) + _squared_distance(row[1:], row[:-1])
    return total, steps


@kernel
def _squared_distance(a: Array, b: Array) -> int:
    total = np.int32(0)  # enough for the longest row, and twice as many lanes as int64
    for x in range(a.size):
        step = np.int32(a[x]) - np.int32(b[x])
        total = np.int32(total + step * step)
    return int(total)


@kernel
def _joint_histogram(levels: Array) -> Array:
    """Count each (level, rounded mean of its four neighbours), with edges replicated."""
    height, width = levels.shape
    counts = np.zeros(LEVELS * LEVELS, np.int32)
    padded = np.empty(width + 2, np.uint8)
    bins = np.empty(width, np.uint16)
    for y in range(height):
        row, above, below = levels[y], levels[max(y - 1, 0)], levels[min(y + 1, height - 1)]
        padded[0], padded[-1] = row[0], row[-1]
        for x in range(width):
            padded[x + 1] = row[x]
        for x in range(width):
            mean = (padded[x] + padded[x + 2] + above[x] + below[x] + 2) >> 2
            bins[x] = row[x] * LEVELS + mean
        for x in range(width):
            counts[bins[x]] += 1
    return counts


@kernel
def _n_log_n(counts: Array, small: Array) -> float:
    total = 0.0
    for i in range(counts.size):
        n = np.uint32(counts[i])
        if n > 1:
            total += small[n] if n < small.size else n * np.log2(n)
    return total
