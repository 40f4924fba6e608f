"""The float stages of `fast`, against SciPy and against pictures whose answer is known."""

import numpy as np
import pytest
from scipy import ndimage

from bandtrack.box import Box
from bandtrack.pipeline import fft
from bandtrack.pipeline.features.orientation import orientation
from bandtrack.pipeline.geometry import max_crop, window_axis
from bandtrack.pipeline.layout import CELL, POSITION_FRACTION, patch_side
from bandtrack.pipeline.peak import peak, rival
from bandtrack.pipeline.resample import resample
from bandtrack.pipeline.shift import recentre
from bandtrack.pipeline.similarity import products
from bandtrack.pipeline.size import moments
from bandtrack.trackers.fast.maps import Footprint, moment_unit, weight_maps
from bandtrack.trackers.fast.material import fit_material
from bandtrack.trackers.fast.settings import Settings

GRID = 32
SIDE = patch_side(GRID)


def positions(sampling):
    return (sampling.phase + sampling.step * np.arange(SIDE)) / 2**POSITION_FRACTION


def test_any_window_reads_a_bounded_crop_inside_the_frame_and_is_centred():
    random = np.random.default_rng(0)
    for _ in range(500):
        length = int(random.integers(1, 5000))
        centre, cell = random.uniform(-50, length + 50), np.exp(random.uniform(-1, 6))
        span, sampling = window_axis(centre, cell, length, GRID)
        crop = span.slice
        assert 0 <= crop.start < crop.stop <= length
        assert len(range(length)[crop]) <= max_crop(GRID)
        middle_cell = positions(sampling)[1 + GRID // 2 * CELL :][:CELL].mean()
        pixel = crop.start + middle_cell * crop.step + 0.5
        assert pixel == pytest.approx(centre, abs=0.005 * crop.step)


@pytest.mark.parametrize(("x", "y", "cell"), [(40.3, 30.9, 1.7), (2, 58, 4.4), (45, 20, 11.0)])
def test_resampling_is_scipys_bilinear_with_repeated_edges(x, y, cell):
    planes = np.random.default_rng(1).uniform(0, 255, (3, 60, 90)).astype(np.float32)
    (rows, down), (columns, across) = window_axis(y, cell, 60, GRID), window_axis(x, cell, 90, GRID)
    crop = planes[:, rows.slice, columns.slice].copy()
    places = np.meshgrid(positions(down), positions(across), indexing="ij")
    expected = [ndimage.map_coordinates(p, places, order=1, mode="nearest") for p in crop]
    assert np.allclose(resample(crop, (*down,), (*across,), SIDE), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("across", "down", "votes"),
    [(1, 0, (2, 0, 0, 0)), (-1, -1, (0, 3, 0, 0)), (0, 1, (0, 0, 2, 0)), (2, -1, (2, 0, 0, 3))],
)
def test_a_ramp_votes_for_the_axis_and_diagonal_that_enclose_it(across, down, votes):
    y, x = np.indices((SIDE, SIDE), np.float32)
    histograms = orientation(np.stack([across * x + down * y] * 3))
    assert np.allclose(histograms[:3], np.reshape(votes, (4, 1, 1)))
    assert not histograms[3, 1:].any()  # equal planes have a flat spectrum


def smooth_maps(seed):
    noise = np.random.default_rng(seed).normal(size=(8, GRID, GRID))
    return ndimage.gaussian_filter(noise, (0, 1.5, 1.5), mode="wrap").astype(np.float32)


def test_recentring_is_scipys_fourier_shift():
    maps = smooth_maps(2)
    expected = np.fft.ifft2(ndimage.fourier_shift(np.fft.fft2(maps), (0, -2.3, 4.6))).real
    centred = fft.inverse(recentre(fft.forward(maps), (2.3, -4.6)), (GRID, GRID))
    assert np.allclose(centred, expected, atol=1e-3)


@pytest.mark.parametrize(("y", "x"), [(0.0, 0.0), (3.25, -7.4), (-0.45, 12.1)])
def test_the_peak_of_a_paraboloid_is_its_vertex(y, x):
    shift = np.fft.fftfreq(GRID, 1 / GRID)
    response = (100 - (shift[:, None] - y) ** 2 - (shift - x) ** 2).astype(np.float32)
    assert peak(response, np.ones_like(response), False)[:2] == pytest.approx((y, x), abs=1e-4)


@pytest.mark.parametrize(("side", "distance"), [(8, 1), (16, 1), (32, 3)])
def test_the_rival_is_the_greatest_outside_a_square_that_wraps(side, distance):
    random = np.random.default_rng(side)
    for row, column in random.integers(0, side, (100, 2)):
        # Falling away from the cell, so that the rival lies at the square's edge.
        away = abs(np.fft.fftfreq(side, 1 / side))
        hill = random.normal(size=(side, side)) - np.maximum(away[:, None], away)
        response = np.roll(hill, (row, column), (0, 1)).astype(np.float32)
        outside = np.roll(response, (distance - row, distance - column), (0, 1))
        outside[: 2 * distance + 1, : 2 * distance + 1] = -np.inf
        assert rival(response, row, column, distance) == outside.max()


def test_the_inner_products_are_numpys():
    z, noise, f = smooth_maps(5), smooth_maps(6), smooth_maps(7) + smooth_maps(5) / 3
    t, support = z / 2 + noise, np.random.default_rng(8).random((GRID, GRID), np.float32)
    expected = [np.sum(support * a * b, dtype=float) for a, b in ((z, z), (z, t), (z, f), (t, t))]
    assert products(z, t, f, support) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("wider", "taller"), [(0.04, 0.04), (0.04, -0.04), (0, -0.03)])
def test_the_scale_filter_reads_a_known_stretch_whatever_the_contrast(wider, taller):
    settings = Settings()
    target = Footprint.of(30, 30, GRID, settings)
    maps = {name: m.astype(np.float32) for name, m in weight_maps(target, GRID, settings).items()}
    template = smooth_maps(3)
    shrink = np.array([1, 1 / (1 + taller), 1 / (1 + wider)])
    sample = ndimage.affine_transform(template, shrink, GRID / 2 * (1 - shrink), mode="nearest")
    flow_weights, inertias = (
        np.stack([maps[f"{m}_x"], maps[f"{m}_y"]]) for m in ("flow_weight", "inertia")
    )
    x, y, inertia = moments(0.6 * sample, template, flow_weights, inertias, np.ones(4))
    scale = inertia * moment_unit(target, settings)  # twice the inertia of one axis
    assert (x / scale, y / scale) == pytest.approx((wider, taller), abs=0.008)


def test_the_material_shows_a_faint_tint_under_strong_shading():
    random = np.random.default_rng(4)
    shading = ndimage.gaussian_filter(random.uniform(-9, 11, (90, 90)), 3)
    cube = abs(shading)[..., None] * np.linspace(40, 400, 16)
    cube[30:60, 30:60, :3] *= 1.2
    cube += random.normal(0, 1, cube.shape)
    material = fit_material(cube, Box(30, 30, 30, 30), cube[::5, ::5].reshape(-1, 16), Settings())
    plane = cube @ material.weights - material.surround
    assert plane[33:57, 33:57].mean() == pytest.approx(1, abs=0.05)
    assert (plane[33:57, 33:57] > 0.5).mean() > 0.9
    assert (plane[:25] < 0.5).mean() > 0.9
    assert material.separation > 5 * material.plain_separation
