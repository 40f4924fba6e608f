"""The spectral-spatial histogram of multidimensional gradients, as MHT defines it."""

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.features import definitions
from bandtrack.features.cell_histograms import finish, new_histograms, spread, vote
from bandtrack.features.definitions import GROUP, SPATIAL_BINS, SPECTRAL_BINS
from bandtrack.features.differences import row_gradients, slope
from bandtrack.jit import kernel

BLOCK = 4  # cells normalised together
CLIP = np.float32(definitions.CLIP)
EPSILON = np.float32(2.2e-16)
_AZIMUTHS = tuple(map(np.float32, definitions.AZIMUTH_EDGES))
_RISING, _STEEP = map(np.float32, definitions.ELEVATION_EDGES)


def sshmg(planes: Array, cell: int = 4) -> Floats:
    """Features of bands x H x W pixels: 52 channels for each four bands, x rows x columns.

    The spatial channels of all groups come first (36 each), then the spectral ones (16 each).
    Copies of the last bands fill an incomplete group.
    """
    order = np.array(definitions.grouped_bands(len(planes)))
    return _sshmg(np.ascontiguousarray(planes, np.float32), order, cell)


@kernel
def _sshmg(planes: Floats, order: Array, cell: int) -> Floats:
    groups = -(-len(order) // GROUP)
    spatial, spectral = BLOCK * SPATIAL_BINS, BLOCK * SPECTRAL_BINS
    shape = (groups * (spatial + spectral), planes.shape[1] // cell, planes.shape[2] // cell)
    out = np.empty(shape, np.float32)
    for group in range(groups):
        azimuths, elevations = _marginals(_joint_histograms(planes, order, group * GROUP, cell))
        _normalise(azimuths, out[group * spatial :])
        _normalise(elevations, out[groups * spatial + group * spectral :])
    return out


@kernel
def _joint_histograms(planes: Floats, order: Array, first: int, cell: int) -> Floats:
    """Pool the group that starts at band `first`. A vote for both angles at once costs half."""
    _, height, width = planes.shape
    line, rows = new_histograms(height, width, SPATIAL_BINS * SPECTRAL_BINS, cell)
    work = np.empty((4, width), np.float32)
    gx, gy, gz, magnitude = work[0], work[1], work[2], work[3]
    bins = np.empty(width, np.uint32)
    for y in range(height // cell * cell):
        for band in range(first, min(first + GROUP, len(order))):
            before, after = max(band - 1, 0), min(band + 1, len(order) - 1)
            row_gradients(planes[order[band]], y, gx, gy)
            slope(planes[order[before], y], planes[order[after], y], after - before, gz)
            _spherical(gx, gy, gz, magnitude, bins)
            vote(line, magnitude, bins, cell)
        spread(line, y, cell, rows)
    return rows


@kernel
def _marginals(joint: Floats) -> tuple[Floats, Floats]:
    """The spatial and the spectral histograms, each bins x rows x columns."""
    height, _, width = joint.shape
    spatial = np.zeros((height, SPATIAL_BINS, width), np.float32)
    spectral = np.zeros((height, SPECTRAL_BINS, width), np.float32)
    for y in range(height):
        for index in range(SPATIAL_BINS * SPECTRAL_BINS):
            votes = joint[y, index]
            azimuth, elevation = (
                spatial[y, index // SPECTRAL_BINS],
                spectral[y, index % SPECTRAL_BINS],
            )
            for x in range(width):
                azimuth[x] += votes[x]
                elevation[x] += votes[x]
    return finish(spatial), finish(spectral)


@kernel
def _spherical(gx: Floats, gy: Floats, gz: Floats, magnitude: Floats, bins: Array) -> None:
    for x in range(len(gx)):
        dx, dy, dz = gx[x], gy[x], gz[x]
        square = dx * dx + dy * dy
        flat = np.sqrt(square)
        magnitude[x] = np.sqrt(square + dz * dz)
        turns = (dx < flat * _AZIMUTHS[0]) + (dx < flat * _AZIMUTHS[1])
        turns += (dx < flat * _AZIMUTHS[2]) + (dx < flat * _AZIMUTHS[3])
        nearest = 4 - turns if dy < 0 else 5 + turns
        azimuth = 0 if nearest == SPATIAL_BINS else nearest
        # MHT's bins wrap, so that steeply rising and steeply falling spectra share bin 0.
        tilt = 2 + (dz > flat * _RISING) - (-dz > flat * _RISING)
        elevation = 0 if abs(dz) > flat * _STEEP else tilt
        bins[x] = azimuth * SPECTRAL_BINS + elevation


@kernel
def _normalise(histograms: Floats, out: Floats) -> None:
    """Write each cell's 2x2 block to the first channels of `out`: unit length, clip, and again."""
    bins, height, width = histograms.shape
    for channel in range(BLOCK * bins):
        _shift(histograms[channel // BLOCK], channel % 2, channel // 2 % 2, out[channel])
    block = out[: BLOCK * bins].reshape(BLOCK * bins, height * width)
    _rescale(block, CLIP)
    _rescale(block, np.float32(1))


@kernel
def _shift(source: Floats, down: int, right: int, target: Floats) -> None:
    """Copy each cell's neighbour. Past the last row or column lies a mirror image."""
    height, width = source.shape
    for y in range(height):
        row = source[y + down if y + down < height else max(height - 2, 0)]
        shifted, written = row[right:], target[y]
        for x in range(width - right):
            written[x] = shifted[x]
        if right:
            written[-1] = row[max(width - 2, 0)]


@kernel
def _rescale(block: Floats, clip: np.float32) -> None:
    gain = np.zeros(block.shape[1], np.float32)
    for channel in block:
        for i in range(len(gain)):
            gain[i] += channel[i] * channel[i]
    for i in range(len(gain)):
        gain[i] = np.float32(1) / (np.sqrt(gain[i]) + EPSILON)
    for channel in block:
        for i in range(len(gain)):
            channel[i] = min(channel[i] * gain[i], clip)
