"""What the screen for wild samples must leave alone, and what it may cost."""

import tracemalloc

import numpy as np
import pytest

from bandtrack import Box, create_tracker
from bandtrack.frame import Frame
from bandtrack.nodata import screen

BOX = Box(20, 20, 12, 12)
NOISE = np.random.default_rng(0).normal(size=(64, 96, 4))


def with_spot(scene, level):
    scene = scene.copy()
    scene[24:27, 24:27] = level
    return scene


@pytest.mark.parametrize(
    "cube",
    [
        NOISE,
        NOISE - 1000,
        NOISE * 1e-20,
        NOISE * 0,
        with_spot(NOISE * 0, 1),
        with_spot(NOISE + 10, 65535),
        with_spot(NOISE + 20, -15.5),
        (NOISE + 10) * [1, 1, 1, 1e4],
        (NOISE * 5000).astype("i2"),
    ],
)
def test_real_values_are_kept(cube):
    np.testing.assert_array_equal(screen(Frame.of(cube), BOX).cube(), cube)


def test_masked_samples_and_a_fill_over_most_of_the_box_are_nan():
    cube, hidden = (NOISE + 100).astype("f4"), np.zeros(NOISE.shape, bool)
    hidden[20:30, 20:32] = True
    for given in np.ma.masked_array(cube, hidden), np.where(hidden, np.float32(1e20), cube):
        seen = screen(Frame.of(given), BOX).cube()
        np.testing.assert_array_equal(seen, np.where(hidden, np.nan, cube))


def test_the_range_follows_the_light_and_keeps_the_target():
    first = screen(Frame.of(with_spot(NOISE + 10, 1e4)), BOX)
    for cube in with_spot(NOISE + 10, 2e4), (NOISE + 10) * 1e7:
        np.testing.assert_array_equal(screen(Frame.of(cube), before=first.valid).cube(), cube)


def test_an_update_copies_no_more_of_a_large_frame_than_of_a_small_one():
    def peak(repeats):
        frame = np.tile((NOISE + 10).astype("f4"), (repeats, repeats, 1))
        frame[::9, ::7] = -9999
        tracker = create_tracker("fast", bands=[0, 1, 2])
        tracker.init(frame, BOX)
        tracker.update(frame)
        tracemalloc.start()
        tracker.update(frame)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(16) < 1.5 * peak(2)
