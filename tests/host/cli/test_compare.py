import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from bandtrack.fixed import core
from bandtrack.synthetic import generate
from bandtrack_host.cli import main
from bandtrack_host.comparison.errors import StageError
from bandtrack_host.comparison.words import STAGES

CLIPS = [generate(seed, frames=6, size=(128, 96), target=(22, 26)) for seed in (1, 2)]
TINY = "grid = 8\nchannels = 6\ncolour_bits = 2\nentropy_bits = 2\n"


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("set")
    return [clip.save(root) for clip in CLIPS]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, config=None, status=0):
        if config is not None:
            (tmp_path / "core.toml").write_text(config)
            arguments += ("--config", "core.toml")
        assert main([*map(str, arguments), "--json"]) == status
        out, run.err = capsys.readouterr()
        return json.loads(out) if out else None

    return run


def test_errors_add_up_to_those_of_the_whole():
    exact, words = np.array([3.0, -4.0, 10.0, 0.0]), np.array([3, -3, 7, 0])
    error = StageError.of(words[:1], exact[:1], 2) + StageError.of(words[1:], exact[1:], 1)
    assert (error.worst, error.mean, error.saturated) == (3, -0.5, 3)
    assert (error.sqnr, error.rms) == pytest.approx((10 * np.log10(125 / 10), np.sqrt(2.5)))
    assert StageError.of(words, words.astype(float)).sqnr is None


def test_a_data_set_gets_stages_scores_and_plots(folders, run):
    found = run("compare", folders[0].parents[1])
    assert list(found["stages"]) == list(STAGES)
    assert all(error["sqnr"] > 15 and not error["saturated"] for error in found["stages"].values())
    assert len(found["sequences"]) == 2 and found["overall"]["frames"] == 12
    assert found["overall"]["mean_overlap"] > 0.95 and found["overall"]["same_bands"]
    assert found["rtl"] is None
    assert all(Image.open(path).width > 1000 for path in found["plots"])
    for backend in ("float", "fixed"):
        tracked = run("track", folders[0], "--backend", backend)
        scores = found["sequences"][tracked["sequence"]][backend]
        assert scores["auc"] == pytest.approx(tracked["auc"], abs=1e-4)


def test_short_words_show_in_the_stages_that_they_touch(folders, run):
    usual, short = (
        run("compare", folders[0], config=text)["stages"] for text in (None, "word_bits = 10")
    )
    assert short["features"]["sqnr"] < usual["features"]["sqnr"] - 5
    assert short["planes"]["sqnr"] == pytest.approx(usual["planes"]["sqnr"], abs=1)


def test_saturation_is_counted_where_it_happens(folders, run, monkeypatch):
    correlate = core.correlate
    monkeypatch.setattr(core, "correlate", lambda *given: correlate(*given) << 12)
    stages = run("compare", folders[0], "--frames", "1:2")["stages"]
    assert stages["response"]["saturated"] > 100
    assert stages["features"]["saturated"] == stages["spectra"]["saturated"] == 0


def test_a_sequence_without_truth_needs_only_a_box(run):
    np.save("clip.npy", np.stack(list(CLIPS[0])))
    run("compare", "clip.npy", "--axes", "thwb", status=1)
    assert "give --box" in run.err
    box = ",".join(map(str, CLIPS[0].truth[0]))
    overall = run("compare", "clip.npy", "--axes", "thwb", "--box", box)["overall"]
    assert "float" not in overall and overall["worst_distance"] < 1


def test_a_configuration_selects_fixed_point_and_is_recorded(folders, run):
    usual = run("track", folders[0], "--backend", "fixed", "--out", "usual.txt")
    short = run("track", folders[0], "--out", "short.txt", config="word_bits = 11\ngrid = 32")
    assert (short["backend"], short["config"]) == ("fixed", {"word_bits": 11})
    assert "config" not in usual
    assert not np.array_equal(*(np.loadtxt(f"{n}.txt", delimiter=",") for n in ("usual", "short")))
    run("track", folders[0], "--tracker", "bacf", config="word_bits = 11", status=1)
    assert "no fixed-point form" in run.err


def test_eval_keeps_each_configuration_apart(folders, run):
    options = ("eval", folders[0], "--backend", "float,fixed", "--frames", "1:3")
    counts = [run(*options, config=f"word_bits = {bits}")["tracked"] for bits in (12, 14, 12)]
    assert counts == [2, 1, 0]


def test_a_configuration_reaches_the_verilog(run):
    files = run("export", "--block", "features", "--out", ".", config=TINY + "word_bits = 13")
    assert "output [25:0] o__payload" in Path(files["files"][0]).read_text()


@pytest.mark.slow
def test_the_rtl_equals_the_model_in_every_stage(folders, run):
    found = run("compare", folders[0], "--rtl", "--bands", "paper", config=TINY)
    assert found["rtl"]["equal"] and found["rtl"]["words"] > 50_000


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "stage", "sample"),
    [
        ("resample", "patch", {"plane": 1, "row": 7, "column": 9}),
        ("projection.taper", "features", {"part": 1, "pair": 2, "row": 3, "column": 4}),
        ("admm.add_box_filter", "filter", {"part": 0, "pair": 1, "row": 5, "column": 0}),
        ("likelihood.learn", "histograms", {"histogram": 1, "bin": 60}),
    ],
)
def test_a_mismatch_names_its_frame_stage_and_sample(
    folders, run, monkeypatch, function, stage, sample
):
    *modules, name = function.split(".")
    home = getattr(core, modules[0]) if modules else core
    right, step, steps = getattr(home, name), core.CoreModel.step, []

    def wrong(*given):
        words = right(*given)
        words[tuple(sample.values())] += len(steps) > 5  # three steps start the track
        return words

    monkeypatch.setattr(home, name, wrong)
    monkeypatch.setattr(core.CoreModel, "step", lambda *given: steps.append(1) or step(*given))
    options = ("--rtl", "--bands", "1,2,3", "--frames", "2:6")
    found = run("compare", folders[0], *options, config=TINY, status=1)["rtl"]
    assert (found["frame"], found["stage"], found["sample"]) == (5, stage, sample)
    assert found["model"] == found["rtl"] + 1
    assert f"frame 5, stage {stage}, {next(iter(sample))}" in run.err


def test_paper_fpga_is_compared_but_has_no_rtl(folders, run):
    arguments = folders[0], "--tracker", "paper-fpga", "--frames", "1:3"
    found = run("compare", *arguments)
    assert {"patch", "features", "spectra", "response", "model", "filter"} < set(found["stages"])
    assert all(error["sqnr"] > 25 and not error["saturated"] for error in found["stages"].values())
    tracked = run("track", *arguments, "--backend", "fixed")
    assert found["overall"]["fixed"]["auc"] == pytest.approx(tracked["auc"], abs=1e-4)
    run("compare", *arguments, "--rtl", status=1)
    assert "does not run on the fpga backend" in run.err
    run("compare", folders[0], "--tracker", "paper", status=1)
    assert "does not run on the fixed backend" in run.err
