"""The Verilated core with its stages in view. It is a second build, with two more ports."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from bandtrack.arrays import Array, Ints
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import COUNT
from bandtrack_boards.design import Design
from bandtrack_sim.library import simulator_library
from bandtrack_sim.simulator import Memory, SimulatedBus
from bandtrack_sim.tap_record import IN_ORDER, MAPS, SILENT, TAPS, record


def probed(design: Design) -> Design:
    """`design` with the ports that bring out its taps."""
    sources = (
        Path(__file__).with_name(name).read_text() for name in ("tap_record.py", "tapped.py")
    )
    return replace(
        design,
        fingerprint="\n".join([design.fingerprint, *sources]),
        core=lambda: import_module("bandtrack_sim.tapped").Tapped(design.core(), _config(design)),
    )


def _config(design: Design) -> CoreConfig:
    return design.config or CoreConfig()


class ProbedBus(SimulatedBus):
    """A simulated board that keeps every word of every stage until `stages` is called."""

    def __init__(self, design: Design, memory: Memory | None = None) -> None:
        super().__init__(simulator_library(probed(design)), memory)
        self._config = _config(design)

    def stages(self) -> dict[str, Ints]:
        """After a step, each tap's words as values x places, in the model's order.

        `first` (the anchor), `model` (with its guard bits) and `histograms` are what the step
        wrote to those memories. A step writes all of a memory's words, or none.
        """
        log, found = self.take_tapped().view(record(self._config)), {}
        for name in TAPS:
            lanes = np.stack([_words(lane) for lane in log[name].T], axis=-1)
            if name == "histograms":  # a count is the sum of the lanes' banks
                lanes = lanes.sum(axis=-1) % (1 << COUNT.width)
            elif name in MAPS and lanes.shape[1] % (cells := self._config.grid**2) == 0:
                batches = lanes.reshape(len(lanes), -1, cells, self._config.lanes)
                lanes = batches.swapaxes(2, 3)
            found[name] = lanes.reshape(len(lanes), -1)
        return found


def _words(lane: Array) -> Ints:
    """What one lane of a tap gave, as values x places."""
    seen = lane[lane["index"] != SILENT]
    index, values = seen["index"], seen["values"].T.astype(np.int64)
    words: Ints = values
    if index.size and index[0] != IN_ORDER:
        words = np.zeros((len(values), index.max() + 1), np.int64)
        words[:, index] = values  # the last write to a place counts
    return words
