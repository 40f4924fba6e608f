"""The RTL and the fixed model stepped together, with every word of every stage compared."""

from typing import Any

import numpy as np

from bandtrack.arrays import Ints
from bandtrack.bands.sums import Region, Sums
from bandtrack.errors import BandtrackError
from bandtrack.fixed.core import CoreModel
from bandtrack.fixed.program import Coefficients, Control, Readings
from bandtrack.fixed.similarity import GROUPS, PRODUCTS
from bandtrack.fixed.statistics import band_sums
from bandtrack.frame import Frame
from bandtrack_boards import Board
from bandtrack_boards.design import tracker_design
from bandtrack_firmware.sequence import CoreDriver
from bandtrack_sim.probe import ProbedBus
from bandtrack_sim.simulator import Memory

_MAP = ("part", "pair", "row", "column")
_PICTURE = ("plane", "row", "column")
# Each tap's axes, or None for a reading. Each comes after all that it is made from.
_ORDER: dict[str, tuple[str, ...] | None] = {
    **dict.fromkeys(("first", "model", "template", "filter"), _MAP),
    **dict.fromkeys(("planes", "patch"), _PICTURE),
    "light": None,
    "cues": ("cue", "row", "column"),
    **dict.fromkeys(("features", "spectra"), _MAP),
    "response": ("row", "column"),
    **dict.fromkeys(("peak", "shift_y", "shift_x", "rival")),
    "centred": _MAP,
    **dict.fromkeys(("stretch_x", "stretch_y", "inertia")),
    **dict.fromkeys(f"{group}_{name}" for group in GROUPS for name in ("exponent", *PRODUCTS)),
    "histograms": ("histogram", "bin"),
    "saturated": None,
}


class Mismatch(BandtrackError):
    """The first word in which the RTL is not the model. `sample` is its place, by axis."""

    def __init__(self, stage: str, sample: dict[str, int], rtl: Any, model: Any) -> None:
        self.stage, self.sample, self.rtl, self.model = stage, sample, rtl, model
        place = "".join(f", {axis} {index}" for axis, index in sample.items())
        super().__init__(f"stage {stage}{place}: the RTL has {rtl}, and the model {model}")


class CheckedCore:
    """A core for `FixedEngine` that gives the RTL's readings, or raises `Mismatch`.

    The check takes in the state that outlasts a step: anchor, model, template, filter and
    histograms, which a step that does not learn them must leave unwritten. `words` counts those
    found equal, and `stages` has the RTL's latest of each.
    """

    def __init__(self, board: Board, memory: Memory | None = None) -> None:
        self.model = CoreModel(board.core)
        self.stages: dict[str, Ints] = {}
        self.words = 0
        self._bus = ProbedBus(tracker_design(board), memory)
        self._driver = CoreDriver(self._bus, board.core)

    def load(self, coefficients: Coefficients) -> None:
        self.model.load(coefficients)
        self._driver.load(coefficients)

    def start(self, crop: Frame, control: Control) -> None:
        self.model.start(crop, control)
        self._driver.start(crop, control)
        self._idle = [] if control.learn else ["first", "model", "template"]
        self._idle += [] if control.learn and control.train else ["filter"]

    def finish(self) -> Readings:
        model, readings = self.model, self._driver.finish()
        stages = self._bus.stages()
        self.stages.update({name: words for name, words in stages.items() if words.size})
        state = {"first": model.first, "model": model.model, "histograms": model.histograms}
        expected = {**model.stages, **model.finish()._asdict(), **state}
        expected.update(dict.fromkeys(self._idle, ()))
        found = {**stages, **readings._asdict()}
        for stage, axes in _ORDER.items():
            self._compare(stage, axes or (), found[stage], expected[stage])
        return readings

    def band_sums(self, frame: Frame, band: int, gain: int, region: Region) -> Sums:
        found = self._driver.band_sums(frame, band, gain, region)
        expected = band_sums(frame, band, gain, region, self.model.config.entropy_bits)
        for name, rtl, model in zip(Sums._fields, found, expected, strict=True):
            if rtl != model:
                raise Mismatch(f"statistics ({name})", {"band": band}, rtl, model)
        self.words += len(found)
        return found

    def close(self) -> None:
        self._driver.close()
        self._bus.close()

    def _compare(self, stage: str, axes: tuple[str, ...], found: Any, expected: Any) -> None:
        expected = np.asarray(expected)
        if np.size(found) != expected.size:
            raise Mismatch(stage, {}, f"{np.size(found)} words", expected.size)
        found = np.reshape(found, expected.shape)
        if not np.array_equal(found, expected):
            # The values along a stage's first axis travel together, so that axis counts last.
            turn = int(len(axes) > 2 or stage == "histograms")
            order = np.roll(np.arange(len(axes)), -turn)
            place = np.roll(np.argwhere((found != expected).transpose(order))[0], turn).tolist()
            words = (int(values[tuple(place)]) for values in (found, expected))
            raise Mismatch(stage, dict(zip(axes, place, strict=True)), *words)
        self.words += expected.size
