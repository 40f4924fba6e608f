import cv2
import numpy as np
import pytest

from bandtrack import InputError, create_tracker, open_sequence
from bandtrack.pipeline.core import FloatEngine
from bandtrack.scoring import centre_errors, overlaps, score
from bandtrack.synthetic import generate
from bandtrack.trackers.fast.settings import Settings
from bandtrack.trackers.fast.tracker import FastTracker
from benchmarks.simulated_sensor import SimulatedSensor
from tests.reference.trackers.following import auc, drifting, follow

BACKENDS = ("float", "fixed")


@pytest.fixture(scope="module")
def few_band():
    clip = generate(1, frames=40, few_band=True)
    return list(clip), clip.truth


def clip_auc(clip, **options):
    frames, truth = clip
    return score(follow("fast", frames, truth[0], **options)[:, :4], truth, "hot").auc


def test_a_few_band_target_is_found_where_the_papers_bands_lose_it(few_band):
    found = clip_auc(few_band)
    assert found > 0.7
    assert found > clip_auc(few_band, bands="paper") + 0.2
    assert clip_auc(few_band, backend="fixed") == pytest.approx(found, abs=0.015)


@pytest.mark.parametrize("bands", ["all", [0, 1, 2, 3, 12, 13, 14, 15]])
def test_a_long_list_of_bands_feeds_the_material(few_band, bands):
    assert clip_auc(few_band, bands=bands) > 0.7


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_mosaic_gives_the_boxes_of_its_cube(backend):
    clip = generate(2, frames=7, bands=15)
    mosaics = [clip.mosaic(index) for index in range(len(clip))]
    raw = follow("fast", mosaics, clip.truth[0], backend=backend, sensor=clip.sensor)
    assert np.allclose(raw, follow("fast", clip, clip.truth[0], backend=backend), atol=1e-3)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("growth", [0.975, 1.025])
def test_the_box_follows_a_fast_change_of_size(backend, growth):
    frames, boxes = drifting(25, growth=growth)
    rows = follow("fast", frames, boxes[0], backend=backend)
    assert rows[-1, 2:4] == pytest.approx(boxes[-1, 2:], rel=0.14)


def test_a_leap_of_most_of_the_targets_width_is_followed():
    frames, boxes = drifting(3, step=(28, 0))
    assert centre_errors(follow("fast", frames, boxes[0])[:, :4], boxes).max() < 2


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("level", [2, 90], ids=["covered", "flat"])
def test_the_box_waits_through_seconds_of_noise(backend, level):
    frames, boxes = drifting(8)
    noise = np.random.default_rng(0).integers(level - 2, level + 3, (80, *frames[0].shape))
    video = [*frames[:4], *noise.astype(np.uint8), *frames[4:]]
    rows = follow("fast", video, boxes[0], backend=backend)
    assert (rows[4:84, :4] == rows[3, :4]).all()
    assert rows[9:84, 4].max() < 0.05
    assert centre_errors(rows[84:, :4], boxes[4:]).max() < 2


def results(video, box, **options):
    tracker = create_tracker(**options)
    tracker.init(video[0], box)
    return [tracker.update(frame) for frame in video[1:]]


