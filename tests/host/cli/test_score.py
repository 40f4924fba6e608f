import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from bandtrack.results.records import save_partial, save_result
from bandtrack.sequences.truth import truth_digest
from bandtrack_host.cli import main

HIT, MISS = "0,0,10,10\n", "90,90,10,10\n"


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(contents):
        for name, text in contents.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return write


def score(capsys, *arguments):
    status = main(["score", *map(str, arguments), "--json"])
    out, err = capsys.readouterr()
    return json.loads(out) if status == 0 else None, err


@pytest.mark.parametrize(
    ("tracker", "published"), [("MHT", (0.5860, 0.8818)), ("SEE-Net", (0.6657, 0.9327))]
)
def test_published_hot_scores(data, capsys, tracker, published):
    report, _ = score(capsys, data / "hot-scores/results" / tracker, data / "hot-scores/truth")
    assert (round(report["auc"], 4), round(report["dp20"], 4)) == published
    assert (report["protocol"], len(report["sequences"])) == ("hot", 35)


@pytest.mark.parametrize(
    "truth", ["{}_gt.txt", "{}.txt", "{}/groundtruth_rect.txt", "{}/HSI/groundtruth_rect.txt"]
)
def test_folders_pair_by_name_and_say_what_is_left_out(files, capsys, truth):
    files({"r/Car.txt": HIT * 2, "r/[red]car2.txt": HIT + MISS, "r/times.txt": "0.1\n"})
    files({f"t/{truth.format(name)}": HIT * 2 for name in ("car", "[red]car2", "bus")})
    report, err = score(capsys, "r", "t")
    assert (report["auc"], list(report["sequences"])) == (0.75, ["[red]car2", "Car"])
    assert "no result and are left out: bus" in err and "left out: times.txt" in err
    assert "[red]car2" in err and "HOT" in err
    assert score(capsys, "r/Car.txt", "t", "--protocol", "OTB")[0]["auc"] == pytest.approx(20 / 21)


def test_results_beside_their_truth(files, capsys):
    files({"ball.txt": MISS, "ball_gt.txt": HIT, "bus.txt": HIT})
    report, _ = score(capsys, ".", ".")
    assert (report["auc"], list(report["sequences"])) == (0, ["ball"])


@pytest.mark.parametrize("truth", ["t/{}_gt.txt", "t/{}.txt"])
def test_truth_files_among_pictures(files, capsys, truth):
    files({"r/a.txt": HIT, "r/b.txt": MISS, truth.format("a"): HIT, truth.format("b"): HIT})
    files({"t/plot1.png": "", "t/plot2.png": ""})
    assert score(capsys, "r", "t")[0]["auc"] == 0.5
    assert score(capsys, "r/a.txt", "t")[0]["auc"] == 1


def test_otbs_second_target(files, capsys):
    files({"t/Jog/groundtruth_rect.1.txt": MISS, "t/Jog/groundtruth_rect.2.txt": HIT})
    files({"r/Jog-1.txt": MISS, "r/Jog.2.txt": HIT})
    report, err = score(capsys, "r", "t")
    assert report["auc"] == 1 and "left out" not in err


def test_counts_that_differ_stop_unless_the_frames_are_known(files, capsys):
    files({"a.txt": HIT * 2, "s/groundtruth.txt": MISS + HIT * 2 + "nan\n"})
    report, err = score(capsys, "a.txt", "s/groundtruth.txt")
    assert report is None and "has 2 rows" in err and "has 4: give --frames" in err
    assert score(capsys, "a.txt", "s/groundtruth.txt", "--frames", "2:3")[0]["auc"] == 1
    assert score(capsys, "a.txt", "s/groundtruth.txt", "--frames", "3:4")[0]["absent"] == 1
    for number in (1, 2):
        cv2.imwrite(f"s/{number}.png", np.zeros((8, 8), np.uint8))
    assert score(capsys, "a.txt", "s")[0]["auc"] == 0.5


def test_old_results_are_never_scored_silently(files, tmp_path, capsys):
    files({"t/a_gt.txt": HIT, "t/b_gt.txt": HIT})
    boxes = np.array([[0, 0, 10, 10]])
    save_result(tmp_path / "r/a.txt", boxes, {"bands": "all"}, {"protocol": "otb"})
    save_result(tmp_path / "r/b.txt", boxes, {"bands": "paper"}, {"protocol": "otb"})
    report, err = score(capsys, "r", "t")
    assert report is None and "different settings (bands)" in err

    save_partial(tmp_path / "r/a.txt", boxes, 9)
    report, err = score(capsys, "r/a.txt", "t")
    assert report["protocol"] == "otb" and "bands=all" in err and "older result" in err

    files({"r/b.txt": MISS})
    assert "b.txt has changed since" in score(capsys, "r", "t")[1]


