import numpy as np
import pytest
from scipy.spatial.distance import pdist

from bandtrack.trackers.wavelet_svm.appearance import random_matrix
from bandtrack.trackers.wavelet_svm.classifier import Classifier, Examples, Gaussian
from bandtrack.trackers.wavelet_svm.multiwavelet import analysis, prefilter, transform
from bandtrack.trackers.wavelet_svm.zero_tree import prune


def test_the_filter_bank_is_orthogonal():
    np.testing.assert_allclose(analysis(16) @ analysis(16).T, np.eye(16), atol=1e-15)


def test_a_constant_leaks_into_the_details_without_the_prefilter():
    assert (analysis(16) @ np.ones(16))[8] == pytest.approx(-0.331, abs=1e-3)
    np.testing.assert_allclose((analysis(16) @ prefilter(16) @ np.ones(16))[8:], 0, atol=1e-15)


def test_a_ramp_has_no_detail_away_from_the_wrap():
    details = (analysis(32) @ prefilter(32) @ np.arange(32))[16:]
    np.testing.assert_allclose(details[:-4], 0, atol=1e-13)


def test_two_levels_keep_the_energy_and_put_a_constant_in_the_corner():
    patches = np.random.default_rng(0).normal(size=(2, 32, 32)).astype(np.float32)
    patches[1] = 1
    coefficients = transform(patches, 2)
    filtered = prefilter(32) @ patches[0] @ prefilter(32).T
    assert (coefficients[0] ** 2).sum() == pytest.approx((filtered**2).sum(), rel=1e-5)
    assert (np.abs(coefficients[1]) > 1e-5).sum() == (coefficients[1, :8, :8] > 1).sum() == 64


def test_a_small_detail_survives_only_above_a_large_descendant():
    coefficients = np.full((1, 32, 32), 0.01, np.float32)
    coefficients[0, 3, 30] = -5
    prune(coefficients, 3, 0.1)
    assert coefficients[0, :4, :4].all()
    coefficients[0, :4, :4] = 0
    assert np.argwhere(coefficients[0]).tolist() == [[1, 6], [1, 14], [3, 30]]


def test_the_projection_is_sparse_and_keeps_distances():
    matrix, points = random_matrix(1024, 0), np.random.default_rng(0).normal(size=(30, 1024))
    assert (matrix != 0).mean() == pytest.approx(1 / 32, rel=0.05)
    np.testing.assert_allclose(pdist(points @ matrix), pdist(points), rtol=0.2)


def test_running_statistics_are_those_of_the_pooled_samples():
    random = np.random.default_rng(0)
    old, new = random.normal(1, 2, (85, 4)), random.normal(5, 1, (15, 4))
    mixed, pooled = Gaussian.of(old).mixed(Gaussian.of(new), 0.85), np.vstack([old, new])
    np.testing.assert_allclose([mixed.mean, mixed.variance], [pooled.mean(0), pooled.var(0)])


def test_the_svm_learns_a_new_look_and_remembers_the_first():
    random, is_target = np.random.default_rng(0), np.arange(60) < 15
    looks = random.normal(size=(2, 400))

    def examples(look):
        features = 7 + 0.5 * random.normal(size=(60, 400)) + np.outer(is_target, look)
        return Examples(features.astype(np.float32), is_target)

    def right(look):
        return ((classifier.score(examples(look).features) > 0) == is_target).all()

    classifier = Classifier(examples(looks[0]), random_matrix(400, 0), random)
    assert right(looks[0]) and not right(looks[1])
    for _ in range(20):
        classifier.learn(examples(looks[1]))
    assert right(looks[0]) and right(looks[1])
