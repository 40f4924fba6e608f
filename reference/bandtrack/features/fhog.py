"""Felzenszwalb's HOG in Dollár's variant, and the band-by-band form of it (BHOG)."""

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.features import definitions
from bandtrack.features.cell_histograms import finish, new_histograms, spread, vote
from bandtrack.features.definitions import AXES, DIRECTIONS, ENERGY_FLOOR
from bandtrack.features.differences import row_gradients
from bandtrack.jit import kernel

BLOCKS = 4
CHANNELS = DIRECTIONS + AXES + BLOCKS
CLIP = np.float32(definitions.CLIP)
TEXTURE_GAIN = np.float32(definitions.TEXTURE_GAIN)
_EDGES = tuple(map(np.float32, definitions.DIRECTION_EDGES))


def fhog(planes: Array, cell: int = 4) -> Floats:
    """31 x rows x columns features of planes x H x W pixels, at least one cell, from 0 to 255.

    Each pixel takes the gradient of the plane in which it is steepest.
    """
    return _fhog(np.ascontiguousarray(planes, np.float32)[None], cell)


def bhog(planes: Array, cell: int = 4) -> Floats:
    """The fHOG of each plane alone, stacked: 31 channels a plane."""
    return _fhog(np.ascontiguousarray(planes, np.float32)[:, None], cell)


@kernel
def _fhog(images: Floats, cell: int) -> Floats:
    count, _, height, width = images.shape
    out = np.zeros((count * CHANNELS, height // cell, width // cell), np.float32)
    for index in range(count):
        channels = out[index * CHANNELS : (index + 1) * CHANNELS]
        _normalise(_histograms(images[index], cell), cell, channels)
    return out


@kernel
def _histograms(planes: Floats, cell: int) -> Floats:
    count, height, width = planes.shape
    line, rows = new_histograms(height, width, DIRECTIONS, cell)
    work = np.empty((5, width), np.float32)
    gx, gy, other_x, other_y, magnitude = work[0], work[1], work[2], work[3], work[4]
    bins = np.empty(width, np.uint32)
    for y in range(height // cell * cell):
        row_gradients(planes[0], y, gx, gy)
        for index in range(1, count):
            row_gradients(planes[index], y, other_x, other_y)
            _keep_steeper(gx, gy, other_x, other_y)
        _polar(gx, gy, magnitude, bins)
        vote(line, magnitude, bins, cell)
        spread(line, y, cell, rows)
    return finish(rows)


@kernel
def _keep_steeper(gx: Floats, gy: Floats, other_x: Floats, other_y: Floats) -> None:
    for x in range(len(gx)):
        a, b, c, d = gx[x], gy[x], other_x[x], other_y[x]
        steeper = c * c + d * d > a * a + b * b
        gx[x] = c if steeper else a
        gy[x] = d if steeper else b


@kernel
def _polar(gx: Floats, gy: Floats, magnitude: Floats, bins: Array) -> None:
    """Find the nearest of 18 directions by comparing slopes, which needs no arctangent."""
    for x in range(len(gx)):
        dx, dy = gx[x], gy[x]
        run, rise = abs(dx), abs(dy)
        magnitude[x] = np.sqrt(dx * dx + dy * dy)
        nearest = (rise > run * _EDGES[0]) + (rise > run * _EDGES[1])
        nearest += (rise > run * _EDGES[2]) + (rise > run * _EDGES[3])
        # Vertical gradients are common and lie on an edge: down is bin 5, and up is bin 14.
        upwards = dy < 0
        mirrored = (dx >= 0) if upwards else (dx <= 0)
        nearest = (AXES - nearest if mirrored else nearest) + AXES * upwards
        bins[x] = 0 if nearest == DIRECTIONS else nearest


@kernel
def _normalise(histograms: Floats, cell: int, out: Floats) -> None:
    """Divide by the energy of each of a cell's four blocks, clip, and sum. `out` starts at 0."""
    _, height, width = histograms.shape
    axes = histograms[:AXES] + histograms[AXES:]
    gains = _block_gains(axes, cell)
    for block in range(BLOCKS):
        gain, texture = gains[block].ravel(), out[DIRECTIONS + AXES + block].ravel()
        for index in range(DIRECTIONS):
            votes, channel = histograms[index].ravel(), out[index].ravel()
            for i in range(height * width):
                clipped = min(votes[i] * gain[i], CLIP)
                channel[i] += np.float32(0.5) * clipped
                texture[i] += TEXTURE_GAIN * clipped
        for index in range(AXES):
            votes, channel = axes[index].ravel(), out[DIRECTIONS + index].ravel()
            for i in range(height * width):
                channel[i] += np.float32(0.5) * min(votes[i] * gain[i], CLIP)


@kernel
def _block_gains(axes: Floats, cell: int) -> Floats:
    """For each cell, 1 / norm of the 2x2 blocks down-right, up-right, down-left and up-left."""
    _, height, width = axes.shape
    energy = np.zeros((height, width), np.float32)
    total = energy.ravel()
    for index in range(AXES):
        votes = axes[index].ravel()
        for i in range(total.size):
            total[i] += votes[i] * votes[i]
    floor = np.float32(ENERGY_FLOOR / cell**4)
    padded = np.empty((height + 1, width + 1), np.float32)
    for y in range(height + 1):
        top = max(min(y - 1, height - 2), 0)
        upper, lower, row = energy[top], energy[min(top + 1, height - 1)], padded[y]
        row[1] = 1 / np.sqrt(upper[0] + lower[0] + floor)  # stands if there is only one column
        for x in range(width - 1):
            block = upper[x] + upper[x + 1] + lower[x] + lower[x + 1]
            row[x + 1] = np.float32(1) / np.sqrt(block + floor)
        row[0], row[width] = row[1], row[max(width - 1, 1)]
    gains = np.empty((BLOCKS, height, width), np.float32)
    for block in range(BLOCKS):
        for y in range(height):
            source, target = padded[y + 1 - block % 2, 1 - block // 2 :], gains[block, y]
            for x in range(width):
                target[x] = source[x]
    return gains
