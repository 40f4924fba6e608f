import numpy as np
import pytest
from scipy.ndimage import center_of_mass

from bandtrack import InputError, create_tracker, open_sequence
from bandtrack.scoring import centre_errors, overlaps, score
from bandtrack.trackers.companion import three_planes
from tests.reference.trackers.following import drifting, follow

RANDOM = ("camshift-pf", "wavelet-svm")
each_tracker = pytest.mark.parametrize("name", ["amft", *RANDOM])
FRAMES, TRUTH = drifting()


def test_three_planes_averages_each_third_of_the_bands():
    def mixed(*values):
        return three_planes(np.float32(values).reshape(-1, 1, 1)).ravel()

    np.testing.assert_allclose(mixed(4), [4, 4, 4])
    np.testing.assert_allclose(mixed(2, 6), [2, 4, 6])
    np.testing.assert_allclose(mixed(0, 2, 4, 6, 8, 10), [1, 5, 9])


@each_tracker
def test_a_narrow_thermal_range_survives_its_offset_and_bad_pixels(name):
    thermal = FRAMES.astype(np.uint16) + 7000
    thermal[:, 5::37, 7::41], thermal[:, 20::37, 30::41] = 0, 12000
    assert overlaps(follow(name, thermal, TRUTH[0])[:, :4], TRUTH).min() > 0.75


@each_tracker
def test_grey_saved_as_colour_is_tracked_as_grey(name):
    copies = np.repeat(FRAMES[:6, ..., None], 3, axis=-1)
    expected = follow(name, FRAMES[:6], TRUTH[0])
    np.testing.assert_array_equal(follow(name, copies, TRUTH[0]), expected)


@each_tracker
@pytest.mark.parametrize("growth", [0.99, 1.01])
def test_the_box_follows_a_change_of_size(name, growth):
    frames, truth = drifting(40, (0.5, 0), growth)
    width = follow(name, frames, truth[0])[-1, 2]
    followed = np.log(width / truth[0, 2]) / np.log(truth[-1, 2] / truth[0, 2])
    assert 0.4 < followed < 1.2


@each_tracker
def test_the_box_waits_behind_a_noisy_glowing_lens_cap(name):
    noise = np.random.default_rng(0).poisson(1, (10, *FRAMES.shape[1:]))
    cap = (noise + np.linspace(5, 30, FRAMES.shape[2])).astype(np.uint8)
    rows = follow(name, [*FRAMES[:10], *cap, *FRAMES[10:]], TRUTH[0])
    assert (rows[10:20] == [*rows[9, :4], 0]).all()
    assert centre_errors(rows[20:, :4], TRUTH[10:]).max() < 4


@each_tracker
def test_light_that_drops_eightfold_is_not_a_lens_cap(name):
    rows = follow(name, [*(8 * FRAMES[:10].astype(int)), *FRAMES[10:].astype(int)], TRUTH[0])
    assert centre_errors(rows[:, :4], TRUTH).max() < 4


@pytest.mark.parametrize("name", RANDOM)
def test_the_seed_alone_decides_the_track(name):
    first, again, other = (follow(name, FRAMES[:5], TRUTH[0], seed=seed) for seed in (3, 3, 4))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("name", RANDOM)
@pytest.mark.parametrize("option", [{"seed": -1}, {"seed": "a"}, {"particles": 0.5}], ids=str)
def test_a_bad_seed_or_count_is_refused(name, option):
    with pytest.raises(InputError, match="whole number"):
        create_tracker(name, **option)


@each_tracker
def test_an_unknown_option_is_refused_with_the_known_ones(name):
    with pytest.raises(InputError, match="no option 'speed': it has sensor, bands, select_frames"):
        create_tracker(name, speed=2)


@each_tracker
def test_only_the_given_bands_are_read(name):
    cubes = np.random.default_rng(0).integers(0, 255, (6, *FRAMES.shape[1:], 5), np.uint8)
    cubes[..., 3] = FRAMES[:6]
    expected = follow(name, FRAMES[:6], TRUTH[0])
    np.testing.assert_array_equal(follow(name, cubes, TRUTH[0], bands=[3]), expected)


@pytest.mark.parametrize("name", ["amft", "camshift-pf"])
def test_the_response_lies_over_the_target(name):
    frames, truth = drifting(2, (6, -4))
    tracker = create_tracker(name)
    tracker.init(frames[0], truth[0])
    assert tracker.response is None
    box = tracker.update(frames[1]).box
    scores, region = tracker.response.scores, tracker.response.region
    cell = np.array(center_of_mass(np.maximum(scores - 0.3 * scores.max(), 0)))[::-1] + 0.5
    place = region[:2] + cell / scores.shape[::-1] * region[2:]
    np.testing.assert_allclose(place, truth[1, :2] + 20, atol=2)
    np.testing.assert_allclose(place, box.centre, atol=1)


@each_tracker
def test_real_hyperspectral_frames(name, data):
    sequence = open_sequence(data / "hot" / "kangaroo")
    rows = follow(name, sequence, sequence.truth[0])
    assert score(rows[:, :4], sequence.truth[: len(rows)], "hot").auc > 0.7
