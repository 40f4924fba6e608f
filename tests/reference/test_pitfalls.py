"""Inputs that break other trackers, on each of ours and each of its CPU backends."""

import cv2
import numpy as np
import pytest

from bandtrack import InputError, create_tracker
from bandtrack.catalogue import TRACKERS
from bandtrack.scoring import centre_errors

HEIGHT, WIDTH, BANDS, FRAMES = 72, 96, 16, 8
SIDE, STEP = 20, 2
TRUTH = np.array([[24 + STEP * index, 26, SIDE, SIDE] for index in range(FRAMES)], float)
# A quarter of the target's side: loose enough for the particle filters.
ON_TARGET = SIDE / 4
DEEP = ("amft-deep", "amft-full")
SLOW = [("paper-fpga", "fixed")]  # 145 channels at five scales, in NumPy
PAIRS = [
    (name, backend)
    for name, entry in TRACKERS.items()
    for backend in entry.backends
    if name not in DEEP and backend != "fpga"
]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(
    params=[pytest.param(pair, marks=[pytest.mark.slow] * (pair in SLOW)) for pair in PAIRS],
    ids="-".join,
)
def make(request):
    return lambda **options: create_tracker(*request.param, **options)


def scene():
    """Frames from 0 to 1: a textured target, of another spectrum than its ground, moving right."""
    random = np.random.default_rng(0)
    ground = cv2.resize(random.uniform(0.25, 0.45, (9, 12)), (WIDTH, HEIGHT))
    ground = ground[..., None] * np.linspace(1, 0.5, BANDS)
    target = np.kron(random.uniform(0.45, 1, (5, 5)), np.ones((4, 4)))
    target = target[..., None] * np.linspace(0.3, 1, BANDS)
    frames = np.repeat(ground[None], FRAMES, axis=0)
    for frame, (x, y, _, _) in zip(frames, TRUTH.astype(int), strict=True):
        frame[y : y + SIDE, x : x + SIDE] = target
    frames += random.uniform(0, 0.01, frames.shape)
    return frames / frames.max()


SCENE = scene()


def counts(peak, dtype=np.uint16):
    return np.rint(SCENE * peak).astype(dtype)


CLIP = counts(423)


def follow(tracker, frames, box=TRUTH[0]):
    """Rows of x, y, w, h and confidence, checked to be finite and bounded."""
    tracker.init(frames[0], box)
    results = [tracker.update(frame) for frame in frames[1:]]
    rows = np.array([[*box, 1], *([*result.box, result.confidence] for result in results)])
    assert np.isfinite(rows).all()
    assert (rows[:, 2:4] > 0).all() and (rows[:, 4] >= 0).all() and (rows[:, 4] <= 1).all()
    assert np.abs(rows[:, :4]).max() <= 3 * max(*frames[0].shape[:2], *np.abs(box))
    return rows


def assert_on_target(rows, truth=TRUTH):
    assert centre_errors(rows[:, :4], truth).max() < ON_TARGET
    assert np.abs(np.log(rows[:, 2:4] / SIDE)).max() < np.log(1.5)


@pytest.mark.parametrize(
    "box",
    [
        (24.3, 26.7, 19.5, 20.25),
        (30, 30, 2, 2),
        (30.2, 30.2, 0.3, 0.3),
        (-200, 30, 500, 10),
        (0, 0, WIDTH, HEIGHT),
        (-18, -18, 20, 20),
        (WIDTH - 1, HEIGHT - 1, 40, 40),
    ],
    ids=str,
)
def test_an_awkward_box_gives_finite_boxes(make, box):
    assert len(follow(make(), CLIP[:3], box)) == 3


@pytest.mark.parametrize(
    ("box", "named"),
    [
        ((5, 5, 0, 9), "5,5,0,9"),
        ((5, 5, 9, -3), "-3"),
        ((np.nan, 5, 9, 9), "nan"),
        ((WIDTH, 5, 9, 9), f"{WIDTH},5,9,9"),
        ((5, 5, 9), "5, 5, 9"),
    ],
)
def test_an_impossible_box_is_refused_by_its_value(make, box, named):
    with pytest.raises(InputError, match=named):
        make().init(CLIP[0], box)


@pytest.mark.parametrize("level", [0, 200, 65535], ids=["covered", "flat", "saturated"])
def test_the_box_waits_through_blank_frames(make, level):
    blank = [np.full_like(CLIP[0], level)] * 4
    rows = follow(make(), [*CLIP[:6], *blank, *CLIP[6:], CLIP[-1]])
    assert centre_errors(rows[6:10, :4], rows[5:6, :4]).max() < 1
    assert rows[6:10, 4].max() < 0.5 * rows[1:6, 4].mean()
    assert_on_target(rows[-1:], TRUTH[-1:])
    assert rows[-1, 4] > rows[6:10, 4].max()


def test_confidence_falls_when_the_target_is_gone(make):
    empty = CLIP[0].copy()
    empty[26 : 26 + SIDE, 20:48] = empty[:SIDE, 20:48]
    rows = follow(make(), [*CLIP[:6], empty, empty, *CLIP[6:], CLIP[-1]])
    assert rows[6:8, 4].max() < rows[1:6, 4].mean()
    assert centre_errors(rows[6:8, :4], rows[5:6, :4]).max() < SIDE
    assert_on_target(rows[-1:], TRUTH[-1:])


def test_a_blank_first_frame_gives_finite_boxes(make):
    assert len(follow(make(), [np.zeros_like(CLIP[0]), *CLIP[:6]])) == 7


def test_a_second_init_equals_a_new_tracker(make):
    used = make()
    follow(used, counts(255, np.uint8)[:6, ::-1, :60, :3], (10, 20, 30, 15))
    np.testing.assert_array_equal(follow(used, CLIP), follow(make(), CLIP))


