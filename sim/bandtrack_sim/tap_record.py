"""The layout in which the simulated core gives its taps."""

import numpy as np

from bandtrack.fixed.config import CoreConfig
from bandtrack.pipeline.layout import CUES, PLANES

# What a tap's `index` holds if it has no place's number to give.
SILENT, IN_ORDER = -1, -2
_PAIR = ("<i4", (2,))
_VALUES = {
    "first": _PAIR,
    "model": ("<i8", (2,)),
    "template": _PAIR,
    "filter": _PAIR,
    "planes": ("<i2", (PLANES,)),
    "patch": ("<i2", (PLANES,)),
    "cues": ("<i2", (CUES,)),
    "features": _PAIR,
    "spectra": _PAIR,
    "response": ("<i4", (1,)),
    "centred": _PAIR,
    "histograms": _PAIR,
}
TAPS = tuple(_VALUES)
# The stages that have a pair of channels on each lane.
MAPS = ("first", "model", "template", "filter", "features", "spectra", "centred")


def record(config: CoreConfig) -> np.dtype[np.void]:
    """One clock of each lane of every tap, in whole 32-bit words, as Verilator stores a port."""
    lanes = dict.fromkeys(MAPS, config.lanes)
    lanes |= dict.fromkeys(("patch", "histograms"), config.patch_lanes)
    fields = [
        (name, [("index", "<i4"), ("values", *kind)], (lanes.get(name, 1),))
        for name, kind in _VALUES.items()
    ]
    return np.dtype([*fields, ("padding", "u1", (-np.dtype(fields).itemsize % 4,))])
