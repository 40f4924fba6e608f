"""`bandtrack.features.fhog` in integers, for patches of at least two whole cells a side."""

import numpy as np

from bandtrack.arrays import Ints
from bandtrack.features import definitions
from bandtrack.features.definitions import AXES, DIRECTIONS
from bandtrack.fixed.arithmetic import round_shift
from bandtrack.pipeline.layout import CELL
from bandtrack.trackers.bacf.fixed import voting
from bandtrack.trackers.bacf.fixed.voting import CONSTANT_FRACTION, constant

_EDGES = tuple(map(constant, definitions.DIRECTION_EDGES))
_CLIP = round(definitions.CLIP * 2**voting.FEATURE_FRACTION)
_FLOOR = round(definitions.ENERGY_FLOOR / CELL**4 * 4**voting.HISTOGRAM_FRACTION)


def fhog(planes: Ints) -> Ints:
    """31 channels, in which each pixel takes the gradient of the plane where it is steepest."""
    across, down = voting.steps(planes, 2), voting.steps(planes, 1)
    steepest = (across * across + down * down).argmax(axis=0)[None]
    dx, dy = (np.take_along_axis(part, steepest, axis=0)[0] for part in (across, down))
    return _normalise(_histograms(dx, dy))


def bhog(planes: Ints) -> Ints:
    """31 channels for each plane."""
    gradients = zip(voting.steps(planes, 2), voting.steps(planes, 1), strict=True)
    return np.concatenate([_normalise(_histograms(dx, dy)) for dx, dy in gradients])


def _histograms(dx: Ints, dy: Ints) -> Ints:
    run, rise = abs(dx), abs(dy) << CONSTANT_FRACTION
    nearest = np.sum([rise > run * edge for edge in _EDGES], axis=0)
    upwards = dy < 0
    mirrored = (dx == 0) | ((dx > 0) == upwards)
    bins = np.where(mirrored, AXES - nearest, nearest) + AXES * upwards
    bins[bins == DIRECTIONS] = 0
    lengths = voting.root(dx * dx + dy * dy, voting.LENGTH_BITS)
    return voting.finish(voting.pool(lengths, bins, DIRECTIONS))


def _normalise(histograms: Ints) -> Ints:
    axes = histograms[:AXES] + histograms[AXES:]
    energy = (axes * axes).sum(axis=0)
    blocks = energy[:-1, :-1] + energy[:-1, 1:] + energy[1:, :-1] + energy[1:, 1:]
    norms = np.pad(voting.root(blocks + _FLOOR), 1, mode="edge")
    votes = np.concatenate([histograms, axes])
    total, textures = np.zeros_like(votes), []
    for norm in norms[1:, 1:], norms[:-1, 1:], norms[1:, :-1], norms[:-1, :-1]:
        clipped = np.minimum(voting.divide(votes, norm), _CLIP)
        total += clipped
        textures.append(clipped[:DIRECTIONS].sum(axis=0) * constant(definitions.TEXTURE_GAIN))
    return np.concatenate(
        [round_shift(total, 1), round_shift(np.stack(textures), CONSTANT_FRACTION)]
    )