def other_scene(count, shape):
    ground = np.random.default_rng(5).uniform(0, 200, (count + shape[0] // 6, shape[1] // 6))
    tall = cv2.resize(ground, None, fx=6.1, fy=6.1, interpolation=cv2.INTER_CUBIC).clip(0, 255)
    return [tall[row : row + shape[0], : shape[1]].astype(np.uint8) for row in range(count)]


@pytest.mark.parametrize("backend", BACKENDS)
def test_after_a_cut_the_target_is_not_found_until_it_returns_elsewhere(backend):
    frames, boxes = drifting(25, step=(0.3, 0.2))
    moved = np.roll(frames[10:], 66, axis=2)
    video = [*frames[:10], *other_scene(20, frames[0].shape), *moved]
    found = results(video, boxes[0], backend=backend)
    assert all(result.found for result in found[:9])
    assert {(result.box, result.found) for result in found[9:29]} == {(found[8].box, False)}
    assert found[-1].found
    assert found[-1].box == pytest.approx(boxes[-1] + (66, 0, 0, 0), abs=3)


def test_however_long_a_cut_lasts_it_teaches_the_track_nothing():
    frames, boxes = drifting(16, step=(0.3, 0.2))
    cut = other_scene(120, frames[0].shape)
    short, long = (results([*frames[:10], *cut[:n], *frames[10:]], boxes[0]) for n in (2, 120))
    assert not any(result.found for result in long[9:-6])
    assert np.allclose(short[-1].box, long[-1].box, atol=0.3)


@pytest.mark.parametrize("place", [1, 2, 4, 9])
@pytest.mark.parametrize("value", [0, 65535, np.nan])
def test_one_bad_frame_costs_only_itself(few_band, place, value):
    frames, truth = few_band
    frames = [frame.astype(np.float32) if np.isnan(value) else frame for frame in frames[:14]]
    frames[place] = np.full_like(frames[0], value)
    found = results(frames, truth[0])
    assert [result.found for result in found] == [index != place for index in range(1, 14)]
    assert overlaps(np.array(found[-1].box), truth[13]) > 0.7


def test_the_material_is_used_only_where_three_colours_cannot_show_as_much(few_band):
    class Loaded(FloatEngine):
        def load(self, setup):
            self.mixed = np.count_nonzero(setup.mix)
            super().load(setup)

    def mixed_bands(frame):
        tracker = FastTracker(Loaded(32, 8))
        tracker.init(frame, few_band[1][0])
        return tracker.loop.engine.mixed

    cube = few_band[0][0]
    colour = (cube[..., [0, 7, 15]] * (255 / cube.max())).astype(np.uint8)
    assert mixed_bands(cube) == 16
    assert mixed_bands(SimulatedSensor(colour.shape, seed=0)(colour)) == 1


@pytest.mark.parametrize("backend", BACKENDS)
def test_settings_are_taken_by_name(backend):
    frames, boxes = drifting(4, growth=1.03)
    by_name = follow("fast", frames, boxes[0], backend=backend, growth=0, reshaping=0)
    assert (by_name[:, 2:4] == 40).all()
    both = {"settings": Settings(growth=0), "reshaping": 0}
    assert (follow("fast", frames, boxes[0], backend=backend, **both) == by_name).all()


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"rate": 2}, "rate is a share"),
        ({"region": 0}, "region must be above 0"),
        ({"label": "wide"}, "label is a number"),
        ({"growth": float("nan")}, "growth is a number"),
        ({"sure": 0.1}, "unsure .* less than sure"),
    ],
)
def test_a_setting_that_means_nothing_is_refused(setting, message):
    with pytest.raises(InputError, match=message):
        create_tracker(**setting)


@pytest.mark.parametrize("change", [0.2, 0.5, 2, 8])
def test_a_step_in_the_light_leaves_the_track_as_it_was(change):
    frames, boxes = drifting(12)
    steady = frames.astype(np.uint16) * 30
    stepped = np.concatenate([steady[:6], steady[6:] * change]).astype(np.uint16)
    first, second = (follow("fast", video, boxes[0]) for video in (steady, stepped))
    assert np.allclose(first[:, :4], second[:, :4], atol=0.02 * boxes[0, 2])


def test_thermal_frames_with_a_large_offset_keep_their_contrast():
    frames, boxes = drifting(12)
    plain, raised = (
        follow("fast", frames.astype(np.uint16) + offset, boxes[0], backend="fixed")
        for offset in (0, 30000)
    )
    assert np.allclose(raised[:, :4], plain[:, :4], atol=0.02 * boxes[0, 2])
    assert centre_errors(raised[:, :4], boxes).max() < 2


def test_the_response_peaks_on_the_target():
    frames, boxes = drifting(2, step=(9, -6))
    tracker = create_tracker()
    assert tracker.response is None
    tracker.init(frames[0], boxes[0])
    box = tracker.update(frames[1]).box
    scores, region = tracker.response.scores, tracker.response.region
    place = (np.array(np.unravel_index(scores.argmax(), scores.shape))[::-1] + 0.5) / len(scores)
    assert region[:2] + place * region[2:] == pytest.approx(box.centre, abs=region.w / 64)


def test_an_unknown_option_and_too_many_bands_are_refused():
    with pytest.raises(InputError, match="no option 'colour'"):
        create_tracker(colour=1)
    with pytest.raises(InputError, match="up to 32 bands"):
        create_tracker(backend="fixed").init(np.ones((40, 40, 33), np.uint16), (9, 9, 9, 9))


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_real_hot_frames(data, backend):
    sequence = open_sequence(data / "hot" / "kangaroo")
    assert clip_auc((sequence, sequence.truth), backend=backend) > 0.7


@pytest.mark.slow
def test_accuracy_on_the_twenty_sequences(data):
    folders = [*(data / "video").iterdir(), *(data / "thermal").iterdir()]
    means = [np.mean([auc("fast", f, backend=backend) for f in folders]) for backend in BACKENDS]
    assert means[0] >= 0.59
    assert means[1] >= means[0] - 0.01