def moving(count, y=0):
    return np.array([[20 * frame, y, 10, 10] for frame in range(count)], float)


def sequence_of(folder, boxes, numbers=None):
    Path(folder).mkdir(parents=True)
    for number in numbers or range(1, len(boxes) + 1):
        cv2.imwrite(f"{folder}/{number:04}.png", np.zeros((8, 8), np.uint8))
    np.savetxt(f"{folder}/groundtruth.txt", boxes)


@pytest.mark.parametrize("truth", ["set", "set/walk", "set/walk/groundtruth.txt", "walk.txt"])
@pytest.mark.parametrize("result", ["r", "r/walk.txt"])
def test_the_record_says_which_frames_were_tracked(files, capsys, truth, result):
    sequence_of("set/walk", moving(8))
    np.savetxt("walk.txt", moving(8))
    save_result(Path("r/walk.txt"), moving(8)[4:], {}, {"sequence": "walk", "first_frame": 5})
    assert score(capsys, result, truth)[0]["auc"] == 1
    assert score(capsys, result, truth, "--frames", "6:7")[0]["auc"] == 1
    assert "is for frames 5 to 8, not 1 to 4" in score(capsys, result, truth, "--frames", "1:4")[1]


def test_later_frames_are_not_scored_against_the_only_ones_present(files, capsys):
    sequence_of("walk", moving(8), range(1, 5))
    save_result(Path("a.txt"), moving(8)[4:], {}, {"sequence": "walk", "first_frame": 5})
    assert score(capsys, "a.txt", "walk")[0] is None


@pytest.mark.parametrize("truth", ["set/run", "set/run/groundtruth.txt", "run_gt.txt", "set"])
def test_a_result_is_not_scored_against_another_sequence(files, capsys, truth):
    sequence_of("set/run", moving(4))
    np.savetxt("run_gt.txt", moving(4))
    save_result(Path("run.txt"), moving(4), {}, {"sequence": "walk", "first_frame": 1})
    assert "is a result for walk, not for run" in score(capsys, "run.txt", truth)[1]


def test_a_truth_is_known_by_its_rows_under_any_name(files, capsys):
    sequence_of("renamed", moving(4))
    sequence_of("other/walk", moving(4, y=50))
    run = {"sequence": "walk", "first_frame": 1}
    run["truth"] = truth_digest(Path("renamed/groundtruth.txt"))
    save_result(Path("a.txt"), moving(4), {}, run)
    assert score(capsys, "a.txt", "renamed")[0]["auc"] == 1
    assert "follows another target" in score(capsys, "a.txt", "other/walk")[1]


@pytest.mark.parametrize("name", ["ball_MHT.txt", "mht-Ball.csv", "vis-ball.txt"])
def test_names_with_the_trackers_or_without_the_cameras(files, capsys, name):
    files({f"MHT/{name}": HIT, "t/HSI-VIS/ball/groundtruth_rect.txt": HIT})
    assert score(capsys, "MHT", "t", "--protocol", "hot")[0]["auc"] == 1


def test_an_id_column_pairs_rows_in_any_order(files, capsys):
    tracks = {"vis-a": moving(12), "nir-b2": moving(3, y=50)}
    rows = [
        f"{name}_{frame},{x},{y},{w},{h}\n"
        for name, boxes in tracks.items()
        for frame, (x, y, w, h) in enumerate(boxes, 1)
    ]
    head = "ID,x,y,width,height\n"
    files({"truth.csv": head + "".join(rows), "sent.csv": head + "".join(sorted(rows))})
    sequence_of("hot/HSI-VIS/a", tracks["vis-a"])
    sequence_of("hot/HSI-NIR/b2", tracks["nir-b2"])
    for truth in "truth.csv", "hot":
        report, _ = score(capsys, "sent.csv", truth, "--protocol", "hot")
        assert (report["auc"], set(report["sequences"])) == (1, set(tracks))


def test_a_frame_column_places_the_rows(files, capsys):
    files({"all.txt": MISS * 2 + HIT * 2, "late.csv": f"frame,x,y,w,h\n3,{HIT}4,{HIT}"})
    files({"early.csv": f"frame,x,y,w,h\n1,{HIT}2,{HIT}"})
    assert score(capsys, "late.csv", "all.txt")[0]["auc"] == 1
    assert score(capsys, "all.txt", "late.csv")[0]["auc"] == 1
    assert score(capsys, "late.csv", "early.csv")[0] is None
    assert score(capsys, "early.csv", "late.csv")[0] is None
