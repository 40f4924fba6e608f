"""BACF's arithmetic in integers, with the core's word lengths, FFT, correlation and ADMM."""

from collections import defaultdict
from functools import partial

import numpy as np

from bandtrack.arrays import Floats, Ints
from bandtrack.errors import InputError
from bandtrack.features.sets import named_features
from bandtrack.fixed import admm
from bandtrack.fixed.arithmetic import Clamp, round_shift
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.correlate import correlate
from bandtrack.fixed.fft import transform
from bandtrack.fixed.program import LABEL, TAPER
from bandtrack.trackers.bacf.fixed import newton
from bandtrack.trackers.bacf.fixed.fhog import bhog, fhog
from bandtrack.trackers.bacf.fixed.resize import resize
from bandtrack.trackers.bacf.fixed.sshmg import sshmg
from bandtrack.trackers.bacf.fixed.voting import FEATURE_FRACTION
from bandtrack.trackers.bacf.geometry import Geometry
from bandtrack.trackers.bacf.presets import Preset
from bandtrack.trackers.cyclic import Peak
from bandtrack.trackers.patches import Cut

FEATURES = {"hog": fhog, "bhog": bhog, "sshmg": sshmg}
MAX_GAIN = 4  # past this the response nears the label, whose peak does not fit in its word


class FixedFilter:
    """An `Arithmetic`. `stages` has each stage's latest words, and `clamps` counts saturation."""

    def __init__(self, preset: Preset, config: CoreConfig) -> None:
        if callable(preset.features):
            raise InputError("a feature function of your own runs only on the float backend")
        if preset.gain > MAX_GAIN:
            raise InputError(f"in fixed point the gain is at most {MAX_GAIN}, not {preset.gain}")
        self._rate = round(preset.learning_rate * 2**TAPER.fraction)
        if preset.learning_rate and not self._rate:
            raise InputError(
                f"in fixed point the learning rate is a multiple of 1/{2**TAPER.fraction}, "
                f"and {preset.learning_rate} would be 0"
            )
        self.config, self._gain = config, preset.gain
        self._features = named_features(preset.features, FEATURES)
        # Orthonormal transforms leave the response `grid` times the float one.
        self._response_unit = 0.5**config.response_fraction / config.grid
        self.stages: dict[str, Ints] = {}
        self.clamps: dict[str, Clamp] = defaultdict(partial(Clamp, config.word_bits))

    def load(self, grid: Geometry) -> None:
        half = grid.label()
        # The label is symmetric, so its spectrum is its own mirror image and its own transpose.
        self._label = _words(np.hstack([half, half[:, -2:0:-1]]), LABEL.fraction)
        self._mask = _words(grid.mask(), TAPER.fraction)
        self._window = _words(grid.window() * self._gain, TAPER.fraction)

    def sample(self, cut: Cut) -> Ints:
        patch = resize(*cut)
        parts = [feature(patch) for feature in self._features]
        if sum(map(len, parts)) % 2:
            parts.append(np.zeros_like(parts[0][:1]))
        shift = FEATURE_FRACTION + TAPER.fraction - self.config.sample_fraction
        channels = self.clamps["features"](round_shift(np.concatenate(parts) * self._window, shift))
        features = np.stack([channels[0::2], channels[1::2]])
        spectra = transform(features, self.config, self.clamps["spectra"])
        self.stages.update(patch=patch, features=features, spectra=spectra)
        return spectra

    def learn(self, sample: Ints, afresh: bool) -> None:
        guard = self.config.guard_bits
        if afresh:
            self._model = sample << guard
        else:
            self._model = admm.blend(self._model, sample, self._rate, guard)
        model, clamp = round_shift(self._model, guard), self.clamps["filter"]
        self._filters = admm.train(model, self._label, self._mask, self.config, clamp)
        self.stages.update(model=model, filter=self._filters)

    def respond(self, sample: Ints) -> tuple[Floats, Peak]:
        config, clamp = self.config, self.clamps["response"]
        # Rounding once, after the sum, keeps the error from growing with the channels.
        shift = config.filter_fraction + config.sample_fraction - config.response_fraction
        product = clamp(round_shift(correlate(self._filters, sample, 0), shift))
        response = transform(product, config, clamp, inverse=True)[0]
        value, row, column = newton.refine(response, config, clamp)
        unit, cell = self._response_unit, 2**newton.PLACE_FRACTION
        peak = Peak(value * unit / 2**newton.VALUE_BITS, row / cell, column / cell)
        return response * unit, peak.wrapped(config.grid)


def _words(values: Floats, fraction: int) -> Ints:
    return np.asarray(np.rint(values * 2.0**fraction), np.int64)
