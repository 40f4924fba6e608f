"""Each format is written by its own library, and must read back sample for sample."""

import gzip
import struct
import subprocess
import sys
import zlib

import cv2
import h5py
import numpy as np
import pytest
import scipy.io
import tifffile
from PIL import Image
from spectral.io import envi

from bandtrack import InputError, open_sequence

VIDEO = np.random.default_rng(0).integers(0, 65536, (3, 20, 26, 5), dtype=np.uint16)
WAVELENGTHS = (450, 500, 550, 600, 650)


def assert_frames(sequence, expected):
    frames = np.stack(list(sequence))
    assert frames.dtype == expected.dtype and frames.dtype.isnative
    np.testing.assert_array_equal(frames, expected)
    np.testing.assert_array_equal(sequence[len(expected) // 2], expected[len(expected) // 2])


def save_v73(path, **arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in arrays.items():
            file[name] = np.atleast_2d(array).T
            file[name].attrs["MATLAB_class"] = np.bytes_("uint16")


NAMED = {
    "a.npz": np.savez,
    "packed.npz": np.savez_compressed,
    "v5.mat": lambda path, **arrays: scipy.io.savemat(path, arrays),
    "v73.mat": save_v73,
}


def arranged(axes):
    return VIDEO.transpose(["thwb".index(axis) for axis in axes])


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
@pytest.mark.parametrize("byteorder", [0, 1])
def test_envi(tmp_path, interleave, byteorder):
    fields = {"wavelength": np.divide(WAVELENGTHS, 1000), "wavelength units": "Micrometers"}
    for number, cube in enumerate(VIDEO):
        header = str(tmp_path / f"é & {number}.hdr")
        envi.save_image(header, cube, interleave=interleave, byteorder=byteorder, metadata=fields)
    assert_frames(open_sequence(tmp_path), VIDEO)
    assert tmp_path / "é & 2.img" in open_sequence(tmp_path).files
    for name in ("é & 0.hdr", "é & 0.img"):
        assert_frames(open_sequence(tmp_path / name), VIDEO[:1])
        assert open_sequence(tmp_path / name).wavelengths == WAVELENGTHS


def test_envi_header_from_windows_with_an_offset(tmp_path):
    lines = ["ENVI", "Samples = 26", "Lines=20", "Bands = 5", "Data Type = 12", "Interleave = BIP"]
    (tmp_path / "A.HDR").write_bytes("\r\n".join([*lines, "header offset = 7"]).encode())
    (tmp_path / "A.RAW").write_bytes(bytes(7) + VIDEO[0].tobytes())
    assert_frames(open_sequence(tmp_path / "A.HDR"), VIDEO[:1])
    assert "no byte order" in open_sequence(tmp_path / "A.RAW").notes[0]


def write_envi(folder, extra, data, encoding="utf-8"):
    sizes = "ENVI\nsamples = 26\nlines = 20\nbands = 5\ndata type = 12\ninterleave = bip\n"
    (folder / "a.hdr").write_bytes((sizes + extra).encode(encoding))
    (folder / "a.dat").write_bytes(data)
    return folder / "a.hdr"


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "listed",
    ["{{{}}}", "{}", "\n{{\n{}\n}} ; measured", "{}\ndescription = {{é\nbands = 9}}"],
)
@pytest.mark.parametrize("comma", [", ", ",\r\n "])
def test_envi_headers_as_they_are_saved(tmp_path, encoding, listed, comma):
    values = listed.format(comma.join(str(value / 1000) for value in WAVELENGTHS))
    extra = f"wavelength units = \xb5m\nwavelength = {values}\n"
    sequence = open_sequence(write_envi(tmp_path, extra, VIDEO[0].tobytes(), encoding))
    assert (sequence.wavelengths, sequence.shape) == (WAVELENGTHS, (20, 26, 5))


def test_envi_lists_over_lines_and_fields_that_say_nothing(tmp_path):
    extra = "bbl =\n1\n,0\n; noisy\n1 1\n1\ndata ignore value = None\nwavelength = {unknown}\n"
    cube = open_sequence(write_envi(tmp_path, extra, gzip.compress(VIDEO[0].tobytes())))[0]
    np.testing.assert_array_equal(cube, VIDEO[0] * [1, np.nan, 1, 1, 1])
    with pytest.raises(InputError, match="frame offsets"):
        open_sequence(write_envi(tmp_path, "major frame offsets = {0, 8}", bytes(9999)))


def test_compressed_envi(tmp_path):
    extra = "file compression = 1\nheader offset = 3\n"
    data = bytes(3) + VIDEO[0].tobytes()
    assert_frames(open_sequence(write_envi(tmp_path, extra, gzip.compress(data))), VIDEO[:1])
    with pytest.raises(InputError, match="cut short"):
        open_sequence(write_envi(tmp_path, extra, gzip.compress(data[:-9])))


def test_envis_ignored_value_and_bad_bands_are_nan(tmp_path):
    extra = f"data ignore value = {VIDEO[0, 0, 0, 0]:.8e}\nbbl = {{1, 1, 0, 1.0, 1}}\n"
    expected = np.where(VIDEO[0] == VIDEO[0, 0, 0, 0], np.nan, VIDEO[0])
    expected[..., 2] = np.nan
    cube = open_sequence(write_envi(tmp_path, extra, VIDEO[0].tobytes()))[0]
    np.testing.assert_array_equal(cube, expected)


@pytest.mark.parametrize("axes", ["thwb", "tbhw", "hwbt"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_npy(tmp_path, axes, order):
    np.save(tmp_path / "a.npy", np.array(arranged(axes), ">u2", order=order))
    assert_frames(open_sequence(tmp_path / "a.npy", axes=axes), VIDEO)
    assert "--axes" in open_sequence(tmp_path / "a.npy").notes[0]
    assert_frames(open_sequence(tmp_path / "a.npy"), VIDEO)


@pytest.mark.parametrize("axes", ["thwb", "tbhw", "hwbt"])
@pytest.mark.parametrize("name", NAMED)
def test_named_arrays(tmp_path, name, axes):
    NAMED[name](tmp_path / name, cube=arranged(axes), wavelengths=WAVELENGTHS, gt=np.ones((3, 4)))
    assert_frames(open_sequence(tmp_path / name), VIDEO)
    assert open_sequence(tmp_path / name).wavelengths == WAVELENGTHS


@pytest.mark.parametrize("name", NAMED)
def test_an_unclear_variable_is_asked_for(tmp_path, name):
    NAMED[name](tmp_path / name, dark=VIDEO // 2, scene=VIDEO)
    for variable in (None, "typo"):
        with pytest.raises(InputError, match=r"--variable, one of dark \(3x20x26x5\), scene"):
            open_sequence(tmp_path / name, variable=variable)
    assert_frames(open_sequence(tmp_path / name, variable="scene"), VIDEO)


@pytest.mark.parametrize("shape", [(5, 20, 26), (20, 26, 30), (40, 60, 16, 5)])
def test_unclear_axes_are_asked_for(tmp_path, shape):
    np.save(tmp_path / "a.npy", np.zeros(shape, np.uint8))
    with pytest.raises(InputError, match="unclear; give --axes"):
        open_sequence(tmp_path / "a.npy")


@pytest.mark.parametrize("axes", ["hw", "hwb", "hwbb", "thwz"])
def test_axes_that_do_not_fit_are_refused(tmp_path, axes):
    np.save(tmp_path / "a.npy", VIDEO)
    with pytest.raises(InputError, match=f"--axes {axes}"):
        open_sequence(tmp_path / "a.npy", axes=axes)


@pytest.mark.parametrize("suffix", [".npy", ".tif", ".mat"])
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
def test_a_folder_of_cubes(tmp_path, suffix, order):
    savers = {
        ".npy": np.save,
        ".tif": lambda path, cube: tifffile.imwrite(path, cube, photometric="minisblack"),
        ".mat": lambda path, cube: scipy.io.savemat(path, {"cube": cube}),
    }
    for number, cube in enumerate(VIDEO):
        savers[suffix](tmp_path / f"{number}{suffix}", cube.transpose(order))
        Image.new("RGB", (26, 20)).save(tmp_path / f"{number}.png")
    assert_frames(open_sequence(tmp_path), VIDEO)


@pytest.mark.parametrize("options", [{"imagej": True}, {"ome": True, "compression": "zlib"}])
def test_tiff_that_names_its_axes(tmp_path, options):
    tifffile.imwrite(tmp_path / "a.tif", arranged("tbhw"), metadata={"axes": "TCYX"}, **options)
    assert_frames(open_sequence(tmp_path / "a.tif"), VIDEO)
    assert open_sequence(tmp_path / "a.tif").notes == ()


@pytest.mark.parametrize("writer", ["OpenCV's LZW", "appended"])
def test_tiff_pages_are_bands_or_frames_as_told(tmp_path, writer):
    path, pages = tmp_path / "a.tiff", np.ascontiguousarray(VIDEO[0].transpose(2, 0, 1))
    if writer == "appended":
        for page in pages:
            tifffile.imwrite(path, page, append=True)
    else:
        cv2.imwritemulti(str(path), list(pages))
    with pytest.raises(InputError, match="--axes"):
        open_sequence(path)
    assert_frames(open_sequence(path, axes="bhw"), VIDEO[:1])
    assert_frames(open_sequence(path, axes="thw"), pages[..., None])
    assert open_sequence(path, sensor="2x2").shape == (10, 13, 4)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_colour_keeps_16_bits_in_rgb_order(tmp_path, suffix):
    cv2.imwrite(str(tmp_path / f"1{suffix}"), VIDEO[0, ..., 2::-1])
    assert_frames(open_sequence(tmp_path), VIDEO[:1, ..., :3])


@pytest.mark.parametrize(("mode", "name"), [("RGBA", "1.png"), ("P", "1.png"), ("RGB", "1.jpg")])
def test_ordinary_colour_is_rgb(tmp_path, mode, name):
    Image.new("RGB", (16, 8), (255, 102, 0)).convert(mode).save(tmp_path / name)
    np.testing.assert_allclose(
        open_sequence(tmp_path)[0], np.tile([255, 102, 0], (8, 16, 1)), atol=2
    )


@pytest.mark.parametrize(
    "pattern", ["f{t}_{nm}nm.png", "{t}/band{b}.png", "Band_{b}/{t}.png", "{t}/scene_ms_{b:02}.tif"]
)
def test_an_image_a_band(tmp_path, pattern):
    for t, b in np.ndindex(3, 5):
        path = tmp_path / pattern.format(t=t + 9, b=b + 8, nm=WAVELENGTHS[b])
        path.parent.mkdir(exist_ok=True)
        cv2.imwrite(str(path), VIDEO[t, ..., b])
    assert_frames(open_sequence(tmp_path), VIDEO)
    assert open_sequence(tmp_path).wavelengths == (WAVELENGTHS if "nm" in pattern else None)
    path.unlink()
    with pytest.raises(InputError, match="a band is missing"):
        open_sequence(tmp_path)


def test_bands_that_are_only_numbered_need_axes(tmp_path):
    for t, b in np.ndindex(3, 5):
        (tmp_path / str(t)).mkdir(exist_ok=True)
        cv2.imwrite(str(tmp_path / str(t) / f"{b}.png"), VIDEO[t, ..., b])
    with pytest.raises(InputError, match="--axes tbhw"):
        open_sequence(tmp_path)
    assert_frames(open_sequence(tmp_path, axes="tbhw"), VIDEO)
    assert_frames(open_sequence(tmp_path / "0", axes="bhw"), VIDEO[:1])
    assert len(open_sequence(tmp_path / "0")) == 5


@pytest.mark.parametrize(("dtype", "bands"), [(np.uint8, 3), (np.uint8, 1), (np.uint16, 1)])
def test_lossless_video(tmp_path, dtype, bands):
    if tuple(map(int, cv2.__version__.split(".")[:2])) < (4, 8):
        pytest.skip("this OpenCV cannot write the sample")
    frames, path = VIDEO[..., :bands].astype(dtype), tmp_path / "é & clip.avi"
    depth = cv2.CV_8U if dtype == np.uint8 else cv2.CV_16U
    settings = [cv2.VIDEOWRITER_PROP_DEPTH, depth, cv2.VIDEOWRITER_PROP_IS_COLOR, int(bands == 3)]
    codec = cv2.VideoWriter.fourcc(*"FFV1")
    writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, codec, 25, (26, 20), settings)
    for frame in frames:
        writer.write(np.ascontiguousarray(frame[..., ::-1]))
    writer.release()
    (tmp_path / "é & clip.txt").write_text("1,2,3,4\n" * 3)
    assert_frames(open_sequence(path), frames)
    assert_frames(open_sequence(tmp_path, frames="2:3"), frames[1:])
    assert open_sequence(path).truth.shape == (3, 4)


def test_a_thousand_bands_open_and_no_more(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((4, 4, 1000), np.float32))
    assert open_sequence(tmp_path / "a.npy", axes="hwb").shape == (4, 4, 1000)
    np.save(tmp_path / "a.npy", np.zeros((4, 4, 1001), np.float32))
    with pytest.raises(InputError, match="the limits are"):
        open_sequence(tmp_path / "a.npy", axes="hwb")


@pytest.mark.parametrize("name", ["a.npy", "a.npz"])
def test_no_pickle_is_loaded(tmp_path, name):
    (np.save if name == "a.npy" else np.savez)(tmp_path / name, np.empty((20, 20, 2), object))
    with pytest.raises(InputError, match="pickled objects"):
        open_sequence(tmp_path / name)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.img", "a.npy", "a.tif", *NAMED])
@pytest.mark.parametrize("kept", [0, 0.6])
def test_a_truncated_file_is_named_in_one_line(tmp_path, capfd, name, kept):
    path = tmp_path / name
    if name in NAMED:
        NAMED[name](path, cube=VIDEO)
    elif name == "a.img":
        envi.save_image(str(tmp_path / "a.hdr"), VIDEO[0])
    elif name == "a.npy":
        np.save(path, VIDEO)
    elif name == "a.tif":
        cv2.imwritemulti(str(path), list(VIDEO[..., 0]))
    else:
        cv2.imwrite(str(path), np.tile(VIDEO[0, ..., :3].astype(np.uint8), (9, 9, 1)))
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=name) as caught:
        list(open_sequence(path, axes="thw" if name == "a.tif" else None))
    assert "\n" not in str(caught.value)
    assert capfd.readouterr().err == ""


def png_header(width, height):
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", width, height, 16, 0, 0, 0, 0), b"IDAT", b"IEND"]
    framed = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


CAPPED = """
import resource, sys
import cv2, h5py, imagecodecs, scipy.io, tifffile
from bandtrack import InputError
from bandtrack import open_sequence
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**28, used + 2**28))
for path in sys.argv[1:]:
    try:
        open_sequence(path)
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_a_header_past_the_limits_is_refused_under_a_memory_cap(tmp_path):
    huge = (60000, 60000, 16)
    (tmp_path / "a.png").write_bytes(png_header(60000, 60000))
    (tmp_path / "wide.png").write_bytes(png_header(20000, 4000))
    fields = {"lines": 9000, "samples": 9000, "bands": 900, "data type": 12, "interleave": "bsq"}
    envi.write_envi_header(str(tmp_path / "a.hdr"), fields)
    (tmp_path / "a.raw").touch()
    with (tmp_path / "a.npy").open("wb") as file:
        header = {"descr": "<u2", "fortran_order": False, "shape": huge}
        np.lib.format.write_array_header_1_0(file, header)
    with h5py.File(tmp_path / "v73.mat", "w", userblock_size=512) as file:
        file.create_dataset("cube", huge[::-1], "u2", chunks=True)
    scipy.io.savemat(tmp_path / "v5.mat", {"cube": VIDEO[0]})
    stored = (tmp_path / "v5.mat").read_bytes()
    sizes = struct.pack("<3i", *VIDEO[0].shape), struct.pack("<3i", *huge)
    (tmp_path / "v5.mat").write_bytes(stored.replace(*sizes))
    tifffile.imwrite(tmp_path / "a.tif", VIDEO[0, ..., 0], metadata=None, compression="zlib")
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+b") as file:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            file.pages[0].tags[tag].overwrite(60000)

    paths = [path for path in tmp_path.iterdir() if path.suffix != ".raw"]
    done = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True)
    assert done.stderr == ""
    for path, line in zip(paths, done.stdout.splitlines(), strict=True):
        assert path.name in line and ("limit" in line or "it claims" in line)


@pytest.mark.parametrize(
    ("name", "shape", "first_wavelength"),
    [
        ("cave-chart-and-stuffed-toy", (512, 512, 31), None),
        ("corn-kernel-hyperspectral.hdr", (31, 43, 580), 366.551),
        ("corn-kernel-hyperspectral.raw", (31, 43, 580), 366.551),
        ("an_hsi_image_sub_for_demo.mat", (51, 88, 72), 367.7),
    ],
)
def test_real_cubes(data, name, shape, first_wavelength):
    sequence = open_sequence(data / "cubes" / name)
    assert (len(sequence), sequence[0].shape) == (1, shape)
    assert (sequence.wavelengths and sequence.wavelengths[0]) == first_wavelength
    # With the axes or bytes in the wrong order, neighbouring bands would not be alike.
    middle = sequence[0][..., shape[2] // 2 :].reshape(shape[0] * shape[1], -1)
    assert np.corrcoef(middle[:, 0], middle[:, 1])[0, 1] > 0.95