@pytest.mark.parametrize("kind", ["grey", "colour", "float32", "float64", "int32", ">u2"])
def test_each_kind_of_array_is_tracked_and_left_unmodified(make, kind):
    frames = {
        "grey": CLIP[..., -1].copy(),
        "colour": counts(255, np.uint8)[..., [15, 8, 0]],
        "float32": SCENE.astype(np.float32),
        "float64": SCENE * 1e-3,
        "int32": CLIP.astype(np.int32),
        ">u2": CLIP.astype(">u2"),
    }[kind]
    before = frames.copy()
    assert_on_target(follow(make(), frames))
    np.testing.assert_array_equal(frames, before)


def test_the_layout_in_memory_changes_nothing(make):
    expected = follow(make(), CLIP)
    planar = np.ascontiguousarray(CLIP.transpose(0, 3, 1, 2)).transpose(0, 2, 3, 1)
    planar.flags.writeable = False
    backwards = CLIP[:, ::-1].copy()[:, ::-1]
    for frames in (planar, backwards):
        np.testing.assert_allclose(follow(make(), frames), expected, atol=1e-3)
    mosaics = CLIP.reshape(FRAMES, HEIGHT, WIDTH, 4, 4).transpose(0, 1, 3, 2, 4)
    mosaics = mosaics.reshape(FRAMES, 4 * HEIGHT, 4 * WIDTH)
    np.testing.assert_allclose(follow(make(sensor="4x4"), mosaics), expected, atol=1e-3)


def test_a_camera_may_reuse_its_buffer(make):
    tracker, buffer = make(), CLIP[0].copy()
    tracker.init(buffer, TRUTH[0])
    for frame in CLIP[1:]:
        buffer[:] = frame
        box = tracker.update(buffer).box
    np.testing.assert_array_equal(box, follow(make(), CLIP)[-1, :4])


def test_a_frame_of_another_shape_is_refused(make):
    tracker = make()
    tracker.init(CLIP[0], TRUTH[0])
    for frame in (CLIP[1, :-1], CLIP[1, ..., :3]):
        with pytest.raises(InputError, match="the track began with"):
            tracker.update(frame)


@pytest.mark.parametrize("peak", [25, 423, 65535])
def test_dark_and_bright_scenes_are_tracked_alike(make, peak):
    assert_on_target(follow(make(), counts(peak)))


@pytest.mark.parametrize("gain", [4, 37, 150])
def test_a_gain_on_all_bands_does_not_change_the_track(make, gain):
    plain, gained = follow(make(), CLIP), follow(make(), CLIP * np.uint16(gain))
    np.testing.assert_allclose(gained[:, :4], plain[:, :4], atol=0.5)


def test_hot_pixels(make):
    frames, random = CLIP.copy(), np.random.default_rng(1)
    rows, columns, bands = random.integers(0, CLIP.shape[1:], (12, 3)).T
    frames[:, rows, columns, bands] = 65535
    frames[:, 34, 36, :] = 65535
    assert_on_target(follow(make(), frames))


def test_light_that_doubles(make):
    assert_on_target(follow(make(), [*CLIP[:3], *(2 * CLIP[3:])]))


def test_missing_samples_in_float_frames(make):
    frames = SCENE.astype(np.float32)
    frames[:, 34, 36], frames[:, 20, 30] = np.nan, np.inf
    assert_on_target(follow(make(), frames))


SPECKS = np.random.default_rng(1).random(SCENE.shape[:3]) < 0.003
BORDER = np.broadcast_to(np.arange(WIDTH) >= 60, SPECKS.shape)


@pytest.mark.parametrize(
    ("where", "fill"),
    [
        (SPECKS, -9999),
        (SPECKS, 1e6),
        (BORDER, -1),
        (np.roll(BORDER, 27, axis=2) & ~BORDER, 65535),
        (BORDER, np.finfo("f4").max),
    ],
    ids=["specks", "wild", "border", "into the box", "huge"],
)
def test_undeclared_fills_and_wild_samples_act_as_nan(make, where, fill):
    filled, control = (np.where(where[..., None], v, SCENE).astype("f4") for v in (fill, np.nan))
    rows = follow(make(), filled[:5])
    np.testing.assert_array_equal(rows, follow(make(), control[:5]))
    assert_on_target(rows, TRUTH[:5])


@pytest.mark.parametrize("level", [0, 423])
def test_a_constant_band_is_never_chosen(make, level):
    frames, tracker = CLIP.copy(), make()
    frames[..., -1] = level
    assert_on_target(follow(tracker, frames))
    assert BANDS - 1 not in tracker.bands


@pytest.mark.parametrize("name", [name for name, backend in PAIRS if backend == "float"])
def test_a_thousand_bands_in_float(name):
    frames = np.repeat(CLIP[:3], 63, axis=3)[..., :1000]
    assert_on_target(follow(create_tracker(name), frames), TRUTH[:3])


def test_any_valid_box_on_any_frame_gives_a_finite_bounded_box(make):
    random = np.random.default_rng(2)
    for _ in range(12):
        height, width = np.rint(np.exp(random.uniform(0, np.log(120), 2))).astype(int)
        shape = (3, height, width, random.choice([1, 2, 3, 16]))
        frames = random.integers(0, random.choice([2, 256, 65536]), shape, dtype=np.uint16)
        size = np.exp(random.uniform(np.log(0.5), np.log(2 * max(height, width)), 2))
        corner = random.uniform(0.05 - size, (width - 0.05, height - 0.05))
        assert len(follow(make(), frames, (*corner, *size))) == 3
