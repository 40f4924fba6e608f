"""The Verilated core with its stages in view. It is a second build, with two more ports."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from bandtrack.arrays import Ints
from bandtrack.pipeline.layout import CUES, PLANES
from bandtrack_boards.design import Design
from bandtrack_sim.library import simulator_library
from bandtrack_sim.simulator import Memory, SimulatedBus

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


def probed(design: Design) -> Design:
    """`design` with the ports that bring out its taps."""
    sources = (Path(__file__).with_name(name).read_text() for name in ("probe.py", "tapped.py"))
    return replace(
        design,
        fingerprint="\n".join([design.fingerprint, *sources]),
        core=lambda: import_module("bandtrack_sim.tapped").Tapped(design.core()),
    )


class ProbedBus(SimulatedBus):
    """A simulated board that keeps every word of every stage until `stages` is called."""

    def __init__(self, design: Design, memory: Memory | None = None) -> None:
        super().__init__(simulator_library(probed(design)), memory)

    def stages(self) -> dict[str, Ints]:
        """After a step, each tap's words as values x places, in the model's order.

        `first` (the anchor), `model` (with its guard bits) and `histograms` are what the step
        wrote to those memories. Every step writes all their words, so that is their content.
        """
        log, found = self.take_tapped().view(RECORD), {}
        for name in TAPS:
            seen = log[name][log[name]["index"] != SILENT]
            index, values = seen["index"], seen["values"].T.astype(np.int64)
            found[name] = values
            if index.size and index[0] != IN_ORDER:
                found[name] = np.zeros((len(values), index.max() + 1), np.int64)
                found[name][:, index] = values  # the last write to a place counts
        return found
