"""Videos keep their depth and the way up that players show, and only broken ones are called so."""

import struct
import sys
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from bandtrack import InputError, open_sequence
from bandtrack_host.cli import main

NOISE = np.random.default_rng(0).integers(0, 65536, (4, 24, 32, 3), dtype=np.uint16)


def write(path, frames, given, codec, stored=None, rate=25, times=None, options=None):
    with av.open(str(path), "w", options=options) as file:
        stream = file.add_stream(codec, rate)
        stream.height, stream.width = frames[0].shape[:2]
        stream.pix_fmt = stored or given
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), given)
            frame.pts = times[index] if times else index
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def scene(count=40):
    picture = cv2.resize(NOISE[0, :6, :8].astype(np.uint8), (64, 48))
    return [np.roll(picture, index, axis=1) for index in range(count)]


@pytest.mark.parametrize(
    ("form", "bits", "codec"),
    [("gray16be", 16, "png"), ("rgb48be", 16, "png"), ("gbrp10le", 10, "ffv1")]
    + [(f"gray{bits}le", bits, "ffv1") for bits in (10, 12, 14, 16)],
)
def test_deep_samples_keep_their_values(tmp_path, form, bits, codec):
    frames = NOISE >> 16 - bits
    frames = frames[..., 0] if "gray" in form else frames
    sequence = open_sequence(write(tmp_path / "a.avi", frames, form, codec))
    assert sequence.raw(0).dtype == np.uint16
    np.testing.assert_array_equal([sequence.raw(index) for index in range(4)], frames)


def test_deep_colour_video_has_over_256_levels(tmp_path):
    ramp = np.broadcast_to(np.arange(0, 65536, 64, np.uint16)[:, None], (2, 16, 1024, 3))
    frame = open_sequence(write(tmp_path / "a.mkv", ramp, "rgb48le", "ffv1", "yuv420p10le"))[0]
    np.testing.assert_allclose(frame, ramp[0] >> 6, atol=4)
    assert len(np.unique(frame)) > 800


@pytest.mark.parametrize(("space", "red"), [(1, (63, 102, 240)), (6, (81, 90, 240))])
def test_the_colour_matrix_is_the_files(tmp_path, space, red):
    """Red as BT.709 and BT.601 code it."""
    with av.open(str(tmp_path / "a.mkv"), "w") as file:
        stream = file.add_stream("ffv1", 25, width=16, height=16, pix_fmt="yuv444p")
        stream.codec_context.colorspace = space
        planes = np.array(red, np.uint8).repeat(256).reshape(3, 16, 16)
        file.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv444p")) + stream.encode())
    np.testing.assert_allclose(open_sequence(tmp_path / "a.mkv")[0][8, 8], [255, 0, 0], atol=2)


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((-1, 0, 0, -1), lambda a: np.rot90(a, 2)),
        ((0, 1, -1, 0), lambda a: np.rot90(a, -1)),
        ((0, -1, 1, 0), np.rot90),
        ((0, 1, 1, 0), lambda a: a.swapaxes(0, 1)),
    ],
)
def test_the_display_matrix_is_applied(tmp_path, matrix, shown):
    path = write(tmp_path / "a.mp4", scene(3), "rgb24", "mpeg4", "yuv420p")
    stored, data = open_sequence(path)[1], bytearray(path.read_bytes())
    for offset, value in zip((44, 48, 56, 60), matrix, strict=True):
        struct.pack_into(">i", data, data.index(b"tkhd") + offset, value << 16)
    path.write_bytes(data)
    np.testing.assert_array_equal(open_sequence(path)[1], shown(stored))
    if matrix[0] * matrix[3] - matrix[1] * matrix[2] == 1:  # OpenCV turns, but does not mirror.
        capture = cv2.VideoCapture(str(path))
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        assert abs(capture.read()[1][..., ::-1].astype(int) - open_sequence(path)[0]).mean() < 3


CONTAINERS = [("a.avi", "mpeg4"), ("a.mp4", "h264"), ("a.mkv", "h264"), ("a.webm", "vp8")]


@pytest.mark.parametrize(("name", "codec"), [*CONTAINERS, ("a.mpg", "mpeg2video")])
def test_a_whole_file_with_an_uneven_rate_is_whole(tmp_path, name, codec):
    times = [index + 5 * (index // 7) for index in range(40)]
    path = write(tmp_path / name, scene(), "rgb24", codec, "yuv420p", times=times)
    sequence = open_sequence(path)
    assert (len(sequence), sequence.notes) == (40, ())
    for index in 39, 3:
        errors = [abs(sequence[index].astype(int) - one).mean() for one in scene()]
        assert np.argmin(errors) == index


def test_a_trimmed_video_has_only_the_frames_that_it_shows(tmp_path):
    times = list(range(-5, 35))
    sequence = open_sequence(
        write(tmp_path / "a.mp4", scene(), "rgb24", "h264", "yuv420p", 25, times)
    )
    assert (len(list(sequence)), sequence.notes) == (35, ())


@pytest.mark.parametrize(("name", "codec"), CONTAINERS)
def test_a_file_that_is_cut_short_says_so(tmp_path, name, codec):
    options = {"movflags": "faststart"} if name == "a.mp4" else None
    path = write(tmp_path / name, scene(100), "rgb24", codec, "yuv420p", options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10])
    sequence = open_sequence(path)
    assert "cut short" in sequence.notes[0] and 0 < len(list(sequence)) < 100


def test_an_animated_png_is_a_video(tmp_path):
    first, *rest = map(Image.fromarray, scene(3))
    first.save(tmp_path / "a.png", save_all=True, append_images=rest, duration=40)
    np.testing.assert_array_equal(list(open_sequence(tmp_path / "a.png")), scene(3))


@pytest.mark.parametrize("name", ["o.mp4", "o.avi"])
@pytest.mark.parametrize("rate", [Fraction(30000, 1001), 9])
def test_an_overlay_keeps_the_frame_rate(tmp_path, name, rate):
    path = write(tmp_path / "a.mp4", scene(4), "rgb24", "mpeg4", "yuv420p", rate)
    arguments = ["--box", "9,9,20,20", "--tracker", "bacf", "--video", str(tmp_path / name)]
    assert main(["track", str(path), *arguments]) == 0
    overlay = cv2.VideoCapture(str(tmp_path / name))
    assert overlay.get(cv2.CAP_PROP_FPS) == pytest.approx(float(rate), abs=1e-3)
    assert overlay.get(cv2.CAP_PROP_FRAME_COUNT) == 4


def test_without_pyav_a_video_gets_one_line(tmp_path, monkeypatch):
    path = write(tmp_path / "a.mp4", scene(3), "rgb24", "mpeg4", "yuv420p")
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(InputError, match=r"a\.mp4 needs the package av: pip install av"):
        open_sequence(path)


def test_a_tag_that_is_not_utf8_does_no_harm(tmp_path):
    path = write(tmp_path / "a.avi", scene(3), "rgb24", "png")
    assert b"Lavf" in path.read_bytes()  # the name of the program that wrote it
    path.write_bytes(path.read_bytes().replace(b"Lavf", "Café".encode("latin-1")))
    assert len(open_sequence(path)) == 3
