import cv2
import numpy as np
import pytest

import bandtrack
from bandtrack import Box, InputError, create_tracker
from bandtrack.features.fhog import fhog
from bandtrack.scoring import mean_score, score
from bandtrack.trackers.bacf.geometry import Geometry

both = pytest.mark.parametrize("name", ["paper", "bacf"])
START = (40, 30, 20, 20)


def texture(seed, side, bands):
    noise = np.random.default_rng(seed).random((side, side, bands), np.float32)
    smooth = np.dstack([cv2.GaussianBlur(noise[..., b], (0, 0), 1.2) for b in range(bands)])
    return (smooth - smooth.min()) / np.ptp(smooth)


def clip(frames=6, bands=3):
    """A textured square that moves 2 pixels right and 1 down in each frame, from 0 to 1."""
    ground, target = texture(0, 100, bands) * 0.4, texture(1, 20, bands)
    for t in range(frames):
        frame = ground.copy()
        frame[30 + t : 50 + t, 40 + 2 * t : 60 + 2 * t] = target
        yield frame


def run(tracker, frames, box=START):
    first, *rest = frames
    tracker.init(first, box)
    return [tracker.update(frame) for frame in rest]


def assert_follows(results):
    for t, result in enumerate(results, 1):
        assert result.box.centre == pytest.approx((50 + 2 * t, 40 + t), abs=1.5)
        assert 0.1 < result.confidence <= 1


def test_geometry_of_a_worked_case():
    grid = Geometry.of(Box(10, 20, 26, 61), (300, 400), shrink_cells=True)
    assert (grid.cell, grid.first_scale, grid.side, grid.patch) == (4, 1, 50, 200)
    assert grid.support == (15, 6)
    assert grid.mask()[18:33, 22:28].sum() == grid.mask().sum() == 90
    assert grid.label()[0, 0] == pytest.approx(2 * np.pi * 0.593**2, rel=0.01)
    assert grid.box(grid.first_centre, 1) == (10, 20, 26, 61)


@pytest.mark.parametrize(("side", "cell"), [(7, 1), (8, 2), (15, 2), (16, 3), (22, 3), (23, 4)])
def test_small_targets_get_small_cells(side, cell):
    assert Geometry.of(Box(0, 0, side, side), (99, 99), shrink_cells=True).cell == cell
    assert Geometry.of(Box(0, 0, side, side), (99, 99), shrink_cells=False).cell == 4


@both
@pytest.mark.parametrize(
    ("peak", "dtype"), [(255, "u1"), (25, "u2"), (423, ">u2"), (65535, "u2"), (1e-6, "f8")]
)
def test_follows_at_any_depth(name, peak, dtype):
    assert_follows(run(create_tracker(name), [(frame * peak).astype(dtype) for frame in clip()]))


@both
def test_hot_pixels_and_doubled_light(name):
    frames = [(frame * (25 if t < 3 else 50)).astype("u2") for t, frame in enumerate(clip())]
    hot = np.random.default_rng(2).random(frames[0].shape) < 0.002
    assert_follows(run(create_tracker(name), [np.where(hot, 65535, frame) for frame in frames]))


@both
def test_signed_floats_with_holes(name):
    frames = [frame - 1 for frame in clip()]
    for frame in frames:
        frame[20, 20], frame[70, 70] = np.nan, np.inf
        frame.flags.writeable = False
    assert_follows(run(create_tracker(name), frames))


@both
def test_a_mosaic_equals_its_cube(name):
    cubes = [(frame * 1000).astype("u2") for frame in clip(bands=16)]
    mosaics = [c.reshape(100, 100, 4, 4).transpose(0, 2, 1, 3).reshape(400, 400) for c in cubes]
    tracker = create_tracker(name, sensor="4x4")
    results = run(tracker, mosaics)
    assert results == run(create_tracker(name), cubes)
    assert len(tracker.bands) == 3
    assert_follows(results)


@both
@pytest.mark.parametrize("level", [0, (255, 90, 3)])
def test_waits_through_flat_frames(name, level):
    frames = [(frame * 255).astype("u1") for frame in clip()]
    flat = np.full_like(frames[0], level)
    results = run(create_tracker(name), [frames[0], flat, flat, *frames[1:]])
    assert [(result.box, result.confidence) for result in results[:2]] == [(START, 0)] * 2
    assert_follows(results[2:])


@both
def test_waits_while_the_lens_is_covered(name):
    frames = [(frame * 1000).astype("u2") for frame in clip()]
    dark = np.random.default_rng(0).poisson(5, (3, *frames[0].shape)).astype("u2")
    results = run(create_tracker(name), [frames[0], *dark, *frames[1:]])
    assert [(result.box, result.confidence) for result in results[:3]] == [(START, 0)] * 3
    assert_follows(results[3:])


