"""Each fixed stage against its float form on the same input: worst and mean error, in last places.

docs/fixed-point.md lists these bounds.
"""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.fft

from bandtrack.fixed import admm as fixed_admm
from bandtrack.fixed import correlate as fixed_correlate
from bandtrack.fixed import peak as fixed_peak
from bandtrack.fixed import planes as fixed_planes
from bandtrack.fixed import shift as fixed_shift
from bandtrack.fixed import similarity as fixed_similarity
from bandtrack.fixed import size as fixed_size
from bandtrack.fixed.arithmetic import Clamp
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.conversion import coefficients
from bandtrack.fixed.core import CoreModel
from bandtrack.fixed.engine import FixedEngine
from bandtrack.fixed.features import likelihood as fixed_likelihood
from bandtrack.fixed.features import normalise as fixed_normalise
from bandtrack.fixed.features import orientation as fixed_orientation
from bandtrack.fixed.features import projection as fixed_projection
from bandtrack.fixed.fft import transform
from bandtrack.fixed.program import MAPS, PROJECTION
from bandtrack.pipeline import admm, correlate, peak, planes, resample, shift, similarity, size
from bandtrack.pipeline.features import likelihood, orientation, projection
from bandtrack.pipeline.layout import MAX_PROJECTION, PLANES, ChannelRoles, patch_side
from bandtrack.sequences import open_sequence
from bandtrack.synthetic import generate
from bandtrack.trackers.fast.tracker import FastTracker
from bandtrack_host.comparison.words import to_words
from tests.float_forms import ORIENTATION_BOUNDS, float_orientation, float_shares

CONFIG = CoreConfig()
GRID, ONE = CONFIG.grid, 2**CONFIG.sample_fraction
REAL = {"mosaic": "hot/kangaroo", "thermal": "thermal"}


class Recorder(FixedEngine):
    def load(self, setup):
        self.setup = setup
        super().load(setup)

    def start(self, crop, command):
        self.crop, self.command = crop, command
        super().start(crop, command)


@cache
def last_step(source):
    """All that went into and came out of the last step of a short track."""
    clip = generate(source, frames=8) if isinstance(source, int) else open_sequence(source)
    core = CoreModel(CONFIG)
    engine = Recorder(core, CONFIG)
    tracker = FastTracker(engine)
    tracker.init(clip[0], clip.truth[0])
    for index in range(1, 8):
        tracker.update(clip[index])
    given = core.coefficients
    maps = {name: single(given.maps[name] / 2**form.fraction) for name, form in MAPS.items()}
    return SimpleNamespace(**core.stages, core=core, engine=engine, given=given, maps=maps)


@pytest.fixture(params=[0, 1, *REAL])
def step(request):
    if request.param not in REAL:
        return last_step(request.param)
    path = request.getfixturevalue("data") / REAL[request.param]
    return last_step(path if request.param == "mosaic" else min(path.iterdir()))


@pytest.fixture
def clamp():
    clamp = Clamp(CONFIG.word_bits)
    yield clamp
    assert not clamp.count


def single(values):
    return np.ascontiguousarray(values, np.float32)


def channels(words):
    return single(words.swapaxes(0, 1).reshape(-1, GRID, GRID) / ONE)


def halves(words):
    """The float engine's spectra for the core's, in the sample format."""
    maps = scipy.fft.ifft2((words[0] + 1j * words[1]).swapaxes(1, 2), norm="ortho")
    return scipy.fft.rfft2(channels(np.stack([maps.real, maps.imag])))


def check(words, exact, worst, mean):
    error = np.ravel(words) - np.ravel(exact)
    assert abs(error).max() <= worst
    assert abs(error.mean()) <= mean
    assert np.abs(exact).max() > 10 * worst, "this input is too weak to test the bound"


def test_planes(step):
    setup, command, crop = step.engine.setup, step.engine.command, step.engine.crop
    mix, biases = single(step.given.mix / 2048), tuple(map(float, step.given.biases))
    exact, light = planes.planes(
        crop.tiles, setup.picks, mix, command.gains, biases, command.ceiling
    )
    check(step.planes, exact, 0.55, 0.05)
    assert fixed_planes.light(crop, setup.picks[1], command.ceiling) / crop.band(0).size == light


