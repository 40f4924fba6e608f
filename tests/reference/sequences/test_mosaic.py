"""A mosaic is known by its pixels, and nothing else is taken for one."""

import cv2
import numpy as np
import pytest

from bandtrack import InputError, open_sequence
from bandtrack.synthetic import generate


def picture(seed=0, shape=(120, 180)):
    """Smooth, from 0.2 to 1."""
    blurred = cv2.GaussianBlur(np.random.default_rng(seed).random(shape), (0, 0), 3)
    return 0.2 + 0.8 * (blurred - blurred.min()) / np.ptp(blurred)


def mosaic(rows, columns=None, seed=0):
    gains = np.random.default_rng(seed).uniform(0.4, 1, (rows, columns or rows))
    return picture(seed) * np.tile(gains, (120, 180))[:120, :180]


def opened(folder, *frames, suffix=".png", **options):
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(frames, 1):
        cv2.imwrite(str(folder / f"{number}{suffix}"), frame)
    return open_sequence(folder, **options)


@pytest.mark.parametrize("side", [3, 4, 5, 6])
@pytest.mark.parametrize(("dtype", "white"), [("u1", 250), ("u2", 25), ("u2", 60000), ("f4", 1)])
@pytest.mark.parametrize("seed", range(2))
def test_a_clear_period_is_used_in_any_folder(tmp_path, side, dtype, white, seed):
    sequence = opened(tmp_path, (mosaic(side, seed=seed) * white).astype(dtype), suffix=".tif")
    assert sequence.shape == (120 // side, 180 // side, side * side)
    assert f"{side}x{side} mosaic" in sequence.notes[0]


def test_a_dim_mosaic_over_a_high_black_level(tmp_path):
    assert opened(tmp_path, (4096 + 60 * mosaic(4) + NOISE).astype("u2")).shape[2] == 16


def test_a_dead_last_band_a_covered_start_and_three_equal_planes(tmp_path):
    frame = (mosaic(4) * 250).astype("u1")
    assert opened(tmp_path / "a", frame * 0, frame, frame).shape[2] == 16
    np.testing.assert_array_equal(
        opened(tmp_path / "b", *[np.dstack([frame] * 3)] * 2).raw(1), frame
    )
    frame[3::4, 3::4] = 0
    assert str(opened(tmp_path / "c", frame).sensor) == "4x4:15"


@pytest.mark.parametrize(
    ("folder", "frame"),
    [
        ("HSI", mosaic(5)),
        ("HSI-NIR/a/b/c/img", mosaic(4)),
        ("HSI", picture()),
        ("bayer", mosaic(2)),
        ("oblong", mosaic(2, 4)),
        ("three-by-five", mosaic(3, 5)),
        ("nine", mosaic(9)),
    ],
)
def test_doubt_is_refused_and_the_option_settles_it(tmp_path, folder, frame):
    with pytest.raises(InputError, match="give --sensor"):
        opened(tmp_path / folder, (frame * 1000).astype("u2"))
    assert open_sequence(tmp_path / folder, sensor="none").shape == (120, 180, 1)
    assert open_sequence(tmp_path / folder, sensor="2x4").shape == (60, 45, 8)


Y, X = np.mgrid[:120, :180]
NOISE = np.random.default_rng(0).normal(size=(120, 180))
PLAIN = {
    "thermal with column stripes": (7800 + 60 * picture() + 20 * (X % 4)).astype("u2"),
    "thermal with a fixed pattern": (7800 + NOISE + 9 * (X % 4) + 7 * (Y % 4 == 1)).astype("u2"),
    "interlaced": (picture() * np.where(Y % 2, 250, 150)).astype("u1"),
    "enlarged": np.kron(picture(shape=(30, 45)) * 250, np.ones((4, 4))).astype("u1"),
    "chequered": ((X // 2 + Y // 2) % 2 * 200 + 20 + NOISE).astype("u1"),
    "noise": (100 + 20 * NOISE).astype("u1"),
    "ramp": (X + 32 * Y).astype("u2"),
}


@pytest.mark.parametrize("kind", PLAIN)
def test_grey_frames_stay_grey(tmp_path, kind):
    assert opened(tmp_path, PLAIN[kind]).sensor is None


@pytest.mark.parametrize("quality", [3, 20, 60])
def test_jpeg_blocks_are_no_mosaic(tmp_path, quality):
    frame = (picture(shape=(480, 640)) * 40).astype("u1")
    cv2.imwrite(str(tmp_path / "1.jpg"), frame, [cv2.IMWRITE_JPEG_QUALITY, quality])
    assert open_sequence(tmp_path).sensor is None


@pytest.mark.parametrize("bands", [15, 16, 25])
@pytest.mark.parametrize("seed", range(4))
def test_generated_clips_are_known_with_and_without_their_folders(tmp_path, bands, seed):
    clip = generate(seed, frames=2, bands=bands, few_band=seed % 2)
    assert open_sequence(clip.save(tmp_path)).sensor == clip.sensor
    assert opened(tmp_path / "plain", clip.mosaic(0)).sensor == clip.sensor


@pytest.mark.parametrize("name", ["kangaroo", "dark-ball"])
def test_real_mosaics_under_another_name(data, tmp_path, name):
    frame = open_sequence(data / "hot" / name).raw(0)
    assert str(opened(tmp_path, frame).sensor) == "4x4"
    assert str(opened(tmp_path, (frame // 2).clip(0, 255).astype("u1")).sensor) == "4x4"
