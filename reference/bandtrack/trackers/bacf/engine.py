"""BACF's arithmetic in float."""

import numpy as np

from bandtrack.arrays import Array, Floats, Spectra
from bandtrack.features.fhog import bhog, fhog
from bandtrack.features.sets import Feature, checked, named_features
from bandtrack.features.sshmg import sshmg
from bandtrack.pipeline import admm, fft
from bandtrack.pipeline.correlate import correlate
from bandtrack.trackers.bacf.geometry import Geometry
from bandtrack.trackers.bacf.presets import Preset
from bandtrack.trackers.cyclic import Peak
from bandtrack.trackers.newton import refine
from bandtrack.trackers.patches import Cut
from bandtrack.trackers.resize import resize

FEATURES: dict[str, Feature] = {"hog": fhog, "bhog": bhog, "sshmg": sshmg}


class FloatFilter:
    """An `Arithmetic`. `stages` has each stage's latest output."""

    def __init__(self, preset: Preset) -> None:
        self._preset, chosen = preset, preset.features
        self._features = [checked(chosen)] if callable(chosen) else named_features(chosen, FEATURES)
        self.stages: dict[str, Array] = {}

    def load(self, grid: Geometry) -> None:
        self._cell, self._label, self._mask = grid.cell, grid.label(), grid.mask()
        self._window = grid.window() * np.float32(self._preset.gain)

    def sample(self, cut: Cut) -> Spectra:
        patch = resize(*cut)
        parts = [feature(patch, self._cell) for feature in self._features]
        channels = np.empty((sum(map(len, parts)), *self._window.shape), np.float32)
        first = 0
        for part in parts:
            np.multiply(part, self._window, out=channels[first : first + len(part)])
            first += len(part)
        spectra = fft.forward(channels)
        self.stages.update(patch=patch, features=channels, spectra=spectra)
        return spectra

    def learn(self, sample: Spectra, afresh: bool) -> None:
        if afresh:
            self._model = sample
        else:
            admm.blend(self._model, sample, self._preset.learning_rate)
        self._filters = admm.train(self._model, self._label, self._mask)
        self.stages.update(model=self._model, filter=self._filters)

    def respond(self, sample: Spectra) -> tuple[Floats, Peak]:
        spectrum = correlate(self._filters, sample)
        scores = fft.inverse(spectrum, self._mask.shape)
        return scores, refine(spectrum, scores)
