"""The feature sets of the paper's Table 2, and users' own feature functions."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.errors import InputError

# (bands x H x W pixels from 0 to 255, the side of a cell) -> channels x H / cell x W / cell
Feature = Callable[[Floats, int], Array]
Form = TypeVar("Form")

MAX_VALUE = 1e6  # keeps the model's energy within float32; the filter expects about 1


def named_features(features: str, forms: Mapping[str, Form]) -> list[Form]:
    """The float or fixed functions whose channels are stacked, for names joined by "+"."""
    names = "".join(str(features).lower().split()).split("+")
    if not set(names) <= set(forms) or len(set(names)) < len(names):
        raise InputError(
            f"unknown features {features!r}: join any of {', '.join(forms)} with +, "
            "or give a function"
        )
    return [form for name, form in forms.items() if name in names]


def checked(feature: Feature) -> Feature:
    """A user's function, refused when it returns what a filter cannot take."""

    def guarded(planes: Floats, cell: int) -> Floats:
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

    return guarded
