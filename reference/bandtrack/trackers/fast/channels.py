"""Fits the projection from a cell's cues to the filter's channels, on the first window."""

from collections.abc import Mapping

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.layout import BINS, CUES, GRADIENT_CUES, PLANES
from bandtrack.trackers.fast.settings import Settings

_MEANS = slice(GRADIENT_CUES, GRADIENT_CUES + PLANES)
# An orthonormal basis of the planes: two opponent colours, and brightness.
_OPPONENTS = np.array([[1, 0, -1], [-1, 2, -1], [1, 1, 1]]) / np.sqrt([[2], [6], [3]])
_OTHER_CHANNELS = PLANES + 1
# Mean squares on a typical target, of the gradient, opponent and brightness channels.
_TYPICAL = (0.25, 0.1, 0.1)
_FAINT = 0.03  # of that: a cue that is absent is not raised without bound


def fit_projection(
    cues: Floats, maps: Mapping[str, Floats], channels: int, settings: Settings
) -> Floats:
    """channels x CUES: the gradients' principal components, two opponents, brightness, likelihood.

    `cues` holds the first window's gradient bins and plane means.
    """
    centred = (cues - cues.mean(axis=(1, 2), keepdims=True)).reshape(len(cues), -1)
    weights = np.repeat([1.0, settings.spectral], [PLANES * BINS, BINS])
    gradients = centred[:GRADIENT_CUES] * weights[:, None] * maps["window"].ravel()
    count = channels - _OTHER_CHANNELS
    components = np.linalg.eigh(gradients @ gradients.T)[1].T[::-1][:count]
    # LAPACK's choice of sign differs between machines.
    components *= np.sign(components[np.arange(count), abs(components).argmax(axis=1)])[:, None]

    projection = np.zeros((channels, CUES))
    projection[:count, :GRADIENT_CUES] = settings.gradient * components * weights
    projection[-4:-2, _MEANS] = settings.chroma * 2**0.5 * _OPPONENTS[:2]
    projection[-2, _MEANS] = settings.brightness / 3**0.5 * _OPPONENTS[2]
    projection[-1, -1] = settings.likelihood

    on_target = maps["mask"].ravel() / maps["mask"].sum()
    strength = (projection[:, :-1] @ centred) ** 2 @ on_target
    for group, typical in zip((slice(count), slice(-4, -2), slice(-2, -1)), _TYPICAL, strict=True):
        projection[group] *= (strength[group].sum() / typical + _FAINT) ** (-settings.evenness / 2)
    return projection * settings.gain


def emphasis(channels: int, settings: Settings) -> Floats:
    """Each pair's say in the change of size."""
    pairs = np.ones(channels // 2)
    pairs[-2:] = settings.chroma_emphasis, settings.likelihood_emphasis
    return pairs
