"""Fill values and wild samples that no header declares, which trackers must take as they do NaN.

Only a fixed number of samples is looked at, and a frame is screened only where it is read, so
neither cost grows with the frame.
"""

import math
from dataclasses import replace

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.box import Box
from bandtrack.frame import Frame

# A sample is wild if it is this many times beyond the usual ones.
HEADROOM = 32
# In a scene without negative values, one that is this share of the bright end below zero is wild.
_UNDERSHOOT = 0.25
_OUTLIERS = 0.05  # the usual samples leave out this share at each end
_SCENE_SAMPLES, _TARGET_SIDE = 1024, 48
_LOW_FILLS, _HIGH_FILLS = (-32768, -32767, -9999, -999), (9999, 32767, 65535)
_FILL_GAP = 4  # a high fill is this many times the bright end, or it may be saturation
_HUGE, _CLIMATE_FILL = 1e30, 1e20


def screen(
    frame: Frame, box: Box | None = None, before: tuple[float, float] | None = None
) -> Frame:
    """The frame, with NaN for samples far outside the range of its scene and of the target.

    The range takes in one from `before`, so a track follows the light and keeps its target.
    Unsigned frames stay as they are: their range is bounded, and they have no NaN.
    """
    if frame.dtype.kind == "u":
        return frame
    values = _scene_samples(frame)
    scene, fill = _usual(values), _high_fill(values, frame, box)
    usual = [scene] + ([] if box is None else [_target(frame, box, fill)])
    ranges = [_widened(*ends) for ends in usual if ends] + ([before] if before else [])
    if not ranges:
        return frame
    lows, highs = zip(*ranges, strict=True)
    filled = fill > _FILL_GAP * max((ends[1] for ends in usual if ends), default=fill)
    high = min(max(highs), fill - 0.5) if filled else max(highs)
    return replace(frame, valid=(min(lows), high))


def _widened(low: float, high: float) -> tuple[float, float]:
    reach = max(high, -low)
    least = -_UNDERSHOOT * high if low >= -_OUTLIERS * high else -HEADROOM * reach
    fills = [fill + 0.5 for fill in _LOW_FILLS if fill < low - _UNDERSHOOT * reach]
    return max([least, *fills]), HEADROOM * reach


def _scene_samples(frame: Frame) -> Floats:
    """A sparse grid's values, in order."""
    height, width, bands = frame.shape
    side = math.isqrt(_SCENE_SAMPLES // min(bands, 16))
    grid = frame.crop(
        *(slice(size // side // 2, None, size // side or 1) for size in (height, width))
    )
    values = np.sort(grid.cube()[..., :: bands // 16 or 1], axis=None).astype(np.float64)
    return values[_is_plausible(values)]


def _is_plausible(values: Floats) -> Array:
    plausible: Array = (abs(values) < _HUGE) & (abs(values / _CLIMATE_FILL - 1) > 1e-6)
    return plausible


def _high_fill(values: Floats, frame: Frame, box: Box | None) -> float:
    """A usual fill that covers part of the scene, and not just a saturated target; or else NaN."""
    if not values.size or values[-1] not in _HIGH_FILLS:
        return math.nan
    target = _OUTLIERS if box is None else box.w * box.h / math.prod(frame.shape[:2])
    return float(values[-1]) if (values == values[-1]).mean() > 2 * target else math.nan


def _usual(values: Floats) -> tuple[float, float] | None:
    # A fill may cover most of the frame, but it is one value, and the least or the greatest.
    values = values[(values > values[:1]) & (values < values[-1:])] if values.size else values
    if not values.size:
        return None
    ends = int(_OUTLIERS * values.size)
    return float(values[ends]), float(values[-1 - ends])


def _target(frame: Frame, box: Box, fill: float) -> tuple[float, float] | None:
    """A target may far outshine its scene. Unlike a wild sample, it does so in 2x2 pixels."""
    spans = box.pixels(*frame.shape[:2])
    thinned = (slice(s.start, s.stop, (s.stop - s.start) // _TARGET_SIDE + 1) for s in spans)
    values = frame.crop(*thinned).cube().astype(np.float64)
    values[~_is_plausible(values) | np.isin(values, [*_LOW_FILLS, fill])] = np.nan
    least = np.fmin.reduce(values, axis=None)
    if least < 0 and least.is_integer():  # A fill such as -1.
        values[values == least] = np.nan
    blocks = _blocks(values)
    low = np.fmin.reduce(blocks.max(axis=0), axis=None)
    high = np.fmax.reduce(blocks.min(axis=0), axis=None)
    return None if np.isnan(low) or not (low or high) else (float(low), float(high))


def _blocks(values: Array) -> Array:
    """The four corners of each 2x2 block, or of a thinner one if the box is a pixel thin."""
    rows, columns = ([slice(-1), slice(1, None)] if n > 1 else [slice(1)] for n in values.shape[:2])
    return np.stack([values[y, x] for y in rows for x in columns])
