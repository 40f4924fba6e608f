import numpy as np
from scipy.special import softmax

from bandtrack.trackers.particles import normalise, resample


def test_weights_are_the_softmax_even_of_huge_values():
    values = np.array([-2000.0, 1000, 1001])
    np.testing.assert_allclose(normalise(values), softmax(values))


def test_stratified_resampling_gives_each_particle_its_share():
    random = np.random.default_rng(0)
    for _ in range(200):
        weights = random.dirichlet(np.full(12, 0.3))
        children = np.bincount(resample(weights, 50, random), minlength=12)
        assert len(children) == 12
        assert np.abs(children - 50 * weights).max() < 2


def test_a_particle_without_weight_has_no_children():
    assert set(resample(np.array([0, 0.5, 0, 0.5, 0]), 99, np.random.default_rng(0))) == {1, 3}
