"""fHOG, BHOG and SSHMG against known vectors, and against their definitions in plain NumPy."""

import numpy as np
import pytest

from bandtrack.features.fhog import bhog, fhog
from bandtrack.features.sshmg import sshmg

Y, X = np.mgrid[:40, :40].astype(np.float32)


def pooled(magnitude, bins, count, cell):
    def matrix(length):
        pixels, cells = np.arange(length // cell * cell), np.arange(length // cell)[:, None]
        weights = np.maximum(0, 1 - abs((pixels + 0.5) / cell - 0.5 - cells)) / cell
        weights[[0, -1]] *= 8 / 7
        return np.pad(weights, ((0, 0), (0, length % cell)))

    down, across = map(matrix, magnitude.shape)
    return np.stack([down @ (magnitude * (bins == o)) @ across.T for o in range(count)])


def defined_fhog(planes, cell):
    gy, gx = np.gradient(planes.astype(float), axis=(1, 2))
    steepest = (gx**2 + gy**2).argmax(0)[None]
    gx, gy = (np.take_along_axis(g, steepest, 0)[0] for g in (gx, gy))
    bins = np.floor(np.degrees(np.arctan2(gy, gx)) / 20 + 0.5 + 1e-9) % 18
    signed = pooled(np.hypot(gx, gy), bins, 18, cell)
    unsigned = signed[:9] + signed[9:]
    e = (unsigned**2).sum(0)
    blocks = e[1:, 1:] + e[:-1, 1:] + e[1:, :-1] + e[:-1, :-1]
    n = np.pad((blocks + 1e-4 / (4 * cell**4)) ** -0.5, 1, "edge")
    n = np.stack([n[1:, 1:], n[:-1, 1:], n[1:, :-1], n[:-1, :-1]])[:, None]
    signed, unsigned = np.minimum(signed * n, 0.2), np.minimum(unsigned * n, 0.2)
    return np.concatenate([signed.sum(0) / 2, unsigned.sum(0) / 2, 0.2357 * signed.sum(1)])


def defined_sshmg(planes, cell):
    planes = np.concatenate([planes, planes[len(planes) - -len(planes) % 4 :]]).astype(float)
    gz, gy, gx = np.gradient(planes)
    magnitude = np.sqrt(gx**2 + gy**2 + gz**2)
    theta = np.floor((np.degrees(np.arctan2(gy, gx)) + 180) / 40 + 0.5) % 9
    phi = np.floor((np.degrees(np.arctan2(gz, np.hypot(gx, gy))) + 90) / 45 + 0.5) % 4
    out = []
    for bins, count in (theta, 9), (phi, 4):
        for first in range(0, len(planes), 4):
            h = sum(pooled(magnitude[b], bins[b], count, cell) for b in range(first, first + 4))
            h = np.pad(h, ((0, 0), (0, 1), (0, 1)), "reflect")
            v = np.stack([h[:, :-1, :-1], h[:, 1:, :-1], h[:, :-1, 1:], h[:, 1:, 1:]], 1)
            v = v.reshape(-1, *v.shape[2:])
            v = np.minimum(v / np.linalg.norm(v, axis=0), 0.2)
            out.append(v / np.linalg.norm(v, axis=0))
    return np.concatenate(out)


def noise(shape):
    """Few levels make ties, such as vertical gradients, common."""
    return np.random.default_rng(sum(shape)).integers(0, 12, shape).astype(np.uint8)


@pytest.mark.parametrize(("image", "lit"), [(X, [0, 18]), (Y, [5, 23]), (-Y, [14, 23])])
def test_fhog_of_a_ramp(image, lit):
    expected = np.zeros(31)
    expected[lit], expected[27:] = 0.4, 0.04714
    assert fhog(image[None])[:, 5, 5] == pytest.approx(expected, abs=1e-5)


def test_sshmg_of_a_ramp():
    expected = np.zeros(52)
    expected[20:24] = expected[44:48] = 0.5
    assert sshmg(np.stack([X] * 4))[:, 5, 5] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("shape", "cell"), [((1, 32, 48), 4), ((3, 43, 30), 4), ((3, 21, 18), 3), ((2, 9, 8), 1)]
)
def test_fhog_follows_its_definition(shape, cell):
    planes = noise(shape)
    assert np.allclose(fhog(planes, cell), defined_fhog(planes, cell), atol=1e-5)


def test_bhog_is_the_fhog_of_each_band():
    planes = noise((3, 24, 24))
    assert np.array_equal(bhog(planes), np.concatenate([fhog(plane[None]) for plane in planes]))


@pytest.mark.parametrize(("bands", "channels"), [(2, 52), (3, 52), (4, 52), (15, 208), (25, 364)])
def test_sshmg_follows_its_definition(bands, channels):
    planes = noise((bands, 26, 32))
    features = sshmg(planes)
    assert features.shape == (channels, 6, 8)
    assert np.allclose(features, defined_sshmg(planes, 4), atol=1e-5)


def test_sshmg_of_one_band_is_that_of_equal_bands():
    plane = noise((1, 24, 24))
    assert np.allclose(sshmg(plane), sshmg(plane.repeat(3, 0)), atol=1e-6)


@pytest.mark.parametrize("feature", [fhog, bhog, sshmg])
@pytest.mark.parametrize("shape", [(3, 4, 4), (3, 4, 40), (3, 16, 16)])
def test_flat_patches_give_zeros_down_to_one_cell(feature, shape):
    features = feature(np.full(shape, 255))
    assert features.dtype == np.float32
    assert not features.any()
