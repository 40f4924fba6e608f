"""The whole core, bit for bit: one step learns the previous sample and searches the next window."""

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
from bandtrack.fixed.peak import peak
from bandtrack.fixed.planes import light, planes
from bandtrack.fixed.program import Coefficients, Control, Readings
from bandtrack.fixed.resample import resample
from bandtrack.fixed.shift import recentre
from bandtrack.fixed.size import moments
from bandtrack.frame import Frame


class CoreModel:
    """The core's memories and its step.

    After a step, `stages` has each stage's output and `clamps` its count of saturated words.
    """

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        spectra = (2, config.pairs, config.grid, config.grid)
        self.sample = np.zeros(spectra, np.int64)
        self.first = np.zeros(spectra, np.int64)
        self.model = np.zeros(spectra, np.int64)
        self.histograms = np.zeros((2, 1 << 3 * config.colour_bits), np.int64)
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

        template, filters = self._learn(control)
        bins, features = self._features(crop, control)
        spectra = transform(features, config, clamps["spectra"])
        shift = config.filter_fraction + config.sample_fraction - config.response_fraction
        product = clamps["response"](correlate(filters, spectra, shift))
        response = transform(product, config, clamps["response"], inverse=True)[0]
        y, x, height = (
            (0, 0, int(response[0, 0])) if control.restart else peak(response, given.maps["prior"])
        )
        self.sample = recentre(spectra, (y, x), config, clamps["centred"])
        centred = transform(self.sample, config, clamps["centred"], inverse=True)
        stretch_x, stretch_y, inertia = moments(
            centred, template, given.maps, given.emphasis, config
        )
        shares = np.stack([given.maps["target"], given.maps["surround"]])
        self.histograms = likelihood.learn(
            self.histograms, bins, shares, (y, x), control.colour_rate
        )

        self.stages.update(spectra=spectra, response=response, centred=centred)
        return Readings(
            shift_x=x,
            shift_y=y,
            peak=height,
            stretch_x=stretch_x,
            stretch_y=stretch_y,
            inertia=inertia,
            light=light(crop, given.picks[1], control.ceiling),
            saturated=any(clamp.count for clamp in clamps.values()),
        )

    def _learn(self, control: Control) -> tuple[Ints, Ints]:
        config, given, clamps = self.config, self.coefficients, self.clamps
        if control.restart:
            self.first = self.sample
        self.model = admm.blend(
            self.model, self.sample, self.first, given.anchor, control.rate, config.guard_bits
        )
        model = round_shift(self.model, config.guard_bits)
        template = transform(model, config, clamps["template"], inverse=True)
        clamp = clamps["filter"]
        filters = admm.train(model, given.maps["label"], given.maps["mask"], config, clamp)
        filters = admm.add_box_filter(
            filters, given.maps["box_filter"], control.box_weight, config, clamp
        )
        self.stages.update(model=model, template=template, filter=filters)
        return template, filters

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
        features = projection.taper(channels, given.maps["window"], clamp)
        self.stages.update(planes=levels, patch=patch, cues=cues, features=features)
        return bins, features
