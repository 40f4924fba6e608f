import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import jensenshannon
from scipy.special import softmax

from bandtrack.trackers.amft.colour_names import (
    PROTOTYPES,
    TABLE_LEVELS,
    colour_names,
    intensity_bins,
    name_table,
)
from bandtrack.trackers.amft.expert import LEARNING_RATE, Expert
from bandtrack.trackers.amft.features import GRID
from bandtrack.trackers.amft.fusion import filter_pairs, jensen_shannon_centre


def test_fusion_reaches_the_minimum_that_scipy_finds():
    maps = np.random.default_rng(0).random((3, 3, 4)) ** 3

    def divergence(centre):
        return sum(jensenshannon(one.ravel(), centre.ravel()) ** 2 for one in maps)

    best = softmax(minimize(lambda logs: divergence(softmax(logs)), np.zeros(12), tol=1e-9).x)
    np.testing.assert_allclose(jensen_shannon_centre(maps).ravel(), best, atol=1e-3)


def test_two_experts_that_agree_outvote_one_that_is_loud():
    responses = np.full((3, 4, 4), -0.01)
    responses[0, 0, 0], responses[1:, 2, 3] = 5, 0.3
    pairs = filter_pairs(responses)
    assert len(pairs) == 3
    assert jensen_shannon_centre(pairs).argmax() == responses[1].argmax()


@pytest.mark.parametrize(
    ("name", "rgb"),
    [
        ("black", (0, 0, 0)),
        ("white", (255, 255, 255)),
        ("grey", (110, 110, 120)),
        ("red", (255, 0, 0)),
        ("green", (0, 128, 0)),
        ("yellow", (255, 255, 0)),
        ("blue", (65, 105, 225)),
        ("orange", (255, 140, 0)),
        ("pink", (255, 105, 180)),
        ("purple", (128, 0, 128)),
        ("brown", (139, 69, 19)),
    ],
)
def test_well_known_colours_get_their_names(name, rgb):
    red, green, blue = np.array(rgb) * TABLE_LEVELS // 256
    assert list(PROTOTYPES)[name_table()[:, red, green, blue].argmax()] == name


def test_names_and_bins_are_distributions_that_ignore_gain():
    planes = np.random.default_rng(0).uniform(0, 60, (3, 20, 20)).astype(np.float32)
    np.testing.assert_allclose(colour_names(planes).sum(axis=0), 1, atol=1e-5)
    np.testing.assert_array_equal(colour_names(4 * planes), colour_names(planes))
    bins = intensity_bins(planes[0])
    np.testing.assert_allclose(bins.sum(axis=0), 1, atol=1e-5)
    np.testing.assert_allclose(intensity_bins(0.1 * planes[0] + 200), bins, atol=1e-3)


def test_an_expert_finds_a_shift_and_learns_at_its_rate():
    first, second = np.random.default_rng(0).normal(size=(2, 8, GRID, GRID)).astype(np.float32)
    expert = Expert(first)
    same, shifted, before = expert.respond(
        np.array([first, np.roll(first, (3, 5), (1, 2)), second])
    )
    assert same[0, 0] == pytest.approx(1, abs=1e-3)
    assert divmod(shifted.argmax(), GRID) == (3, 5)
    expert.learn(second)
    expected = (1 - LEARNING_RATE) * before[0, 0] + LEARNING_RATE
    assert expert.respond(second[None])[0, 0, 0] == pytest.approx(expected, abs=1e-4)
