"""What fHOG and SSHMG share: gradients, their lengths, and bilinear pooling into cells."""

import math

import numpy as np

from bandtrack.arrays import Ints
from bandtrack.features.definitions import BORDER_GAIN
from bandtrack.fixed.arithmetic import round_shift
from bandtrack.pipeline.layout import CELL
from bandtrack.trackers.bacf.fixed.resize import LEVEL_FRACTION

LENGTH_BITS = 3  # that a gradient's length has beyond its components
# A faint gradient is normalised to full size, so histograms keep far more than a patch's bits.
HISTOGRAM_FRACTION = 14
FEATURE_FRACTION = 16
CONSTANT_FRACTION = 16  # slopes, cosines and gains, which fill a multiplier's 18-bit input
_RECIPROCAL_BITS = 44  # leaves 16 bits in the reciprocal of the greatest norm
_WEIGHT_BITS = (2 * CELL * CELL).bit_length() - 1  # a pixel's weight along one axis


def constant(value: float) -> int:
    return round(math.ldexp(value, CONSTANT_FRACTION))


def steps(values: Ints, axis: int) -> Ints:
    """Twice the gradient: central differences inside, and doubled one-sided ones at the ends."""
    out = np.zeros_like(values)
    source, target = values.swapaxes(0, axis), out.swapaxes(0, axis)
    if len(source) > 1:
        np.subtract(source[2:], source[:-2], out=target[1:-1])
        target[0], target[-1] = 2 * (source[1] - source[0]), 2 * (source[-1] - source[-2])
    return out


def root(square: Ints, bits: int = 0) -> Ints:
    """The nearest integer to the square root times 2**bits. IEEE roots are alike everywhere."""
    return np.asarray(np.rint(np.sqrt(square << 2 * bits)), np.int64)


def divide(values: Ints, norm: Ints) -> Ints:
    """Quotients up to about 1 as features, by one reciprocal for each norm. 0 / 0 is 0."""
    reciprocal = (1 << _RECIPROCAL_BITS) // np.maximum(norm, 1)
    return round_shift(values * reciprocal, _RECIPROCAL_BITS - FEATURE_FRACTION)


def pool(lengths: Ints, bins: Ints, count: int) -> Ints:
    """Exact sums of the votes of ... x H x W pixels, as `count` x H / CELL x W / CELL.

    Lengths are those of `steps`, with LENGTH_BITS more. `finish` makes histograms of the sums.
    """
    rows, columns = (side // CELL + 2 for side in lengths.shape[-2:])
    (top, down), (left, across) = (_taps(side) for side in lengths.shape[-2:])
    places = (bins * (rows * columns) + (top[:, None] * columns + left)).ravel().astype(np.intp)
    sums = np.zeros((count, rows, columns), np.int64)
    for y in range(2):
        weighted = lengths * down[y][:, None]
        for x in range(2):
            # Doubles hold these sums exactly.
            part = np.bincount(places, (weighted * across[x]).ravel(), sums.size)
            cells = part.astype(np.int64).reshape(sums.shape)
            sums[:, y:, x:] += cells[:, : rows - y, : columns - x]
    return sums[:, 1:-1, 1:-1]


def finish(sums: Ints) -> Ints:
    """Histograms with HISTOGRAM_FRACTION, whose border cells make up for the votes they miss."""
    fraction = LEVEL_FRACTION + 1 + LENGTH_BITS + 2 * _WEIGHT_BITS
    cells = round_shift(sums, fraction - HISTOGRAM_FRACTION)
    for border in cells[:, 0], cells[:, -1], cells[:, :, 0], cells[:, :, -1]:
        border[:] = round_shift(border * constant(BORDER_GAIN), CONSTANT_FRACTION)
    return cells


def _taps(side: int) -> tuple[Ints, Ints]:
    """The first of each pixel's two cells, counting a spare one, and the weight of each."""
    first, far = np.divmod(2 * np.arange(side, dtype=np.int64) + 1 + CELL, 2 * CELL)
    return first, np.stack([2 * CELL - far, far])
