"""The float engine: one step may learn the previous sample, and searches the next window."""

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
    ChannelRoles,
    patch_side,
    rival_distance,
)
from bandtrack.pipeline.peak import peak, rival
from bandtrack.pipeline.planes import planes
from bandtrack.pipeline.resample import resample
from bandtrack.pipeline.shift import recentre
from bandtrack.pipeline.similarity import products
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
        self._window, self._mask, self._support = maps["window"], maps["mask"], maps["support"]
        self._prior, self._no_prior = maps["prior"], np.ones_like(maps["prior"])
        self._shares = np.stack([maps["target"], maps["surround"]])
        self._flow_weights = np.stack([maps["flow_weight_x"], maps["flow_weight_y"]])
        self._inertias = np.stack([maps["inertia_x"], maps["inertia_y"]])
        self._projection, self._mix = setup.projection.astype(np.float32), setup.mix.astype("f4")
        self._gains = np.ones(self.channels, np.float32)
        self._sample = np.zeros((self.channels, *self._label.shape), np.complex64)
        self._centred = np.zeros((self.channels, self.grid, self.grid), np.float32)
        self._model, self._template = self._sample.copy(), self._centred.copy()
        self._histograms = np.zeros((2, likelihood.COLOURS), np.float32)

    def start(self, crop: Frame, command: Command) -> None:
        shape, roles = self._window.shape, self._roles
        if command.learn:
            self._learn(command)
        bins, features, light = self._features(crop, command)
        spectra = fft.forward(features)
        filters = self._first_filter if command.first_filter else self._filter
        response = fft.inverse(correlate(filters, spectra)[None], shape)[0]
        prior = self._no_prior if command.anywhere else self._prior
        y, x, height, row, column = peak(response, prior, command.restart)
        self._sample = recentre(spectra, (y, x))
        self._centred = centred = fft.inverse(self._sample, shape)
        template, first = self._template, self._first_centred
        if command.colour_rate:
            likelihood.learn(self._histograms, bins, self._shares, (y, x), command.colour_rate)

        self.stages.update(spectra=spectra, response=response, centred=centred)
        gradients, colours = roles.gradients, roles.colours
        self._found = Measurement(
            x,
            y,
            height,
            rival(response, row, column, rival_distance(self.grid)),
            *moments(centred, template, self._flow_weights, self._inertias, self._setup.emphasis),
            *products(centred[gradients], template[gradients], first[gradients], self._support),
            *products(centred[colours], template[colours], first[colours], self._support),
            light,
        )

    def finish(self) -> Measurement:
        return self._found

    def _learn(self, command: Command) -> None:
        if command.restart:
            self._first, self._first_centred = self._sample, self._centred
        anchor = self._setup.anchor
        admm.blend_anchored(self._model, self._sample, self._first, anchor, command.rate)
        admm.blend_anchored(
            self._template, self._centred, self._first_centred, anchor, command.template_rate
        )
        if command.train:
            self._filter: Spectra = admm.train(self._model, self._label, self._mask)
            boxed = np.float32(command.box_weight) * self._box_filter
            self._filter[self._roles.likelihood] += boxed
        if command.restart:
            self._first_filter = self._filter
        self.stages.update(model=self._model, template=self._template, filter=self._filter)

    def _features(self, crop: Frame, command: Command) -> tuple[Array, Floats, float]:
        setup, gains = self._setup, self._gains
        levels, light = planes(
            crop.tiles, setup.picks, self._mix, command.gains, setup.biases, command.ceiling
        )
        patch = resample(levels, (*command.rows,), (*command.columns,), patch_side(self.grid))
        bins = likelihood.colours(patch)
        cues = np.empty((CUES, self.grid, self.grid), np.float32)
        normalise(orientation(patch), setup.floor, setup.clip, cues[:GRADIENT_CUES])
        plane_means(patch, cues[MEAN_CUES])
        likelihood.likelihood(bins, self._histograms, setup.pseudocount, cues[LIKELIHOOD_CUE])
        gains[self._roles.gradients] = command.gradient_gain
        gains[self._roles.colours] = command.colour_gain
        features = project(cues, self._projection, gains, self._window)
        self.stages.update(planes=levels, patch=patch, cues=cues, features=features)
        return bins, features, light
