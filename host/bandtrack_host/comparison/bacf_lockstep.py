"""The float and the fixed filter of `paper-fpga`, given the same pixels."""

import numpy as np

from bandtrack.arrays import Array, Floats, Ints, Spectra
from bandtrack.fixed.config import CoreConfig
from bandtrack.trackers.bacf.engine import FloatFilter
from bandtrack.trackers.bacf.fixed.engine import FixedFilter
from bandtrack.trackers.bacf.fixed.newton import PLACE_FRACTION
from bandtrack.trackers.bacf.fixed.resize import LEVEL_FRACTION
from bandtrack.trackers.bacf.geometry import Geometry
from bandtrack.trackers.bacf.presets import Preset
from bandtrack.trackers.cyclic import Peak
from bandtrack.trackers.patches import Cut
from bandtrack_host.comparison.errors import StageError
from bandtrack_host.comparison.words import to_words


class BacfLockstep:
    """A fixed filter that a float one shadows. Each keeps its own model, as in `Lockstep`."""

    def __init__(self, preset: Preset, config: CoreConfig) -> None:
        self.errors: dict[str, StageError] = {}
        self._config = config
        self._fixed, self._float = FixedFilter(preset, config), FloatFilter(preset)

    def load(self, grid: Geometry) -> None:
        self._fixed.load(grid)
        self._float.load(grid)

    def sample(self, cut: Cut) -> tuple[Ints, Spectra]:
        samples = self._fixed.sample(cut), self._float.sample(cut)
        exact = self._float.stages["patch"] * 2.0**LEVEL_FRACTION
        self._add("patch", self._fixed.stages["patch"], exact)
        self._add_channels("features", "spectra")
        return samples

    def learn(self, sample: tuple[Ints, Spectra], afresh: bool) -> None:
        self._fixed.learn(sample[0], afresh)
        self._float.learn(sample[1], afresh)
        self._add_channels("model", "filter")

    def respond(self, sample: tuple[Ints, Spectra]) -> tuple[Floats, Peak]:
        scores, peak = self._fixed.respond(sample[0])
        exact, exact_peak = self._float.respond(sample[1])
        self._add("response", *(to_words("response", s, self._config) for s in (scores, exact)))
        self._add("shift", *(np.array(p[1:]) * 2**PLACE_FRACTION for p in (peak, exact_peak)))
        return scores, peak

    def _add_channels(self, *stages: str) -> None:
        for stage in stages:
            exact = self._float.stages[stage]
            even = np.pad(exact, ((0, len(exact) % 2), (0, 0), (0, 0)))
            self._add(stage, self._fixed.stages[stage], to_words(stage, even, self._config))

    def _add(self, stage: str, words: Array, exact: Floats) -> None:
        clamp = self._fixed.clamps.pop(stage, None)
        error = StageError.of(words, exact, clamp.count if clamp else 0)
        self.errors[stage] = self.errors.get(stage, StageError()) + error