def test_resampling(step):
    rows, columns = step.engine.command[:2]
    exact = resample.resample(single(step.planes), (*rows,), (*columns,), patch_side(GRID))
    # Each axis's weight is within 1/128, of a step of at most 255 levels.
    check(step.patch, exact, 4.5, 0.05)


@pytest.mark.parametrize("noise", [False, True])
def test_orientation_and_plane_means(step, noise):
    patch = np.random.default_rng(0).integers(0, 256, step.patch.shape) if noise else step.patch
    words, exact = fixed_orientation.orientation(patch).reshape(16, -1), float_orientation(patch)
    assert (abs(words - exact).max(axis=1) <= ORIENTATION_BOUNDS).all()
    check(words[:12], exact[:12], 0.5, 0.15)
    check(words[12:], exact[12:], 12.5, 1.5)
    means = np.empty((PLANES, GRID, GRID), np.float32)
    orientation.plane_means(single(patch), means)
    cues = fixed_projection.cues(step.cues[:16], fixed_orientation.plane_sums(patch), step.cues[-1])
    check(cues[16:19], 1024 * means, 0.75, 0.45)


def test_normalisation(step):
    inputs = fixed_orientation.orientation(step.patch), step.given.floor, step.given.clip
    check(fixed_normalise.normalise(*inputs), float_shares(*inputs), 1.001, 0.5)


def test_likelihood_and_its_learning(step):
    bins = fixed_likelihood.colours(step.patch, CONFIG.colour_bits)
    float_bins, counts = likelihood.colours(single(step.patch)), step.core.histograms
    assert np.array_equal(bins, float_bins)
    shares, exact = single(counts / 2**22), np.empty((GRID, GRID), np.float32)
    likelihood.likelihood(float_bins, shares, step.given.pseudocount / 2**22, exact)
    check(fixed_likelihood.likelihood(bins, counts, step.given.pseudocount), 1024 * exact, 4.001, 3)

    names = ("target", "surround")
    votes = np.stack([step.given.maps[name] for name in names])
    learnt = fixed_likelihood.learn(counts, bins, votes, (-40, 75), 123)
    float_votes = np.stack([step.maps[name] for name in names])
    likelihood.learn(shares, float_bins, float_votes, (-40 / 32, 75 / 32), 123 / 4096)
    # A bin loses under one as it fades, and each of its votes is within a half.
    error = learnt - shares.astype(float) * 2**22
    assert (abs(error) <= 1.5 + np.bincount(bins.ravel(), minlength=4096) / 2).all()
    assert abs(error.mean()) <= 0.25


@pytest.mark.parametrize(("gains", "worst"), [((256, 256), 1.55), ((640, 103), 3.2)])
def test_projection(step, clamp, gains, worst):
    gains = fixed_projection.channel_gains(CONFIG.channels, *gains)
    projected = fixed_projection.project(step.cues, step.given.projection, CONFIG, clamp)
    words = fixed_projection.taper(projected, gains, step.given.maps["window"], clamp)
    cues, weights = single(step.cues / 1024), single(step.given.projection / 2**11)
    exact = projection.project(cues, weights, single(gains / 256), step.maps["window"])
    check(words, to_words("features", exact, CONFIG), worst, 0.25)


def test_float_and_fixed_see_the_same_weight_where_it_is_too_great():
    setup = last_step(0).engine.setup
    setup = replace(setup, projection=1e6 * np.sign(setup.projection))
    assert abs(setup.projection).max() == MAX_PROJECTION
    assert np.array_equal(coefficients(setup).projection, setup.projection * 2**PROJECTION.fraction)


def test_the_transform_of_features(step):
    exact = scipy.fft.rfft2(channels(step.features))
    check(step.spectra, to_words("spectra", exact, CONFIG), 8, 0.05)


def test_blending(step):
    core, guard = step.core, CONFIG.guard_bits
    goal = fixed_admm.anchored(core.sample, core.first, 1000)
    words, model = fixed_admm.blend(core.model, goal, 200, guard), halves(core.model / 2**guard)
    admm.blend_anchored(model, halves(core.sample), halves(core.first), 1000 / 4096, 200 / 4096)
    check(words / 2**guard, to_words("model", model, CONFIG), 0.05, 0.002)


