"""Fits the three planes to the first window: their bands, their levels and the material."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.box import Box
from bandtrack.frame import Frame
from bandtrack.percentiles import percentiles
from bandtrack.pipeline.layout import LEVELS, MAX_MIX, PLANES
from bandtrack.trackers.fast.material import Material
from bandtrack.trackers.fast.settings import Settings

_ENDS = (1, 99)  # percentiles that count as dark and bright, whatever a few hot pixels say
_TAKEOVER_POWER = 3  # how abruptly the material takes over from the plain bands


class PlaneMapping(NamedTuple):
    """Plane p has the level gains[p] x value + biases[p]; see `bandtrack.pipeline.engine.Setup`."""

    picks: tuple[int, int]
    mix: Floats
    gains: tuple[float, float, float]
    biases: tuple[float, ...]
    bright: float  # the bright end of plane 1's band
    has_material: bool  # plane 2 is then plane 1 plus the material
    plain: float  # the weight left to the plain bands, whose levels it has already narrowed


def fit_mapping(
    window: Frame, box: Box, bands: Sequence[int], material: Material | None, settings: Settings
) -> PlaneMapping:
    """Planes for up to three `bands`, best first, the last of which gives way to a `material`.

    `box` is the target within `window`.
    """
    # Spectral slopes need ascending bands; a material needs the best band under it.
    order = [*bands[:2][::-1], bands[0]] if material else sorted(bands)
    chosen = [order[plane * len(order) // PLANES] for plane in range(PLANES)]
    values = window.pick(chosen).astype(np.float64)
    pixels = np.asfortranarray(values.reshape(-1, PLANES))
    means = np.maximum(np.clip(pixels, *percentiles(pixels, _ENDS)).mean(axis=0), 1e-3)
    balance = (means[1] / means) ** (1.0 if window.bands > PLANES else settings.balance)
    dark, bright = _ends(values * balance, box)

    plain = _plain_weight(material, settings) if material else 1.0
    gain = plain * settings.span / max(bright - dark, 1.0)
    bias = LEVELS / 2 - gain * (dark + bright) / 2
    mix, lowered = np.zeros(window.tiles.shape[1] * window.tiles.shape[3]), 0.0
    if material:
        levels = min(settings.material, settings.material_noise * material.separation)
        mix[: window.bands] = levels * material.weights
        mix[chosen[1]] += gain
        lowered = levels * (material.surround + settings.material_zero)
    else:
        mix[chosen[2]] = gain * balance[2]
    largest = (float(abs(mix).max()) or 1.0) / MAX_MIX
    return PlaneMapping(
        picks=(chosen[0], chosen[1]),
        mix=mix / largest,
        gains=(float(gain * balance[0]), gain, largest),
        biases=(bias, bias, bias - lowered),
        bright=max(bright, 1.0),
        has_material=material is not None,
        plain=plain,
    )


def _ends(values: Floats, box: Box) -> tuple[float, float]:
    """Dark and bright, wide enough for the target however little of the window it is."""
    target = values[box.pixels(*values.shape[:2])]
    darks, brights = np.transpose([percentiles(part.ravel(), _ENDS) for part in (values, target)])
    return float(darks.min()), float(brights.max())


def _plain_weight(material: Material, settings: Settings) -> float:
    """Where only its material shows a target, the texture in its box may be the background's."""
    lead = material.separation / (material.plain_separation + settings.camouflage)
    return settings.least_plain + (1 - settings.least_plain) / (1 + lead**_TAKEOVER_POWER)
