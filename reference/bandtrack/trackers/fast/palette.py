"""Fits the three planes to the first window: their bands, their levels and the material plane."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.linalg

from bandtrack.arrays import Array, Floats
from bandtrack.box import Box
from bandtrack.frame import Frame
from bandtrack.layout import LEVELS, PLANES
from bandtrack.trackers.fast.settings import Settings

_ENDS = (1, 99)  # percentiles that count as dark and bright, whatever a few hot pixels say
_CORE = 0.8  # of the box: its rim is mostly background
_SURROUND = (1.2, 3.0)


class Palette(NamedTuple):
    """Plane p has the level gains[p] x value + biases[p]; see `bandtrack.engine.Setup`."""

    picks: tuple[int, int]
    mix: Floats
    gains: tuple[float, ...]
    biases: tuple[float, ...]
    bright: float  # the bright end of plane 1's band


def fit_palette(
    window: Frame,
    box: Box,
    scene: Frame,
    bands: Sequence[int],
    material_bands: Sequence[int],
    settings: Settings,
) -> Palette:
    """Planes for up to three `bands`, with the material that `material_bands` show added to the last.

    `box` is the target within `window`, and `scene` a sparse sample of the whole frame.
    """
    chosen = [bands[plane * len(bands) // PLANES] for plane in range(PLANES)]
    values = window.pick(chosen).astype(np.float64)
    target = box.pixels(*window.shape[:2])

    ends = np.percentile(values, _ENDS, axis=(0, 1))
    means = np.maximum(np.clip(values, *ends).mean(axis=(0, 1)), 1e-3)
    balance = (means[1] / means) ** (1.0 if window.bands > PLANES else settings.balance)
    balanced = values * balance
    both = [np.percentile(part, _ENDS) for part in (balanced, balanced[target])]
    dark, bright = min(part[0] for part in both), max(part[1] for part in both)
    gain = settings.span / max(bright - dark, 1.0)
    biases = np.full(PLANES, LEVELS / 2 - gain * (dark + bright) / 2)

    mix = np.zeros(window.tiles.shape[1] * window.tiles.shape[3])
    mix[chosen[2]] = gain * balance[2]
    if material_bands:
        if settings.base == 0:
            mix[:] = 0
            biases[2] = 108
        if settings.base == 2:
            mix[:] = 0
            mix[chosen[1]] = gain
        weights, level = _material(window, box, scene, material_bands, settings)
        mix[list(material_bands)] += weights
        biases[2] -= level
    largest = float(abs(mix).max()) or 1.0
    gains = (float(gain * balance[0]), float(gain), largest)
    return Palette(
        (chosen[0], chosen[1]), mix / largest, gains, (*biases.tolist(),), max(bright, 1.0)
    )


def _material(
    window: Frame, box: Box, scene: Frame, bands: Sequence[int], settings: Settings
) -> tuple[Floats, float]:
    """Fisher's discriminant of the target against its surround, in levels, and the surround's mean.

    It is linear in the bands, as mixtures of materials are, and costs one multiply-add a sample.
    The spread that it suppresses includes the whole scene's, which the target has yet to cross.
    """
    near, far = (frame.cube()[..., list(bands)].astype(np.float64) for frame in (window, scene))
    core, inner, outer = (_within(box, extent, window) for extent in (_CORE, *_SURROUND))
    ring = outer & ~inner
    if not ring.any():
        return np.zeros(len(bands)), 0.0
    ceiling = 2 * np.maximum(
        *(np.percentile(part, 99, axis=0) for part in (near[outer], near[core]))
    )
    target, surround, elsewhere = (
        np.minimum(part, ceiling) for part in (near[core], near[ring], far.reshape(-1, len(bands)))
    )
    centre = surround.mean(axis=0)
    difference = target.mean(axis=0) - centre
    background = (1 - settings.wide) * _scatter(surround, centre) + settings.wide * _scatter(
        elsewhere, centre
    )
    spread = (_scatter(target, target.mean(axis=0)) + background) / 2
    # A twelfth is the variance of rounding to whole samples.
    ridge = np.diag(settings.ridge**2 * spread.diagonal() + 1 / 12)
    weights = scipy.linalg.solve(spread + ridge, difference, assume_a="pos")
    separation = float(weights @ difference)  # in deviations, squared
    if separation <= 0:
        return np.zeros(len(bands)), 0.0
    weights *= min(settings.material / separation, settings.material_noise / separation**0.5)
    return weights, float(weights @ centre)


def _within(box: Box, extent: float, window: Frame) -> Array:
    inside = np.zeros(window.shape[:2], bool)
    inside[Box.around(*box.centre, box.w * extent, box.h * extent).pixels(*inside.shape)] = True
    return inside


def _scatter(spectra: Floats, centre: Floats) -> Floats:
    offsets = spectra - centre
    return offsets.T @ offsets / len(spectra)
