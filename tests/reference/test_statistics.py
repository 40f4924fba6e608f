import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import shannon_entropy

from bandtrack.bands.statistics import measure, to_levels
from bandtrack.bands.sums import white_level
from bandtrack.box import Box
from bandtrack.frame import Frame
from bandtrack.sensor import Sensor

BOX = Box(9, 5, 8, 11)


def random_cube(seed=0, peak=423, shape=(30, 41, 5)):
    rng = np.random.default_rng(seed)
    smooth = ndimage.gaussian_filter(rng.random(shape), (1, 1, 0))
    return np.rint(smooth / smooth.max() * peak).astype(np.uint16)


def masked_contrast(levels, mask):
    steps = [
        np.diff(levels, axis=0)[mask[1:] & mask[:-1]],
        np.diff(levels, axis=1)[mask[:, 1:] & mask[:, :-1]],
    ]
    return np.mean(np.concatenate(steps) ** 2)


def test_the_published_vector(data):
    mosaic = cv2.imread(str(data / "hot/kangaroo/HSI/0001.png"), cv2.IMREAD_UNCHANGED)
    c, e, d = measure(Frame.of(mosaic, Sensor.parse("4x4")), Box(242, 130, 17, 47))
    assert (round(c[9]), round(e[9], 2), round(d[9])) == (408, 3.37, 541)
    assert (round(c[0]), round(e[0], 2), round(d[0])) == (153, 3.09, 133)
    assert sorted(np.argsort(2 * c + e + d)[-3:]) == [9, 11, 15]


@pytest.mark.parametrize("box", [BOX, Box(0, 0, 7, 6), Box(30, 22, 40, 40), Box(-3, 8, 60, 4)])
def test_each_term_matches_its_definition(box):
    cube = random_cube()
    found = measure(Frame.of(cube), box)
    inside = np.zeros(cube.shape[:2], bool)
    inside[box.pixels(*inside.shape)] = True
    for band in range(cube.shape[2]):
        levels = np.floor(cube[..., band] * (255 / 423) + 0.5)
        around = ndimage.correlate(levels, [[0, 1, 0], [1, 0, 1], [0, 1, 0]], mode="nearest")
        entropy = shannon_entropy(levels * 256 + (around + 2) // 4, base=10)
        difference = abs(levels[inside].mean() - levels[~inside].mean())
        difference += abs(masked_contrast(levels, inside) - masked_contrast(levels, ~inside))
        assert found.contrast[band] == pytest.approx(masked_contrast(levels, inside | ~inside))
        assert found.entropy[band] == pytest.approx(entropy)
        assert found.difference[band] == pytest.approx(difference)


@pytest.mark.parametrize("peak", [25, 423, 20000])
def test_hot_pixels_do_not_set_the_gain(peak):
    cube = random_cube(peak=peak)
    cube[4, 8] = cube[20, 12, 1] = 65535
    assert white_level(Frame.of(cube)) == peak


@pytest.mark.parametrize("dtype", [np.uint8, ">u2", np.int32, np.float16, np.float64])
def test_the_type_of_the_samples_does_not_matter(dtype):
    cube = random_cube(peak=251)
    assert np.array_equal(to_levels(Frame.of(cube.astype(dtype))), to_levels(Frame.of(cube)))


def test_a_mosaic_equals_its_cube():
    cube = random_cube(shape=(20, 24, 16))
    mosaic = cube.reshape(20, 24, 4, 4).transpose(0, 2, 1, 3).reshape(80, 96)
    assert np.array_equal(
        measure(Frame.of(mosaic, Sensor.parse("4x4")), BOX), measure(Frame.of(cube), BOX)
    )


@pytest.mark.parametrize("value", [0, 7, np.nan, np.inf, -1])
@pytest.mark.parametrize("shape", [(1, 1, 4), (1, 9, 4), (12, 12, 4)])
def test_a_flat_frame_scores_nothing(value, shape):
    found = measure(Frame.of(np.full(shape, value, float)), Box(0, 0, 5, 5))
    assert np.allclose(found, 0, atol=1e-4)
