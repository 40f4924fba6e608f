"""The feature sets of the paper's Table 2, and users' own feature functions."""

from collections.abc import Callable

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.errors import InputError
from bandtrack.features.fhog import bhog, fhog
from bandtrack.features.sshmg import sshmg

# (bands x H x W pixels from 0 to 255, the side of a cell) -> channels x H / cell x W / cell
Feature = Callable[[Floats, int], Array]

FEATURES: dict[str, Feature] = {"hog": fhog, "bhog": bhog, "sshmg": sshmg}
MAX_VALUE = 1e6  # keeps the model's energy within float32; the filter expects about 1


def parse_features(features: str | Feature) -> tuple[Feature, ...]:
    """The functions whose channels are stacked, for names joined by "+" or a user's function."""
    if callable(features):
        return (_checked(features),)
    names = "".join(str(features).lower().split()).split("+")
    if not set(names) <= set(FEATURES) or len(set(names)) < len(names):
        raise InputError(
            f"unknown features {features!r}: join any of {', '.join(FEATURES)} with +, "
            "or give a function"
        )
    return tuple(function for name, function in FEATURES.items() if name in names)


def _checked(feature: Feature) -> Feature:
    def checked(planes: Floats, cell: int) -> Floats:
        channels = np.asarray(feature(planes, cell), np.float32)
        rows, columns = planes.shape[1] // cell, planes.shape[2] // cell
        if channels.shape[1:] != (rows, columns) or not len(channels):
            raise InputError(
                f"a feature function returns channels x {rows} x {columns} for this patch, "
                f"not shape {channels.shape}"
            )
        if not np.abs(channels).max() <= MAX_VALUE:
            raise InputError(
                f"the feature function returned a value that is not finite, or past {MAX_VALUE:g}"
            )
        return channels

    return checked
