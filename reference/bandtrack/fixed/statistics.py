"""The bit-true band statistics.

They differ from float in three ways. The gain has 16 fraction bits. Logarithms come from a table.
And the histogram keeps only the low `mean_bits` of the neighbours' mean: a pixel lies close to
that mean, so the high bits say little, and dropping them saves most of the memory. That can only
lower E, by at most log10(2) a dropped bit, and on real frames by far less.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from bandtrack.arrays import Array, Ints
from bandtrack.bands.sums import LOG_BITS, WHITE, Measure, Region, Statistics, Sums, white_level
from bandtrack.box import Box
from bandtrack.errors import InputError
from bandtrack.fixed.arithmetic import round_shift
from bandtrack.fixed.config import CoreConfig
from bandtrack.frame import Frame

SAMPLE_BITS = 16
LEVEL_BITS = 8
GAIN_FRACTION = 16
GAIN_BITS = LEVEL_BITS + GAIN_FRACTION
MEAN_BITS = 6  # the fewest at which real HOT bands rank by entropy as they do in float
MAX_SIDE = 4096  # the line buffer's length, which also bounds every count and sum
TABLE_BITS = 8
# Other types of sample are scaled so that white is this: a whole number of counts to each level.
_CONVERTED_WHITE = WHITE << LEVEL_BITS

_COUNTS = np.arange((1 << TABLE_BITS) + 1)
# What n log2 n gains as a count goes from n to n + 1.
LOG_STEPS = np.diff(np.rint(_COUNTS * np.log2(np.maximum(_COUNTS, 1)) * 2**LOG_BITS)).astype(
    np.int64
)

# (frame of uint8 or uint16, band, gain, region) -> that band's sums
Summer = Callable[[Frame, int, int, Region], Sums]


def band_sums(
    frame: Frame, band: int, gain: int, region: Region, mean_bits: int = MEAN_BITS
) -> Sums:
    """What the fabric's statistics block gives for one band."""
    scaled = round_shift(frame.band(band).astype(np.int64) * gain, GAIN_FRACTION)
    levels = np.minimum(scaled, WHITE)
    padded = np.pad(levels, 1, mode="edge")
    mean = round_shift(
        padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:], 2
    )
    bins = (levels << mean_bits) | (mean & ((1 << mean_bits) - 1))

    left, top, right, bottom = region
    target = int(levels[top:bottom, left:right].sum())
    across, down = np.diff(levels, axis=1) ** 2, np.diff(levels, axis=0) ** 2
    inside = int(
        across[top:bottom, left : right - 1].sum() + down[top : bottom - 1, left:right].sum()
    )
    touching = int(across[top:bottom, max(left - 1, 0) : right].sum())
    touching += int(down[max(top - 1, 0) : bottom, left:right].sum())
    return Sums(
        target_levels=target,
        background_levels=int(levels.sum()) - target,
        target_steps=inside,
        background_steps=int(across.sum() + down.sum()) - touching,
        border_steps=touching - inside,
        n_log_n=n_log_n(np.bincount(bins.ravel().astype(np.intp))),
    )


def n_log_n(counts: Array) -> int:
    """The sum of n log2 n, built up one count at a time as the fabric does."""
    totals = np.cumsum(log_step(np.arange(counts.max(), dtype=np.int64)))
    return int(totals[counts[counts > 0] - 1].sum())


def log_step(count: Ints) -> Ints:
    """`LOG_STEPS`, carried past its end: a count twice as large gains one more bit."""
    shift = np.maximum(np.frexp(count)[1].astype(np.int64) - TABLE_BITS, 0)
    step: Ints = LOG_STEPS[count >> shift] + (shift << LOG_BITS)
    return step


def measure(frame: Frame, box: Box, sums: Summer = band_sums) -> Statistics:
    """C, E and D of each band, from the model's sums or from the fabric's."""
    height, width, bands = frame.shape
    if max(height, width) > MAX_SIDE:
        raise InputError(
            f"fixed-point band statistics take frames up to {MAX_SIDE} pixels a side, "
            f"not {width}x{height}: list the bands, or use the separability method"
        )
    white = white_level(frame)
    if not frame.is_digital:
        frame, white = _to_words(frame, white), _CONVERTED_WHITE
    gain = round((WHITE << GAIN_FRACTION) / white)
    region = Region.of(box, frame)
    return Statistics.of([sums(frame, band, gain, region) for band in range(bands)], frame, region)


def fixed_measure(config: CoreConfig) -> Measure:
    """C, E and D as the core computes them."""
    sums = partial(band_sums, mean_bits=config.entropy_bits)
    return partial(measure, sums=sums)


def _to_words(frame: Frame, white: float) -> Frame:
    return frame.digitised(lambda values: values / white * _CONVERTED_WHITE, _CONVERTED_WHITE)
