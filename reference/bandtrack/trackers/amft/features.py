"""The kinds of feature that amft's filters work on. Each gives maps on one grid of cells."""

from collections.abc import Callable
from typing import TypeAlias

import cv2
import numpy as np

from bandtrack.arrays import Floats
from bandtrack.features.fhog import fhog
from bandtrack.trackers.amft.colour_names import colour_names, intensity_bins
from bandtrack.trackers.companion import three_planes
from bandtrack.trackers.view import View

GRID = 32
CELL = 4
NAMED_SAMPLES = 80  # across a view: a little over two for each cell

# Takes regions of one view, and gives regions x channels x GRID x GRID.
Sampler: TypeAlias = Callable[[Floats], Floats]
# Does the work that all regions of a view share.
Feature: TypeAlias = Callable[[View], Sampler]


def hog(view: View) -> Sampler:
    planes = view.planes if len(view.planes) == 1 else three_planes(view.planes)
    return lambda regions: np.array(
        [fhog(patch, CELL) for patch in view.cut(planes, regions, GRID * CELL)]
    )


def names(view: View) -> Sampler:
    """Colour names or, on a single band, intensity bins."""
    size = NAMED_SAMPLES, NAMED_SAMPLES
    planes = np.array([cv2.resize(one, size, interpolation=cv2.INTER_AREA) for one in view.planes])
    shares = intensity_bins(planes[0]) if len(planes) == 1 else colour_names(three_planes(planes))
    pooled = np.array([cv2.blur(share, (3, 3)) for share in shares])
    pooled -= pooled.mean(axis=(1, 2), keepdims=True)
    return lambda regions: view.cut(pooled, regions, GRID)
