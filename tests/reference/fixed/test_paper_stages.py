"""The stages that only `paper-fpga` has, against float. docs/paper.md lists these bounds."""

import cv2
import numpy as np
import pytest

from bandtrack import open_sequence
from bandtrack.fixed.arithmetic import Clamp
from bandtrack.fixed.config import CoreConfig
from bandtrack.frame import Frame
from bandtrack.pipeline import fft
from bandtrack.synthetic import generate
from bandtrack.trackers import newton
from bandtrack.trackers.bacf import engine as bacf_float
from bandtrack.trackers.bacf.fixed import engine as bacf_fixed
from bandtrack.trackers.bacf.fixed import newton as fixed_newton
from bandtrack.trackers.bacf.fixed import resize as fixed_resize
from bandtrack.trackers.bacf.fixed.voting import FEATURE_FRACTION
from bandtrack.trackers.patches import Surroundings
from bandtrack.trackers.resize import resize

LEVEL, ONE = 2**fixed_resize.LEVEL_FRACTION, 2**FEATURE_FRACTION
each_feature = pytest.mark.parametrize("name", bacf_fixed.FEATURES)


def errors(name, patch):
    """In last places."""
    return bacf_fixed.FEATURES[name](patch) - ONE * bacf_float.FEATURES[name](patch / LEVEL, 4)


def stimuli():
    random = np.random.default_rng(0)
    noise = random.integers(0, 256, (3, 32, 40))
    impulse = np.zeros_like(noise)
    impulse[1, 9, 20] = 255
    return {
        "noise": noise,
        "faint": 200 + noise // 128,
        "full scale": np.where(noise > 127, 255, -255),
        "stripes": np.broadcast_to(np.arange(40) // 2 % 2 * 255, noise.shape),
        "impulse": impulse,
        "grey": noise[:1] // 8,
        "two bands": noise[:2] // 8,
        "six bands": np.concatenate([noise, noise[:, ::-1]]) // 8,
    }


@each_feature
@pytest.mark.parametrize("kind", stimuli())
def test_features_of_whole_levels(name, kind):
    error = errors(name, stimuli()[kind] * LEVEL)
    assert abs(error).max() <= 64
    assert abs(error.mean()) <= 1


@each_feature
def test_a_flat_patch_has_no_features(name):
    assert not bacf_fixed.FEATURES[name](np.full((3, 16, 16), 77 * LEVEL)).any()


def assert_close_on(name, frame, bands, centre):
    """Among deep pixels a few gradients lie so near a bin's edge that the forms part them."""
    patch = fixed_resize.resize(*Surroundings(frame, bands, centre, 150, 128).cut(150))
    error = errors(name, patch)
    assert np.quantile(abs(error), 0.99) <= 32
    assert error.std() <= 64
    assert abs(error.mean()) <= 1


@each_feature
def test_features_of_a_generated_cube(name):
    assert_close_on(name, Frame.of(generate(1, frames=1)[0]), (0, 7, 15), (80, 128))


@each_feature
@pytest.mark.parametrize(
    ("path", "bands"), [("hot/kangaroo", (9, 11, 15)), ("thermal/horse", (0,))]
)
def test_features_of_real_frames(data, name, path, bands):
    sequence = open_sequence(data / path)
    assert_close_on(name, Frame.of(sequence.raw(0), sequence.sensor), bands, (120, 200))


@pytest.mark.parametrize("dtype", [np.uint8, np.int16])
@pytest.mark.parametrize("extent", [1, 23, 40, 41, 157, 400])
def test_resizing(dtype, extent):
    image = np.random.default_rng(extent).integers(-256, 256, (90, 120, 2)).astype(dtype)
    image[..., 1] = 100
    cut = Surroundings(Frame.of(image), (0, 1), (45, 60), extent, 40).cut(extent)
    words = fixed_resize.resize(*cut)
    error = (words / LEVEL - resize(*cut)) * cut.steps
    assert abs(error).max() <= (1 if dtype is np.uint8 else 3)
    assert abs(error.mean()) <= 0.05
    assert np.ptp(words[1]) == 0


def refine(response, config):
    clamp = Clamp(config.word_bits)
    value, *place = fixed_newton.refine(response, config, clamp)
    assert not clamp.count
    return value / 2**fixed_newton.VALUE_BITS, np.array(place)


@pytest.mark.parametrize("grid", [16, 32])
def test_newtons_method(grid):
    random, cell = np.random.default_rng(grid), 2**fixed_newton.PLACE_FRACTION
    for down, right in random.uniform(0, grid, (30, 2)):
        y, x = (np.mgrid[:grid, :grid] - [[[down]], [[right]]] + grid / 2) % grid - grid / 2
        clutter = cv2.GaussianBlur(random.normal(0, 0.1, (grid, grid)), (0, 0), 1)
        response = np.rint(8000 * (np.exp(-(y * y + x * y + 2 * x * x) / 8) + clutter))
        exact = newton.refine(fft.forward(response), response)
        value, place = refine(response.astype(np.int64), CoreConfig(grid=grid))
        apart = (place / cell - exact[1:] + grid / 2) % grid - grid / 2
        assert abs(apart).max() * cell <= 1
        assert abs(value - exact.value) <= 6


def test_newtons_method_on_flat_and_noisy_responses():
    config = CoreConfig(grid=8)
    value, place = refine(np.zeros((8, 8), np.int64), config)
    assert (value, *place) == (0, 0, 0)
    for response in np.random.default_rng(0).integers(-9000, 9000, (50, 8, 8)):
        assert refine(response, config)[0] >= response.max() - 6
