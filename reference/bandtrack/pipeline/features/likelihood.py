"""How likely each colour is to be the target's, from histograms of the target and its surround."""

import math

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.jit import kernel
from bandtrack.pipeline.layout import (
    CHROMA_OFFSET,
    CHROMA_SHIFT,
    COLOUR_BITS,
    COLOUR_STRIDE,
    COLOURS_PER_CELL,
    LEVELS,
)

STEPS = 1 << COLOUR_BITS
COLOURS = STEPS**3
_NEGLIGIBLE = np.float32(1e-12)  # shares fade to this and no further: denormal floats are slow


@kernel
def colours(patch: Floats) -> Array:
    """The histogram bin of every second pixel: its brightness, then two differences of planes."""
    side = (patch.shape[1] - 2) // COLOUR_STRIDE
    bins = np.empty((side, side), np.uint32)
    for row in range(side):
        y = 1 + COLOUR_STRIDE * row
        for column in range(side):
            x = 1 + COLOUR_STRIDE * column
            first, middle, last = patch[0, y, x], patch[1, y, x], patch[2, y, x]
            brightness = np.int32((first + middle + middle + last) * np.float32(STEPS / LEVELS / 4))
            chroma = _chroma(first - middle) * STEPS + _chroma(last - middle)
            bins[row, column] = brightness * STEPS**2 + chroma
    return bins


@kernel
def likelihood(bins: Array, histograms: Floats, pseudocount: float, out: Floats) -> None:
    """Fill `out`: each cell's mean of target / (target + surround), both with the pseudocount."""
    table = np.empty(COLOURS, np.float32)
    for colour in range(COLOURS):
        target = histograms[0, colour] + np.float32(pseudocount)
        table[colour] = target / (target + histograms[1, colour] + np.float32(pseudocount))
    for row in range(len(out)):
        for column in range(len(out)):
            total = np.float32(0)
            for y in range(COLOURS_PER_CELL):
                for x in range(COLOURS_PER_CELL):
                    total += table[bins[row * COLOURS_PER_CELL + y, column * COLOURS_PER_CELL + x]]
            out[row, column] = total * np.float32(1 / COLOURS_PER_CELL**2)


@kernel
def learn(
    histograms: Floats, bins: Array, shares: Floats, shift: tuple[float, float], rate: float
) -> None:
    """Fade both histograms by `rate`, and add the colours around the new centre, in place.

    `shares` is 2 x grid x grid, and `shift` is (y, x) in cells.
    """
    counts = histograms.ravel()
    for colour in range(counts.size):
        counts[colour] = max(counts[colour] * np.float32(1 - rate), _NEGLIGIBLE)
    side = len(bins)
    down = math.floor(shift[0] * COLOURS_PER_CELL + 0.5)
    across = math.floor(shift[1] * COLOURS_PER_CELL + 0.5)
    for kind in range(2):
        for y in range(max(-down, 0), side - max(down, 0)):
            for x in range(max(-across, 0), side - max(across, 0)):
                share = shares[kind, y // COLOURS_PER_CELL, x // COLOURS_PER_CELL]
                if share > 0:
                    histograms[kind, bins[y + down, x + across]] += np.float32(rate) * share


@kernel
def _chroma(difference: np.float32) -> np.int32:
    # Half a level more, because the fixed model rounds its planes to whole levels.
    step = (difference + np.float32(CHROMA_OFFSET + 0.5)) * np.float32(0.5**CHROMA_SHIFT)
    return np.int32(min(max(step, np.float32(0)), np.float32(STEPS - 1)))
