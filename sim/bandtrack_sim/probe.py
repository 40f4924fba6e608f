"""The Verilated core with its stages in view. It is a second build, with two more ports."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from bandtrack.arrays import Ints
from bandtrack_boards.design import Design
from bandtrack_sim.library import simulator_library
from bandtrack_sim.simulator import Memory, SimulatedBus
from bandtrack_sim.tap_record import IN_ORDER, RECORD, SILENT, TAPS


def probed(design: Design) -> Design:
    """`design` with the ports that bring out its taps."""
    sources = (
        Path(__file__).with_name(name).read_text() for name in ("tap_record.py", "tapped.py")
    )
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
        wrote to those memories. A step writes all of a memory's words, or none.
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
