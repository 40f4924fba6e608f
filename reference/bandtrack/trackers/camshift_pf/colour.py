"""The target's hue histogram, its back-projection, and the Bhattacharyya coefficient.

Hue means nothing in a grey pixel, so those have bins of their own. Brightness splits every bin.
"""

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.jit import kernel

HUES = 12
PALE, VIVID = 0.12, 0.45  # chroma over brightness: below the first a pixel is grey
DARK = 0.1  # of the scene's mean, added to that brightness so that noise in shadow has no hue
SHADES = 6  # levels of brightness in colour frames
GREY_SHADES = 16  # in grey frames, where they are all that there is
SHADE_SPREAD = 2.0  # half the levels lie within this many of the scene's spreads of its mean
BINS = (1 + 2 * HUES) * SHADES
RARE = 1e-3  # a colour with less than this share of the target says little


@kernel
def quantise(planes: Floats, grey: float, spread: float) -> Array:
    """Each pixel's bin, from one or three planes of a `Scene`."""
    count, height, width = planes.shape
    shades = GREY_SHADES if count == 1 else SHADES
    bins = np.empty((height, width), np.uint8)
    for y in range(height):
        for x in range(width):
            r, g, b = planes[0, y, x], planes[count // 2, y, x], planes[count - 1, y, x]
            brightness = (r + g + b) / 3
            shade = (brightness - grey) / (abs(brightness - grey) + SHADE_SPREAD * spread)
            level = min(max(int((shade + 1) / 2 * shades), 0), shades - 1)
            bins[y, x] = _tint(r, g, b, abs(brightness) + DARK) * SHADES + level
    return bins


@kernel
def _tint(r: float, g: float, b: float, brightness: float) -> int:
    """0 for grey, then the pale hues, then the vivid ones. Hue is that of HSV."""
    top = max(r, g, b)
    chroma = top - min(r, g, b)
    if not PALE * brightness < chroma < np.inf:
        return 0
    if top == r:
        sextant = 6 + (g - b) / chroma
    elif top == g:
        sextant = 2 + (b - r) / chroma
    else:
        sextant = 4 + (r - g) / chroma
    return 1 + int(sextant * HUES / 6 + 0.5) % HUES + HUES * (chroma > VIVID * brightness)


@kernel
def histogram(bins: Array, x: float, y: float, side: float) -> Floats:
    """The shares of the bins in a square around (x, y), under Epanechnikov's kernel."""
    counts = np.zeros(BINS)
    radius = side / 2
    for row in range(max(int(y - radius), 0), min(int(y + radius) + 1, bins.shape[0])):
        rest = radius**2 - (row + 0.5 - y) ** 2
        for column in range(max(int(x - radius), 0), min(int(x + radius) + 1, bins.shape[1])):
            counts[bins[row, column]] += max(rest - (column + 0.5 - x) ** 2, 0.0)
    return counts / max(counts.sum(), 1.0)


@kernel
def bhattacharyya(bins: Array, centres: Floats, side: float, target: Floats) -> Floats:
    """How like the target's histogram that around each centre is, from 0 to 1."""
    likeness = np.empty(len(centres))
    for i in range(len(centres)):
        likeness[i] = np.sqrt(histogram(bins, centres[i, 0], centres[i, 1], side) * target).sum()
    return likeness


def back_project(bins: Array, target: Floats, surround: Floats) -> Floats:
    """The probability that each pixel's colour is the target's rather than its surroundings'."""
    table = (target / (target + surround + RARE)).astype(np.float32)
    return table.take(bins)
