"""The float engine: one step learns the previous sample and searches the next window."""

import numpy as np

from bandtrack.arrays import Array, Floats, Spectra
from bandtrack.frame import Frame
from bandtrack.pipeline import admm, fft
from bandtrack.pipeline.correlate import correlate
from bandtrack.pipeline.engine import Command, Measurement, Setup
from bandtrack.pipeline.features import likelihood
from bandtrack.pipeline.features.normalise import normalise
from bandtrack.pipeline.features.orientation import orientation, plane_means
from bandtrack.pipeline.features.projection import project
from bandtrack.pipeline.layout import (
    CUES,
    GRADIENT_CUES,
    LIKELIHOOD_CUE,
    MEAN_CUES,
    PLANES,
    ChannelRoles,
    patch_side,
)
from bandtrack.pipeline.peak import peak
from bandtrack.pipeline.planes import light, planes
from bandtrack.pipeline.resample import resample
from bandtrack.pipeline.shift import recentre
from bandtrack.pipeline.size import moments


class FloatEngine:
    """The reference, and the fast path on a CPU. After a step, `stages` has each one's output."""

    def __init__(self, grid: int, channels: int) -> None:
        self.grid, self.channels = grid, channels
        self._roles = ChannelRoles.of(channels)
        self.stages: dict[str, Array] = {}

    @property
    def response(self) -> Floats | None:
        return self.stages.get("response")

    def load(self, setup: Setup) -> None:
        self._setup = setup
        maps = {name: values.astype(np.float32) for name, values in setup.maps.items()}
        half = slice(self.grid // 2 + 1)
        self._label = maps["label"][:, half].copy()
        self._box_filter = maps["box_filter"][:, half].copy()
        self._window, self._mask, self._prior = maps["window"], maps["mask"], maps["prior"]
        self._shares = np.stack([maps["target"], maps["surround"]])
        self._flow_weights = np.stack([maps["flow_weight_x"], maps["flow_weight_y"]])
        self._inertias = np.stack([maps["inertia_x"], maps["inertia_y"]])
        self._projection = setup.projection.astype(np.float32)
        self._weights = np.zeros((PLANES, len(setup.mix)), np.float32)
        self._weights[(0, 1), setup.picks] = 1
        self._weights[2] = setup.mix
        self._sample = self._first = np.zeros((self.channels, *self._label.shape), np.complex64)
        self._model = self._sample.copy()
        self._histograms = np.zeros((2, likelihood.COLOURS), np.float32)

    def start(self, crop: Frame, command: Command) -> None:
        setup, shape = self._setup, self._window.shape
        template, filters = self._learn(command)
        bins, features = self._features(crop, command)
        spectra = fft.forward(features)
        response = fft.inverse(correlate(filters, spectra), shape)
        y, x, height = (
            (0.0, 0.0, float(response[0, 0])) if command.restart else peak(response, self._prior)
        )
        self._sample = recentre(spectra, (y, x))
        centred = fft.inverse(self._sample, shape)
        stretch_x, stretch_y, inertia = moments(
            centred, template, self._flow_weights, self._inertias, setup.emphasis
        )
        likelihood.learn(self._histograms, bins, self._shares, (y, x), command.colour_rate)

        self.stages.update(spectra=spectra, response=response, centred=centred)
        self._found = Measurement(
            shift_x=x,
            shift_y=y,
            peak=height,
            stretch_x=stretch_x,
            stretch_y=stretch_y,
            inertia=inertia,
            light=light(crop.band(setup.picks[1]), command.ceiling),
        )

    def finish(self) -> Measurement:
        return self._found

    def _learn(self, command: Command) -> tuple[Floats, Spectra]:
        if command.restart:
            self._first = self._sample
        goal = self._sample.copy()
        admm.blend(goal, self._first, self._setup.anchor)
        admm.blend(self._model, goal, command.rate)
        template = fft.inverse(self._model, self._window.shape)
        filters = admm.train(self._model, self._label, self._mask)
        filters[self._roles.likelihood] += np.float32(command.box_weight) * self._box_filter
        self.stages.update(model=self._model, template=template, filter=filters)
        return template, filters

    def _features(self, crop: Frame, command: Command) -> tuple[Array, Floats]:
        setup = self._setup
        weights = self._weights.reshape(PLANES, crop.tiles.shape[1], -1)
        levels = planes(crop.tiles, weights, command.gains, setup.biases)
        patch = resample(levels, (*command.rows,), (*command.columns,), patch_side(self.grid))
        bins = likelihood.colours(patch)
        cues = np.empty((CUES, self.grid, self.grid), np.float32)
        normalise(orientation(patch), setup.floor, setup.clip, cues[:GRADIENT_CUES])
        plane_means(patch, cues[MEAN_CUES])
        likelihood.likelihood(bins, self._histograms, setup.pseudocount, cues[LIKELIHOOD_CUE])
        features = project(cues, self._projection, self._window)
        self.stages.update(planes=levels, patch=patch, cues=cues, features=features)
        return bins, features
