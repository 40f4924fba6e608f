import json

import numpy as np
import pytest
from PIL import Image

from bandtrack.bands.selection import METHODS
from bandtrack.synthetic import generate
from bandtrack_host.cli import main

CLIP = generate(5, frames=7, few_band=True, size=(128, 96), target=(22, 26))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return CLIP.save(tmp_path_factory.mktemp("clip") / "$a_$ [b]")


@pytest.fixture
def run(capsys):
    def run(command, *arguments):
        assert main([command, *map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def test_the_real_frames_give_the_published_bands(data, run):
    found = run("bands", data / "hot/kangaroo")
    assert (found["bands"], found["frames"]) == ([9, 11, 15], 5)
    c, e, d, p = (np.array(found["columns"][name]) for name in "CEDP")
    assert p == pytest.approx(2 * c + e + d)
    assert list(found["choices"]) == list(METHODS)


@pytest.mark.parametrize("method", ["paper", "separability"])
def test_the_choice_is_the_trackers(folder, run, method):
    chosen = run("bands", folder, "--method", method)
    tracked = run("track", folder, "--bands", method)
    assert chosen["bands"] == tracked["bands"]


def test_weights_count_and_frames(folder, run):
    options = ("--weights", "0; 1; 0", "--count", 5, "--select-frames", 2, "--truth-boxes")
    found = run("bands", folder, *options, "--backend", "fixed")
    assert found["ranked"] == np.argsort(found["columns"]["E"])[::-1][:5].tolist()
    assert (found["frames"], found["truth_boxes"]) == (2, True)
    assert "contrast" not in found["choices"]


def test_a_cube_shows_its_wavelengths_and_a_plot(tmp_path, capsys):
    cube, plot = tmp_path / "$a_$.npz", tmp_path / "plot.png"
    np.savez(cube, cube=CLIP[0], wavelengths=CLIP.wavelengths)
    assert main(["bands", str(cube), "--box", "40,30,22,26", "--plot", str(plot)]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].split() == ["band", "nm", "C", "E", "D", "P", "rank"]
    assert lines[2].split()[:2] == ["0", "470.0"]
    with Image.open(plot) as image:
        assert np.asarray(image).std() > 20


def test_a_colour_image_has_no_choice_to_make(tmp_path, run):
    Image.new("RGB", (40, 30)).save(tmp_path / "1.png")
    assert run("bands", tmp_path, "--box", "4,4,9,9")["bands"] == [0, 1, 2]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--method", "best"], "unknown method"),
        (["--weights", "1,2"], "three numbers"),
        (["--weights", "0,0,0"], "above 0"),
        (["--weights", "1,nan,1"], "three numbers"),
        (["--method", "entropy", "--weights", "1,0,1"], "score of 0"),
        (["--plot", "a.doc"], "must end in"),
        (["--truth", "none"], "--box"),
        (["--truth", "none", "--box", "1,1,9,9", "--truth-boxes"], "has none"),
    ],
)
def test_bad_input_gets_one_line(folder, capsys, options, cause):
    assert main(["bands", str(folder), *options]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
