"""The layout in which the simulated core gives its taps."""

import numpy as np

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
# One clock of every tap. It fills whole 32-bit words, as Verilator stores a port.
RECORD = np.dtype([(name, [("index", "<i4"), ("values", *kind)]) for name, kind in _VALUES.items()])
TAPS = tuple(_VALUES)
