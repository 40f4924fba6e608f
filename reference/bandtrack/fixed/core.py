"""The whole core, bit for bit: a step may learn the previous sample, and searches a window."""

from collections import defaultdict
from functools import partial

import numpy as np

from bandtrack.arrays import Ints
from bandtrack.fixed import admm
from bandtrack.fixed.arithmetic import Clamp, round_shift
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.correlate import correlate
from bandtrack.fixed.features import likelihood, projection
from bandtrack.fixed.features.normalise import normalise
from bandtrack.fixed.features.orientation import orientation, plane_sums
from bandtrack.fixed.fft import transform
from bandtrack.fixed.peak import peak, rival
from bandtrack.fixed.planes import light, planes
from bandtrack.fixed.program import Coefficients, Control, Readings
from bandtrack.fixed.resample import resample
from bandtrack.fixed.shift import recentre
from bandtrack.fixed.similarity import similarity
from bandtrack.fixed.size import moments
from bandtrack.frame import Frame
from bandtrack.pipeline.layout import rival_distance


class CoreModel:
    """The core's memories and its step.

    After a step, `stages` has each stage's latest output, and `clamps` its count of saturated
    words in that step.
    """

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        spectra = (2, config.pairs, config.grid, config.grid)
        self.sample = np.zeros(spectra, np.int64)
        self.first = np.zeros(spectra, np.int64)
        self.model = np.zeros(spectra, np.int64)
        self.template = np.zeros(spectra, np.int64)
        self.first_centred = np.zeros(spectra, np.int64)
        self.filter = np.zeros(spectra, np.int64)
        self.first_filter = np.zeros(spectra, np.int64)
        self.histograms = np.zeros((2, config.bins), np.int64)
        self.stages: dict[str, Ints] = {}
        self.clamps: dict[str, Clamp] = {}

    def load(self, coefficients: Coefficients) -> None:
        self.coefficients = coefficients

    def start(self, crop: Frame, control: Control) -> None:
        self._readings = self.step(crop, control)

    def finish(self) -> Readings:
        return self._readings

    def step(self, crop: Frame, control: Control) -> Readings:
        """`crop` has uint8 or uint16 samples."""
        config, given = self.config, self.coefficients
        clamps = self.clamps = defaultdict(partial(Clamp, config.word_bits))

        if control.learn:
            self._learn(control)
        bins, features = self._features(crop, control)
        spectra = transform(features, config, clamps["spectra"])
        filters = self.first_filter if control.first_filter else self.filter
        shift = config.filter_fraction + config.sample_fraction - config.response_fraction
        product = clamps["response"](correlate(filters, spectra, shift))
        response = transform(product, config, clamps["response"], inverse=True)[0]
        prior = 1 if control.anywhere else given.maps["prior"]
        y, x, height, row, column = peak(response, prior, bool(control.restart))
        self.sample = recentre(spectra, (y, x), config, clamps["centred"])
        centred = transform(self.sample, config, clamps["centred"], inverse=True)
        stretch_x, stretch_y, inertia = moments(
            centred, self.template, given.maps, given.emphasis, config
        )
        if control.colour_rate:  # at a rate of zero, learning would change nothing
            shares = np.stack([given.maps["target"], given.maps["surround"]])
            self.histograms = likelihood.learn(
                self.histograms, bins, shares, (y, x), control.colour_rate
            )

        self.stages.update(spectra=spectra, response=response, centred=centred)
        return Readings(
            shift_x=x,
            shift_y=y,
            peak=height,
            rival=rival(response, row, column, rival_distance(config.grid)),
            stretch_x=stretch_x,
            stretch_y=stretch_y,
            inertia=inertia,
            **similarity(centred, self.template, self.first_centred, given.maps["support"], config),
            light=light(crop, given.picks[1], control.ceiling),
            saturated=any(clamp.count for clamp in clamps.values()),
        )

    def _learn(self, control: Control) -> None:
        config = self.config
        if control.restart:
            self.first = self.sample
        goal = admm.anchored(self.sample, self.first, self.coefficients.anchor)
        self.model = admm.blend(self.model, goal, control.rate, config.guard_bits)
        model = round_shift(self.model, config.guard_bits)
        cells = transform(goal, config, self.clamps["template"], inverse=True)
        if control.restart:
            self.first_centred = cells
        self.template = admm.blend(self.template, cells, control.template_rate)
        self.stages.update(model=model, template=self.template)
        if control.train:
            self._train(model, control)

    def _train(self, model: Ints, control: Control) -> None:
        config, maps, clamp = self.config, self.coefficients.maps, self.clamps["filter"]
        filters = admm.train(model, maps["label"], maps["mask"], config, clamp)
        self.filter = admm.add_box_filter(
            filters, maps["box_filter"], control.box_weight, config, clamp
        )
        if control.restart:
            self.first_filter = self.filter
        self.stages.update(filter=self.filter)

    def _features(self, crop: Frame, control: Control) -> tuple[Ints, Ints]:
        config, given, clamp = self.config, self.coefficients, self.clamps["features"]
        levels = planes(crop, given.picks, given.mix, control.gains, given.biases)
        patch = resample(levels, control.rows, control.columns, config)
        bins = likelihood.colours(patch, config.colour_bits)
        cues = projection.cues(
            normalise(orientation(patch), given.floor, given.clip),
            plane_sums(patch),
            likelihood.likelihood(bins, self.histograms, given.pseudocount),
        )
        channels = projection.project(cues, given.projection, config, clamp)
        gains = projection.channel_gains(
            config.channels, control.gradient_gain, control.colour_gain
        )
        features = projection.taper(channels, gains, given.maps["window"], clamp)
        self.stages.update(planes=levels, patch=patch, cues=cues, features=features)
        return bins, features