def test_the_template_from_the_transformed_mixture(step, clamp):
    core = step.core
    goal = transform(
        fixed_admm.anchored(core.sample, core.first, 1000), CONFIG, clamp, inverse=True
    )
    exact, first = channels(step.template), channels(core.first_centred)
    admm.blend_anchored(exact, channels(step.centred), first, 1000 / 4096, 800 / 4096)
    check(fixed_admm.blend(step.template, goal, 800), to_words("template", exact, CONFIG), 2, 0.05)


def test_training_with_the_box_filter(step, clamp):
    maps, half = step.given.maps, slice(GRID // 2 + 1)
    trained = fixed_admm.train(step.model, maps["label"], maps["mask"], CONFIG, clamp)
    words = fixed_admm.add_box_filter(trained, maps["box_filter"], 280, CONFIG, clamp)
    exact = admm.train(halves(step.model), single(step.maps["label"].T[:, half]), step.maps["mask"])
    exact[-1] += 280 / 2**10 / GRID * step.maps["box_filter"].T[:, half]
    check(words, to_words("filter", exact, CONFIG), 8, 0.15)


def test_correlation(step, clamp):
    bits = CONFIG.filter_fraction + CONFIG.sample_fraction - CONFIG.response_fraction
    product = fixed_correlate.correlate(step.filter, step.spectra, bits)
    filters = halves(step.filter) * np.float32(ONE / 2**CONFIG.filter_fraction / GRID**2)
    exact = scipy.fft.irfft2(correlate.correlate(filters, halves(step.spectra)))
    words = transform(product, CONFIG, clamp, inverse=True)[0]
    check(words, to_words("response", exact, CONFIG), 8, 0.15)


def test_the_peak(step):
    rng, found, exact = np.random.default_rng(0), [], []
    for _ in range(200):
        response = np.roll(step.response, rng.integers(-4, 5, 2), (0, 1))
        response = response + rng.integers(-1000, 1000, response.shape)
        found.append(fixed_peak.peak(response, step.given.maps["prior"]))
        place = peak.peak(single(response), step.maps["prior"], False)
        exact.append(np.multiply(place, (32, 32, 1, 1, 1)))
        assert fixed_peak.rival(response, *place[3:], 3) == peak.rival(
            single(response), *place[3:], 3
        )
    check(found, exact, 0.501, 0.05)


def test_recentring(step, clamp):
    words = fixed_shift.recentre(step.spectra, (-77, 13), CONFIG, clamp)
    exact = shift.recentre(halves(step.spectra), (-77 / 32, 13 / 32))
    check(words, to_words("spectra", exact, CONFIG), 1, 0.02)


@pytest.mark.parametrize("group", ["gradient", "colour"])
def test_similarity(step, group):
    maps = step.centred, step.template, step.core.first_centred
    read = fixed_similarity.similarity(*maps, step.given.maps["support"], CONFIG)
    own = getattr(ChannelRoles.of(CONFIG.channels), f"{group}s")
    exact = similarity.products(*(channels(words)[own] for words in maps), step.maps["support"])
    words = [read[f"{group}_{name}"] for name in fixed_similarity.PRODUCTS]
    check(words, np.multiply(exact, ONE / 2 ** read[f"{group}_exponent"]), 3, 2)
    assert max(words) >= 1 << 14 or not read[f"{group}_exponent"]


def test_moments(step):
    given = step.given
    words = fixed_size.moments(step.centred, step.template, given.maps, given.emphasis, CONFIG)
    weights = (
        np.stack([step.maps[f"{kind}_{a}"] for a in "xy"]) for kind in ("flow_weight", "inertia")
    )
    exact = size.moments(
        channels(step.centred), channels(step.template), *weights, given.emphasis / 4
    )
    exact = to_words("moments", np.array(exact), CONFIG)
    check(words, exact, 80, 50)
    assert abs(np.divide(words[:2], words[2]) - exact[:2] / exact[2]).max() < 0.002
