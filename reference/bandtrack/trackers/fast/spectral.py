"""Which bands become planes, and which the material is fitted on."""

from collections.abc import Callable

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.bands.selection import SELECT_FRAMES, Bands, BandSelector, parse_bands
from bandtrack.bands.sums import Measure
from bandtrack.box import Box
from bandtrack.frame import Frame
from bandtrack.pipeline.layout import PLANES
from bandtrack.trackers.fast.material import Material, fit_material
from bandtrack.trackers.fast.settings import Settings

DEFAULT_BANDS = "separability"
SCENE_SIDE = 48  # about this many places along each axis stand for the whole frame


def band_selector(bands: Bands | None, frames: int | None, measure: Measure | None) -> BandSelector:
    """The default method needs only the first frame, which is the one whose box is certain."""
    method = parse_bands(DEFAULT_BANDS if bands is None else bands)
    if frames is None:
        frames = 1 if method == DEFAULT_BANDS else SELECT_FRAMES
    return BandSelector(method, PLANES, frames, measure=measure)


def plane_bands(selector: BandSelector, window: Frame, box: Box) -> tuple[int, ...]:
    """Best first: the selector's bands or, of a longer list, three that show `box` well."""
    chosen = selector.ranked
    if len(chosen) <= PLANES:
        return chosen
    among = BandSelector(DEFAULT_BANDS, PLANES, frames=1)
    among.observe(Frame.of(window.pick(chosen)), box)
    return tuple(chosen[index] for index in among.ranked)


def target_material(
    selector: BandSelector, window: Frame, box: Box, scene: Callable[[], Floats], settings: Settings
) -> Material | None:
    """The material on all bands by default, on a list of more than three, and otherwise none."""
    bands = list(range(window.bands) if selector.method == DEFAULT_BANDS else selector.bands)
    if len(bands) <= PLANES:
        return None
    cube = window.cube().take(bands, axis=2)
    material = fit_material(cube, box, scene()[:, bands], settings)
    # It takes the place of a colour, so it must show more than three colours could.
    if (
        material is None
        or material.separation < settings.material_lead * material.colour_separation
    ):
        return None
    weights = np.zeros(window.bands)
    weights[bands] = material.weights
    return material._replace(weights=weights)


def scene_spectra(frame: Frame, digitise: Callable[[Frame], Frame]) -> Floats:
    """Places x bands: means of 2 x 2 pixels, on a sparse grid over the whole frame."""
    rows, columns = (
        [slice(i, i + max(side - 1, 1), -(-side // SCENE_SIDE)) for i in range(min(side, 2))]
        for side in frame.shape[:2]
    )
    corners = [digitise(frame.crop(y, x)).cube() for y in rows for x in columns]
    spectra: Floats = np.mean(corners, axis=0).reshape(-1, frame.bands)
    return spectra
