import json

import cv2
import numpy as np
import pytest
import scipy.io

from bandtrack import Camera, InputError, open_sequence, open_stream, track
from bandtrack.camera.correction import WHITE
from bandtrack.synthetic import generate
from bandtrack_host.cli import main

CLIP = generate(frames=4, size=(64, 48), target=(14, 16))
CUBES = np.array(list(CLIP))
# The filter at each place of the tile, as its rank by wavelength.
RANKS = [12, 13, 14, 15, 8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3]
CENTRES = [460.5 + 9 * rank for rank in RANKS]


def mosaic(cube):
    height, width, _ = cube.shape
    tiles = cube[..., RANKS].reshape(height, width, 4, 4).transpose(0, 2, 1, 3)
    return np.pad(tiles.reshape(4 * height, 4 * width), ((3, 0), (2, 1)), mode="edge")


def imec_xml(size=(259, 195), index="index"):
    """Each band has a stronger peak outside the sensor's range, and a weaker one inside."""
    peak = "<peak><wavelength_nm>{}</wavelength_nm><contribution>{}</contribution></peak>".format
    bands = [
        f'<band {index}="{i}"><peaks>{peak(930, 0.6)}{peak(599, 0.1)}{peak(nm, 0.3)}</peaks></band>'
        for i, nm in enumerate(CENTRES)
    ]
    return f"""<?xml version="1.0" encoding="utf-8"?><sensor_calibration>
      <sensor_info><width_px>{size[0]}</width_px><height_px>{size[1]}</height_px></sensor_info>
      <filter_zone layout="MOSAIC"><filter_area><offset_x>2</offset_x><offset_y>3</offset_y>
      <width>256</width><height>192</height></filter_area>
      <pattern_width>4</pattern_width><pattern_height>4</pattern_height>
      <spectral_range_start_nm>460</spectral_range_start_nm>
      <spectral_range_end_nm>600</spectral_range_end_nm>
      <bands>{"".join(reversed(bands))}</bands></filter_zone>
      <virtual_bands><virtual_band><wavelength_nm>1</wavelength_nm></virtual_band></virtual_bands>
    </sensor_calibration>"""


