"""The target's material: the weighted sum of bands that best tells it from its background.

This is Fisher's discriminant. It is linear in the bands, as mixtures of materials are, and costs
one multiply-add a sample.
"""

from typing import NamedTuple

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.box import Box
from bandtrack.percentiles import percentiles
from bandtrack.pipeline.layout import PLANES
from bandtrack.trackers.fast.settings import Settings

_CORE = 0.8  # of the box: its rim is mostly background
_SURROUND = (1.2, 3.0)
_MAX_SMOOTHING = 5  # pixels
_THINNED_FROM = 4  # pixels of smoothing
_ROUNDING = 1 / 12  # the variance that whole samples have at least


class Material(NamedTuple):
    """`weights @ spectrum - surround` is 0 on the mean surround and 1 on the mean target."""

    weights: Floats
    surround: float
    separation: float  # of those two means, in deviations
    plain_separation: float  # the same, by brightness alone
    colour_separation: float  # and by the background's three main colours


def fit_material(window: Array, box: Box, scene: Floats, settings: Settings) -> Material | None:
    """From a cube that holds `box`, and spectra from all over the frame. None if nothing differs.

    The spread that the weights suppress includes the whole scene's, which the target has yet to
    cross. The cube is smoothed first: cells will average its noise away, so the weights should
    be spent on suppressing the background.
    """
    from scipy.ndimage import uniform_filter  # late, since colour and grey video never need it

    core, inner, outer = (_within(box, extent, window) for extent in (_CORE, *_SURROUND))
    side = min(max(round(settings.smoothing * (box.w * box.h) ** 0.5), 1), _MAX_SMOOTHING)
    # Smoothed neighbours tell much the same, so the wide surround is thinned.
    if side >= _THINNED_FROM:
        outer[1::2] = outer[:, 1::2] = False
    ring = outer & ~inner
    if not ring.any():
        return None
    hot = 2 * np.maximum(*(percentiles(window[part], [99])[0] for part in (outer, core)))
    smooth = uniform_filter(np.minimum(window, hot), (side, side, 1), mode="nearest")
    inside, around = smooth[core], smooth[ring]
    target, surround = _mean(inside), _mean(around)

    near, far = _scatter(around, surround), _scatter(np.minimum(scene, hot), surround)
    background = near + settings.scene * (far - near)
    spread = background + settings.own_spread * (_scatter(inside, target) - background)
    spread += np.diag(settings.ridge**2 * spread.diagonal() + _ROUNDING / side**2)
    difference = target - surround
    weights = np.linalg.solve(spread, difference)
    squared = float(weights @ difference)
    if squared <= 0:
        return None
    weights /= squared
    plain = float(abs(difference.sum()) / spread.sum() ** 0.5)
    colours = _main_colours(background)
    seen = difference @ colours
    by_colour = float(seen @ np.linalg.solve(colours.T @ spread @ colours, seen)) ** 0.5
    return Material(weights, float(weights @ surround), squared**0.5, plain, by_colour)


def _main_colours(scatter: Floats) -> Floats:
    """Bands x 3 weights: the principal components, once every band has the same spread."""
    scale = (scatter.diagonal() + _ROUNDING) ** -0.5
    components: Floats = np.linalg.eigh(scatter * np.outer(scale, scale))[1][:, -PLANES:]
    return components * scale[:, None]


def _within(box: Box, extent: float, window: Array) -> Array:
    rows, columns, _ = window.shape
    inside = np.zeros((rows, columns), bool)
    inside[Box.around(*box.centre, box.w * extent, box.h * extent).pixels(rows, columns)] = True
    return inside


def _mean(spectra: Floats) -> Floats:
    """As a product, which is far quicker than a sum along the long axis."""
    return np.ones(len(spectra)) @ spectra / len(spectra)


def _scatter(spectra: Floats, centre: Floats) -> Floats:
    offsets = spectra - centre
    return offsets.T @ offsets / len(spectra)
