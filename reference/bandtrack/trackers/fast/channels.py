"""Fits the projection from a cell's cues to the filter's channels, on the first window.

The channels are the gradients' principal components, two of colour, brightness and likelihood.
"""

from collections.abc import Mapping

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.pipeline.layout import BINS, CUES, GRADIENT_CUES, PLANES
from bandtrack.trackers.fast.plane_mapping import PlaneMapping
from bandtrack.trackers.fast.settings import Settings

_GRADIENTS, _CHROMA, _BRIGHTNESS = slice(-4), slice(-4, -2), slice(-2, -1)
_MATERIAL, _LIKELIHOOD = -3, -1
_MEANS = slice(GRADIENT_CUES, GRADIENT_CUES + PLANES)
# Two opponent colours and brightness, as unit vectors over the planes.
_OF_THREE_BANDS = np.array([[1, 0, -1], [-1, 2, -1], [1, 1, 1]]) / np.sqrt([[2], [6], [3]])
# With a material there is one opponent colour, and the material takes the other's channel.
_OF_TWO_BANDS = np.array([[1, -1, 0], [0, 0, 0], [1, 1, 0]]) / np.sqrt([[2.0], [1.0], [4 / 3]])
# The mean square of each group of channels on a typical target.
_TYPICAL = ((_GRADIENTS, 0.34), (_CHROMA, 0.14), (_BRIGHTNESS, 0.14))
_FAINT = 0.03  # of that: a cue that is absent is not raised without bound


def fit_projection(
    cues: Floats,
    maps: Mapping[str, Floats],
    channels: int,
    mapping: PlaneMapping,
    settings: Settings,
) -> Floats:
    """channels x CUES. `cues` holds the first window's gradient bins and plane means."""
    centred = (cues - cues.mean(axis=(1, 2), keepdims=True)).reshape(len(cues), -1)
    fields = np.repeat([mapping.plain, mapping.plain, 1.0, settings.spectral_weight], BINS)
    gradients = centred[:GRADIENT_CUES] * fields[:, None] * maps["window"].ravel()
    colours = _OF_TWO_BANDS if mapping.has_material else _OF_THREE_BANDS

    projection = np.zeros((channels, CUES))
    components = _principal_components(gradients)[: len(projection[_GRADIENTS])]
    projection[_GRADIENTS, :GRADIENT_CUES] = settings.gradient_weight * components * fields
    projection[_CHROMA, _MEANS] = settings.chroma_weight * colours[:2]
    projection[_BRIGHTNESS, _MEANS] = settings.brightness_weight * colours[2]

    # Evening out must not undo the weight that the plain bands have lost to the material.
    on_target = maps["mask"].ravel() / maps["mask"].sum()
    strength = (projection[:, :-1] @ centred) ** 2 @ on_target / mapping.plain**2
    strength[_GRADIENTS] *= mapping.plain
    for group, typical in _TYPICAL:
        projection[group] *= (strength[group].sum() / typical + _FAINT) ** (-settings.evenness / 2)

    if mapping.has_material:
        projection[_MATERIAL, _MEANS] = settings.material_weight * np.array([0, -1, 1])
    projection[_LIKELIHOOD, -1] = settings.likelihood_weight
    return projection


def emphasis(channels: int, mapping: PlaneMapping, settings: Settings) -> Floats:
    """Each pair of channels' weight in the change of size."""
    pairs = np.ones(channels // 2)
    pairs[-2] = settings.material_emphasis if mapping.has_material else settings.chroma_emphasis
    pairs[-1] = settings.likelihood_emphasis
    return pairs


def _principal_components(samples: Floats) -> Floats:
    """Strongest first, each with its largest entry positive: LAPACK's signs differ by machine."""
    components: Floats = np.linalg.eigh(samples @ samples.T)[1].T[::-1]
    largest = np.take_along_axis(components, abs(components).argmax(axis=1)[:, None], axis=1)
    return components * np.sign(largest)