@both
@pytest.mark.parametrize(
    "box",
    [
        (4.5, 3.2, 0.3, 0.4),
        (9, 9, 2, 2),
        (-200, 40, 500, 10),
        (0, 0, 100, 100),
        (95, -38, 40, 40),
        (-700, -700, 1600, 1600),
    ],
)
def test_odd_boxes_stay_finite_and_bounded(name, box):
    for result in run(create_tracker(name), [frame[..., 0] for frame in clip(3)], box):
        assert 1 <= result.box.w <= max(box[2], 1) * 1.1
        assert all(0 <= value <= 100 for value in result.box.centre)
        assert 0 <= result.confidence <= 1


@both
def test_a_second_init_equals_a_new_tracker(name):
    frames, used = list(clip(bands=6)), create_tracker(name)
    run(used, [frame[..., ::-1] for frame in frames[:3]], (5, 5, 9, 14))
    assert run(used, frames) == run(create_tracker(name), frames)


@both
def test_follows_growth(name):
    image = (texture(3, 200, 1) * 255).astype("u1")
    zooms = [cv2.getRotationMatrix2D((100, 100), 0, 1.012**t) for t in range(12)]
    frames = [cv2.warpAffine(image, zoom, (200, 200)) for zoom in zooms]
    assert run(create_tracker(name), frames, (80, 80, 40, 40))[-1].box.w == pytest.approx(45, abs=2)


def test_retrains_when_the_choice_of_bands_changes():
    scores = iter([[1, 1, 1, 0, 0, 0], *[[0, 0, 0, 1, 1, 1]] * 4])
    tracker = create_tracker("paper", bands=lambda cube, box: next(scores))
    assert_follows(run(tracker, clip(8, bands=6)))
    assert tracker.bands == (3, 4, 5)


def test_the_response_peaks_on_the_target():
    tracker = create_tracker("bacf")
    frames = list(clip())
    run(tracker, [frames[0], frames[4]])
    scores, region = tracker.response.scores, tracker.response.region
    row, column = np.unravel_index(scores.argmax(), scores.shape)
    pitch = region.w / len(scores)
    found = region.x + (column + 0.5) * pitch, region.y + (row + 0.5) * pitch
    assert found == pytest.approx((58, 44), abs=pitch * 0.6)


def test_presets_differ_only_in_their_options():
    classic = create_tracker("paper", features="HOG", learning_rate=0.013, shrink_cells=True)
    assert run(classic, clip()) == run(create_tracker("bacf"), clip())


def test_gain_multiplies_a_users_features():
    own = create_tracker("bacf", features=lambda planes, cell: 4 * fhog(planes, cell).astype("f8"))
    results = run(own, clip())
    assert results == run(create_tracker("bacf", gain=4), clip())
    assert results != run(create_tracker("bacf"), clip())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": "hog+sift"}, "unknown features"),
        ({"features": lambda planes, cell: planes}, "channels x 25 x 25"),
        ({"features": lambda planes, cell: fhog(planes) + np.nan}, "not finite"),
        ({"learning_rate": 2}, "from 0 to 1"),
        ({"gain": "much"}, "above 0"),
        ({"gain": 1e30}, "at most"),
        ({"select_frames": "five"}, "whole number"),
        ({"shrink_cells": "no"}, "true or false"),
        ({"rate": 0.1}, "no option 'rate'"),
    ],
)
def test_bad_options_name_the_cause(options, message):
    with pytest.raises(InputError, match=message):
        run(create_tracker("paper", **options), clip(2))


def scored(name, path, protocol):
    sequence = bandtrack.open_sequence(path)
    tracker = create_tracker(name)
    tracker.init(sequence[0], sequence.first_box)
    boxes = [tracker.update(sequence[i]).box for i in range(1, len(sequence))]
    return score([sequence.first_box, *boxes], sequence.truth, protocol), tracker.bands


def test_real_hyperspectral_frames(data):
    result, bands = scored("paper", data / "hot/kangaroo", "hot")
    assert result.auc > 0.7
    assert bands == (9, 11, 15)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "auc"), [("paper", 0.512), ("bacf", 0.500)])
def test_agrees_with_an_independent_build_on_twenty_sequences(data, name, auc):
    paths = [*(data / "video").iterdir(), *(data / "thermal").iterdir()]
    mean = mean_score([scored(name, path, "otb")[0] for path in paths])
    assert mean.auc == pytest.approx(auc, abs=0.03)
