"""UAV123, LaSOT, GOT-10k and the OTB toolkit's results, on generated folders."""

import json
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from bandtrack.datasets.discovery import find_entries

pytestmark = pytest.mark.usefixtures("no_plots")


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def test_every_part_of_uav123_has_the_frames_that_got10k_gives_it(tmp_path):
    sets = json.loads(files("got10k").joinpath("datasets/uav123.json").read_text())
    for name, parts in sets.items():
        for part, meta in parts.items():
            count = meta["end_frame"] - meta["start_frame"] + 1
            whole = part == meta["folder_name"]
            write(tmp_path / f"anno/{name}/{part}.txt", "1,2,3,4\n" * (1 if whole else count))
            write(tmp_path / f"data_seq/UAV123/{meta['folder_name']}/000001.jpg", "")
    for name, root in ("UAV123", tmp_path), ("UAV20L", tmp_path / "anno/UAV20L"):
        found = {one.name: (one.path.name, one.covered) for one in find_entries(root)[0]}
        assert found == {
            part: (folder, None if part == folder else (meta["start_frame"], meta["end_frame"]))
            for part, meta in sets[name].items()
            for folder in [meta["folder_name"]]
        }


def test_uav123_from_tracking_to_score(cli, write_video):
    video = write_video(Path("set/data_seq/UAV123_10fps/car1"), "all.txt", frames=7)
    rows = (video / "all.txt").read_text().splitlines(keepends=True)
    (video / "all.txt").unlink()
    write("set/anno/UAV123_10fps/car1_1.txt", "".join(rows[:3]))
    write("set/anno/UAV123_10fps/car1_2.txt", "".join(rows[2:6]) + "NaN,NaN,NaN,NaN\n")
    write("set/anno/UAV123_10fps/att/car1_2.txt", "0,1,0,0,0,0,0,0,0,0,0,1")
    answer, _ = cli("eval", "set", "--tracker", "bacf")
    assert {row["sequence"]: row["frames"] for row in answer["sequences"]} == {
        "car1_1": 3,
        "car1_2": 5,
    }
    assert [row["attribute"] for row in answer["attributes"]] == [
        "aspect ratio change",
        "similar object",
    ]
    assert cli("score", "eval-set", "set")[0]["auc"] == answer["summary"][0]["auc"] > 0.8


def test_lasot_and_got10k(cli, write_video):
    cat = write_video(Path("set/LaSOT/cat/cat-1/img"), "../groundtruth.txt").parent
    write(cat / "full_occlusion.txt", "0,0,1,0")
    write(cat / "out_of_view.txt", "0,0,0,0")
    write(cat / "nlp.txt", "a cat")
    val = write_video(Path("set/GOT/val/GOT-10k_Val_000001"), "groundtruth.txt")
    for name, flags in ("absence", "0001"), ("cover", "8870"), ("cut_by_image", "0110"):
        write(val / f"{name}.label", "\n".join(flags))
    test = write_video(Path("set/GOT/test/GOT-10k_Test_000001"), None)
    write(test / "groundtruth.txt", "10.0000,16.0000,12.0000,12.0000\n")
    for folder in val, test:
        write(folder.parent / "list.txt", folder.name)
    answer, _ = cli("eval", "set", "--tracker", "bacf")
    assert answer["tracked"] == 3 and answer["summary"][0]["auc"] > 0.8
    assert [row["attribute"] for row in answer["attributes"]] == ["cut by image"]
    report, _ = cli("score", "eval-set", "set")
    assert (set(report["sequences"]), report["absent"]) == ({cat.name, val.name}, 2)


def save_runs(path, *runs):
    Path(path).parent.mkdir(exist_ok=True)
    cell = np.empty((1, len(runs)), object)
    cell[0] = [{"type": "rect", "startFrame": 1, "annoBegin": 1, **run} for run in runs]
    savemat(path, {"results": cell})


def test_the_otb_toolkits_results(cli, write_video):
    for name in "Car1", "Car1_s":
        truth = np.loadtxt(
            write_video(Path("set", name), step=0) / "groundtruth_rect.txt", delimiter=","
        )
        gap = np.where([[0], [0], [1], [0]], np.nan, truth)
        later = {"res": truth[2:] + 50, "startFrame": 3}
        save_runs(f"OPE/{name.lower()}_ECO_HC.mat", {"res": gap}, later)
        save_runs(f"OPE/{name}_KCF.mat", {"res": truth + np.array([[0], [0], [40], [40]])})
    answer, _ = cli("eval", "set", "--tracker", "none", "--others", "OPE")
    assert {row["tracker"]: row["dp20"] for row in answer["summary"]} == {"ECO_HC": 1, "KCF": 0.5}
    only, _ = cli("eval", "set", "--tracker", "none", "--others", "OPE", "--only", "Car1")
    assert len(only["summary"]) == 2
    report, _ = cli("score", "OPE/Car1_KCF.mat", "set")
    assert (report["dp20"], report["protocol"]) == (0.5, "otb")
    assert "give it to eval --others" in cli("score", "OPE", "set", status=1)[1]


@pytest.mark.parametrize(
    ("run", "message"),
    [
        ({"res": np.ones((4, 6)), "type": "ivtAff"}, "holds ivtAff results"),
        ({"res": np.ones((4, 4)), "shiftType": "left"}, "give OPE's results"),
        ({"boxes": np.ones((4, 4))}, "has no results.res"),
    ],
)
def test_other_mat_files_are_refused(cli, write_video, run, message):
    write_video(Path("set/a"))
    save_runs("OPE/a_IVT.mat", run)
    assert message in cli("score", "OPE", "set", status=1)[1]
