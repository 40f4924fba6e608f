"""`bandtrack.features.sshmg` in integers, for patches of at least two whole cells a side."""

import numpy as np

from bandtrack.arrays import Ints
from bandtrack.features import definitions
from bandtrack.features.definitions import GROUP, SPATIAL_BINS, SPECTRAL_BINS
from bandtrack.trackers.bacf.fixed import voting
from bandtrack.trackers.bacf.fixed.voting import CONSTANT_FRACTION, LENGTH_BITS, constant

_AZIMUTHS = tuple(map(constant, definitions.AZIMUTH_EDGES))
_RISING, _STEEP = map(constant, definitions.ELEVATION_EDGES)
_CLIP = round(definitions.CLIP * 2**voting.FEATURE_FRACTION)


def sshmg(planes: Ints) -> Ints:
    """The spatial channels of all groups of bands (36 each), then the spectral ones (16 each)."""
    bands = planes[definitions.grouped_bands(len(planes))]
    gradients = [voting.steps(bands, axis) for axis in (2, 1, 0)]
    spatial, spectral = [], []
    for first in range(0, len(bands), GROUP):
        group = zip(*(part[first : first + GROUP] for part in gradients), strict=True)
        joint = np.sum([_votes(dx, dy, dz) for dx, dy, dz in group], axis=0)
        joint = joint.reshape(SPATIAL_BINS, SPECTRAL_BINS, *joint.shape[1:])
        spatial.append(_normalise(voting.finish(joint.sum(axis=1))))
        spectral.append(_normalise(voting.finish(joint.sum(axis=0))))
    return np.concatenate(spatial + spectral)


def _votes(dx: Ints, dy: Ints, dz: Ints) -> Ints:
    square = dx * dx + dy * dy
    flat = voting.root(square, LENGTH_BITS)
    run, rise = (part << (LENGTH_BITS + CONSTANT_FRACTION) for part in (dx, abs(dz)))
    turns = np.sum([run < flat * edge for edge in _AZIMUTHS], axis=0)
    azimuth = np.where(dy < 0, 4 - turns, 5 + turns)
    azimuth[azimuth == SPATIAL_BINS] = 0
    elevation = (2 + np.sign(dz) * (rise > flat * _RISING)) * (rise <= flat * _STEEP)
    lengths = voting.root(square + dz * dz, LENGTH_BITS)
    return voting.pool(lengths, azimuth * SPECTRAL_BINS + elevation, SPATIAL_BINS * SPECTRAL_BINS)


def _normalise(histograms: Ints) -> Ints:
    """Each cell's 2x2 block: unit length, clip, and unit length again."""
    _, height, width = histograms.shape
    padded = np.pad(histograms, ((0, 0), (0, 1), (0, 1)), mode="reflect")
    corners = [padded[:, y : y + height, x : x + width] for x in range(2) for y in range(2)]
    block = np.stack(corners, axis=1).reshape(-1, height, width)
    return _unit(np.minimum(_unit(block), _CLIP))


def _unit(block: Ints) -> Ints:
    return voting.divide(block, voting.root((block * block).sum(axis=0)))