@pytest.fixture
def filmed(tmp_path, monkeypatch):
    """The clip through a sensor with an offset tile, a dark level and an uneven gain."""
    monkeypatch.chdir(tmp_path)
    random, shape = np.random.default_rng(0), mosaic(CUBES[0]).shape
    dark, gain = random.integers(50, 300, shape), random.integers(4, 12, shape)
    shots = {
        "clip": [dark + gain * mosaic(cube) for cube in CUBES],
        "camera/dark": [dark - 5, dark + 5],
        "camera/white": [dark + gain * 1024],
    }
    for folder, frames in shots.items():
        (tmp_path / folder).mkdir(parents=True)
        for index, frame in enumerate(frames):
            cv2.imwrite(f"{folder}/{index}.png", frame.astype(np.uint16))
    np.savetxt("clip/groundtruth_rect.txt", CLIP.truth)
    np.array(shots["clip"], np.uint16).tofile("clip.raw")
    (tmp_path / "camera/imec.xml").write_text(imec_xml())
    (tmp_path / "camera/a.toml").write_text(
        'dark = "dark"\nwhite = "white/0.png"\nwavelengths = "imec.xml"\n'
    )
    return CUBES * (WHITE // 1024)


def test_a_camera_file_gives_back_the_scene_in_wavelength_order(filmed):
    sequence = open_sequence("clip", camera="camera/a.toml")
    np.testing.assert_array_equal(list(sequence), filmed)
    assert sequence.wavelengths == tuple(sorted(CENTRES))
    with open_stream("clip.raw", raw="259x195:uint16", camera="camera/a.toml") as stream:
        np.testing.assert_array_equal(list(stream), filmed)
        assert stream.wavelengths == sequence.wavelengths


@pytest.mark.parametrize(
    "backend", ["float", "fixed", pytest.param("fpga", marks=pytest.mark.slow)]
)
def test_the_options_equal_the_file_on_each_backend(filmed, backend):
    expected = track(filmed, CLIP.truth[0], backend=backend.replace("fpga", "fixed")).boxes
    listed = ",".join(map(str, CENTRES))
    spelt = (
        f"--sensor 4x4 --offset 2,3 --dark camera/dark --white camera/white --wavelengths {listed}"
    )
    for given in "--camera camera/a.toml", spelt:
        assert main(["track", "clip", "--backend", backend, "--out=a.txt", *given.split()]) == 0
        np.testing.assert_allclose(np.loadtxt("a.txt", delimiter=","), expected, atol=1e-3)


def test_other_commands_take_the_camera_and_eval_tells_cameras_apart(filmed, tmp_path, capsys):
    camera = "--camera", "camera/a.toml", "--json"
    for command in ["info", "--preview=a.png"], ["bands"]:
        assert main([*command, "clip", *camera]) == 0
        assert json.loads(capsys.readouterr().out)["wavelengths"] == sorted(CENTRES)
    for more in [], ["--dark", "camera/dark/0.png"]:
        assert main(["eval", "clip", "--out=report", *camera, *more]) == 0
    records = [json.loads(one.read_text()) for one in tmp_path.glob("report/results/*/*.txt.json")]
    assert len({record["settings"]["camera"] for record in records}) == 2
    assert all(len(record["found"]) == len(record["confidence"]) == 4 for record in records)
    assert main(["track", "clip", *camera, "--out", "camera/imec.xml"]) == 1
    assert "it is an input" in capsys.readouterr().err


def test_a_dead_photosite_does_not_become_a_hot_one(filmed):
    white = cv2.imread("camera/white/0.png", cv2.IMREAD_UNCHANGED)
    white[43, 42] = 0
    cv2.imwrite("camera/white/0.png", white)
    assert open_sequence("clip", camera="camera/a.toml")[0].max() < 1.5 * filmed.max()


@pytest.mark.parametrize(
    "text",
    [
        "470.5,480,490.25,500",
        "470.5, 480, 490.25, 500\n",
        "nm\r470.5\r480\r490.25\r500\r",
        "\ufeffWavelength (nm)\r\n470,5\r\n480\r\n490,25\r\n500\r\n",
        "# filters\n470.5 nm; 480 nm; 490.25 nm; 500 nm",
        '"0.4705"\t"0.48"\t"0.49025"\t"0.5"',
    ],
)
def test_a_list_as_people_save_it(tmp_path, text):
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    assert Camera(wavelengths=tmp_path / "a.txt").wavelengths.centres == (470.5, 480, 490.25, 500)


def test_older_calibrations_number_their_bands_by_another_name(tmp_path):
    (tmp_path / "a.xml").write_text(imec_xml(index="pattern_position_index"))
    assert Camera(file=tmp_path / "a.xml").wavelengths.centres == tuple(CENTRES)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "sets nothing"),
        ("sensor = 4x4", "not TOML"),
        ("colour = 1", "unknown key 'colour'"),
        ("format = 2", "reads format 1"),
        ("offset = [1.5, 2]", "two whole numbers"),
        ('sensor = "4x4"\noffset = [900, 0]', "no whole tile"),
        ('sensor = "4x4"\nwavelengths = [500, 600]', "2 wavelengths for 16 bands"),
        ("wavelengths = [500, -1]", "above 0"),
        ('dark = "missing.png"', "no reference"),
        ('sensor = "4x4"\ndark = "small.png"', "is 8x6, but the frames are 259x195"),
        ('sensor = "4x4"\ndark = "camera/white"\nwhite = "camera/dark"', "swapped"),
        ('wavelengths = "whole.xml"', "give --offset"),
        ('wavelengths = "cut.xml"', "not XML"),
    ],
)
def test_a_bad_camera_is_refused_with_its_cause(filmed, tmp_path, line, cause):
    cv2.imwrite("small.png", np.zeros((6, 8), np.uint16))
    (tmp_path / "whole.xml").write_text(imec_xml((2048, 1088)))
    (tmp_path / "cut.xml").write_text(imec_xml()[:900])
    (tmp_path / "b.toml").write_text(line)
    with pytest.raises(InputError, match=cause):
        open_sequence("clip", camera="b.toml")


def test_spectral_slopes_follow_the_wavelengths_that_a_file_lists(tmp_path):
    np.savez(tmp_path / "a.npz", cube=CUBES[..., RANKS], wavelengths=CENTRES)
    options = {"box": CLIP.truth[0], "tracker": "paper", "bands": [2, 7, 12]}
    assert track(tmp_path / "a.npz", **options) == track(CUBES, **options)
    stored = open_sequence(tmp_path / "a.npz", camera=Camera(wavelengths="none"))
    np.testing.assert_array_equal(stored[0], CUBES[0][..., RANKS])


def test_real_filters_are_put_in_order(data, tmp_path):
    profiles = scipy.io.loadmat(data / "cubes/spectral_responses_5x5.mat")["SpectralProfiles"]
    centres = 400 + profiles.argmax(axis=1)
    cv2.imwrite(str(tmp_path / "a.png"), np.tile(centres.reshape(5, 5), (9, 9)).astype(np.uint16))
    cube = open_sequence(tmp_path / "a.png", camera=Camera("5x5", wavelengths=centres))[0]
    assert centres.tolist() != cube[4, 4].tolist() == sorted(centres)
