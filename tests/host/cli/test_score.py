import json

import cv2
import numpy as np
import pytest

from bandtrack.results.records import save_partial, save_result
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
