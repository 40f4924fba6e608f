"""TIFF files as tifffile, Pillow and GDAL lay them out."""

import subprocess
import sys

import numpy as np
import pytest
import tifffile
from PIL import Image

from bandtrack import InputError, open_sequence

CUBE = np.random.default_rng(0).integers(1, 4096, (24, 32, 5), dtype=np.uint16)
PLANE, BYTES = CUBE[..., 0], CUBE.astype(np.uint8)
GREY = {"photometric": "minisblack"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


@pytest.mark.parametrize("dtype", ["u2", "i2", "f4", "f8"])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(("bands", "layout"), [(1, None), (3, "separate"), (5, "contig")])
def test_compressed_samples(path, dtype, order, bands, layout):
    cube = CUBE[..., :bands].astype(dtype)
    stored = cube.transpose(2, 0, 1) if layout == "separate" else cube.squeeze()
    options = {"compression": "lzw", "predictor": order == "<", "planarconfig": layout}
    tifffile.imwrite(path, stored, byteorder=order, **options, **GREY)
    np.testing.assert_array_equal(open_sequence(path)[0], cube)


@pytest.mark.parametrize(("mode", "bands"), [("P", 3), ("RGBA", 3), ("LA", 1)])
def test_palettes_and_alpha_give_what_pillow_shows(path, mode, bands):
    image = Image.fromarray(BYTES[..., : 3 if mode == "P" else 4]).convert(mode)
    image.save(path, compression="tiff_lzw")
    shown = np.atleast_3d(image.convert("RGB" if bands == 3 else "L"))
    np.testing.assert_array_equal(open_sequence(path)[0], shown)


def test_a_fourth_band_that_its_writer_calls_alpha_is_kept(path):
    tifffile.imwrite(path, CUBE[..., :4], photometric="rgb")
    np.testing.assert_array_equal(open_sequence(path)[0], CUBE[..., :4])
    tifffile.imwrite(path, np.dstack([CUBE[..., :3], PLANE | 65535]), photometric="rgb")
    np.testing.assert_array_equal(open_sequence(path)[0], CUBE[..., :3])


def test_axes_keep_a_fourth_band_of_8_bits(path):
    tifffile.imwrite(path, CUBE[..., :4].astype("u1"), photometric="rgb")
    np.testing.assert_array_equal(open_sequence(path, axes="hwb")[0], CUBE[..., :4].astype("u1"))


def test_white_at_zero_and_ink(path):
    tifffile.imwrite(path, BYTES[..., 0], photometric="miniswhite")
    np.testing.assert_array_equal(open_sequence(path).raw(0), Image.open(path))
    Image.new("CMYK", (8, 8)).save(path)
    with pytest.raises(InputError, match="SEPARATED colour"):
        open_sequence(path)


@pytest.mark.parametrize("marked", [0, 1])
@pytest.mark.parametrize("metadata", [None, {}])
def test_thumbnails_and_overviews_are_no_frames(path, marked, metadata):
    with tifffile.TiffWriter(path) as file:
        file.write(BYTES[:6, :8, :3], subfiletype=marked, metadata=metadata)
        for index in range(3):
            file.write(CUBE[..., index], metadata=metadata)
            file.write(CUBE[::2, ::2, index], subfiletype=marked, metadata=metadata)
    np.testing.assert_array_equal(np.dstack(list(open_sequence(path, axes="thw"))), CUBE[..., :3])


@pytest.mark.parametrize("cuts", [(3,), (1, 2), (4,)])
@pytest.mark.parametrize("copies", [1, 2])
def test_series_of_frames_follow_one_another(path, cuts, copies):
    frames = CUBE.transpose(2, 0, 1)
    for run in np.split(frames, cuts) if copies == 1 else [frames] * copies:
        tifffile.imwrite(path, run.squeeze(), append=True, **GREY)
    read = np.dstack(list(open_sequence(path, axes="thw")))
    np.testing.assert_array_equal(read, np.tile(CUBE, copies))


@pytest.mark.parametrize("axes", ["hwb", "thwb", "tbhw"])
def test_axes_of_length_one(path, axes):
    sizes = {"t": 2, "h": 24, "w": 32, "b": 1}
    tifffile.imwrite(path, np.resize(PLANE, [sizes[axis] for axis in axes]), **GREY)
    np.testing.assert_array_equal(open_sequence(path, axes=axes).raw(-1), PLANE)


def test_series_of_different_sizes_are_refused(path):
    for plane in PLANE, PLANE[:20, :30]:
        tifffile.imwrite(path, plane, append=True)
    with pytest.raises(InputError, match="different sizes"):
        open_sequence(path)


@pytest.mark.parametrize(("dtype", "fill"), [("i2", "-9999"), ("u2", "65535"), ("f4", "-3.4e+38")])
def test_gdals_nodata_is_nan(path, dtype, fill):
    plane = PLANE.astype(dtype)
    plane[:, :3] = np.finfo("f4").min if dtype == "f4" else int(fill)
    tifffile.imwrite(path, plane, extratags=[(42113, "s", 0, fill)])
    np.testing.assert_array_equal(
        open_sequence(path).raw(0), np.where(np.arange(32) < 3, np.nan, PLANE)
    )


def test_without_the_codecs_plain_files_open_and_others_name_the_package(path):
    tifffile.imwrite(path, PLANE, compression="zlib")
    tifffile.imwrite(path.with_name("b.tif"), PLANE, compression="lzw")
    Image.fromarray(BYTES[..., :3]).save(path.with_name("c.png"))
    script = (
        "import sys; sys.modules.update(av=None, imagecodecs=None)\n"
        "from bandtrack_host.cli import main; import bandtrack\n"
        "print([bandtrack.open_sequence(name).shape for name in ('a.tif', 'c.png')])\n"
        "main(['info', 'b.tif'])"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=path.parent, capture_output=True)
    assert done.stdout.strip() == b"[(24, 32, 1), (24, 32, 3)]"
    (line,) = done.stderr.splitlines()
    assert b"b.tif" in line and b"imagecodecs" in line
