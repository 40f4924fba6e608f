import json

import pytest
from PIL import Image

from bandtrack_host.cli import demo, main


def run(folder, capsys):
    assert main(["demo", "--out", str(folder), "--json"]) == 0
    printed = capsys.readouterr()
    return json.loads(printed.out), printed.err


def test_without_verilator_two_backends_run(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    found, said = run(tmp_path / "new folder", capsys)
    auc = {label: facts["auc"] for label, facts in found["runs"].items()}
    assert list(auc) == ["float", "fixed", demo.PAPER_BANDS]
    assert min(auc["float"], auc["fixed"]) > auc[demo.PAPER_BANDS] + 0.2
    assert "apt install verilator" in said
    with Image.open(found["animation"]) as animation, Image.open(found["plot"]) as plot:
        assert (animation.n_frames, plot.format) == (demo.FRAMES, "PNG")


def test_an_unwritable_folder_is_found_first(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main(["demo", "--out", str(tmp_path / "file")]) == 1
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "is not a folder" in printed.err


@pytest.mark.slow
def test_the_rtl_gives_the_fixed_models_boxes(tmp_path, capsys):
    found, _ = run(tmp_path, capsys)
    assert found["identical"] is True
    assert found["runs"]["fpga"]["cycles_per_frame"] > 0
