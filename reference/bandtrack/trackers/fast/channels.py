"""Fits the projection from a cell's cues to the filter's channels, on the first window.

The channels are the gradients' principal components, two of colour, brightness and likelihood.
"""

from collections.abc import Mapping

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.pipeline.layout import (
    BINS,
    CUES,
    GRADIENT_CUES,
    LIKELIHOOD_CUE,
    MEAN_CUES,
    ChannelRoles,
    Slot,
)
from bandtrack.trackers.fast.plane_mapping import PlaneMapping
from bandtrack.trackers.fast.settings import Settings

# Two opponent colours and brightness, as unit vectors over the planes.
_OF_THREE_BANDS = np.array([[1, 0, -1], [-1, 2, -1], [1, 1, 1]]) / np.sqrt([[2], [6], [3]])
# With a material there is one opponent colour, and the material takes the other's channel.
_OF_TWO_BANDS = np.array([[1, -1, 0], [0, 0, 0], [1, 1, 0]]) / np.sqrt([[2.0], [1.0], [4 / 3]])
# The mean square of each group of channels on a typical target, before its weight.
_TYPICAL_GRADIENTS, _TYPICAL_CHROMA, _TYPICAL_BRIGHTNESS = 0.1, 0.0015, 0.021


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

    roles = ChannelRoles.of(channels)
    projection = np.zeros((channels, CUES))
    components = _principal_components(gradients)[: roles.gradients.stop]
    projection[roles.gradients, :GRADIENT_CUES] = components * fields
    projection[roles.chroma, MEAN_CUES] = colours[:2]
    projection[roles.brightness, MEAN_CUES] = colours[2]

    # Evening out must not undo the weight that the plain bands have lost to the material.
    on_target = maps["mask"].ravel() / maps["mask"].sum()
    strength = (projection[:, :LIKELIHOOD_CUE] @ centred) ** 2 @ on_target / mapping.plain**2
    strength[roles.gradients] *= mapping.plain
    for group, typical, weight in (
        (roles.gradients, _TYPICAL_GRADIENTS, settings.gradient_weight),
        (roles.chroma, _TYPICAL_CHROMA, settings.chroma_weight),
        (roles.brightness, _TYPICAL_BRIGHTNESS, settings.brightness_weight),
    ):
        relative = strength[group].sum() / typical + settings.faint
        projection[group] *= weight * relative ** (-settings.evenness / 2)

    if mapping.has_material:
        projection[roles.material, MEAN_CUES] = settings.material_weight * np.array([0, -1, 1])
    projection[roles.likelihood, LIKELIHOOD_CUE] = settings.likelihood_weight
    return projection


def emphasis(channels: int, mapping: PlaneMapping, settings: Settings) -> Floats:
    """Each pair of channels' weight in the change of size."""
    roles, pairs = ChannelRoles.of(channels), np.ones(channels // 2)
    pairs[Slot.of(roles.material).pair] = (
        settings.material_emphasis if mapping.has_material else settings.chroma_emphasis
    )
    pairs[Slot.of(roles.likelihood).pair] = settings.likelihood_emphasis
    return pairs


def _principal_components(samples: Floats) -> Floats:
    """Strongest first, each with its largest entry positive: LAPACK's signs differ by machine."""
    components: Floats = np.linalg.eigh(samples @ samples.T)[1].T[::-1]
    largest = np.take_along_axis(components, abs(components).argmax(axis=1)[:, None], axis=1)
    return components * np.sign(largest)
