import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from bandtrack.sequences.boxfile import read_boxes
from bandtrack_host.evaluation.comparison import paired_difference

pytestmark = pytest.mark.usefixtures("no_plots")

OWN = """
import os
print("loading")

class Still:
    def init(self, frame, box):
        assert frame.ndim == 3
        self.box, self.seen = box, 1
    def update(self, frame):
        print("thinking")
        self.seen += 1
        return self.box

class Declared(Still):
    settings = {"weights": 1}

class Fragile(Declared):
    def update(self, frame):
        if self.seen == 4:
            self.fail()
        return super().update(frame)
    def fail(self):
        raise ZeroDivisionError("too long")

class Crashing(Fragile):
    def fail(self):
        os._exit(3)

class Stopped(Fragile):
    def fail(self):
        if os.path.exists("stop"):
            raise KeyboardInterrupt

class Lost(Still):
    def update(self, frame):
        return False, self.box

class Confused(Still):
    def update(self, frame):
        return "here"
"""


@pytest.fixture(autouse=True)
def dataset(tmp_path, write_video):
    for name, frames in ("a", 3), ("b", 6), ("c", 4):
        write_video(tmp_path / "set" / name, frames=frames)
    (tmp_path / "mine.py").write_text(OWN)
    yield
    sys.modules.pop("mine", None)


def texts(folder):
    return {path.name: path.read_text() for path in Path(folder).glob("*.txt")}


def test_scores_agree_with_the_score_command(cli):
    answer, err = cli("eval", "set", "--tracker", "bacf,mine:Still", "--tracker", "mine.py:Lost")
    bacf, still, lost = answer["summary"]
    assert bacf["auc"] > 0.85 > still["auc"] > lost["auc"]
    assert lost["dp20"] == pytest.approx((1 / 3 + 1 / 6 + 1 / 4) / 3)
    assert (answer["protocol"], answer["tracked"]) == ("otb", 9)
    assert "[9/9]" in err
    assert cli("score", "eval-set/results/bacf", "set")[0]["auc"] == pytest.approx(bacf["auc"])


def test_resumes_only_with_the_same_settings_and_data(cli, write_video):
    def counts(*more):
        answer, _ = cli("eval", "set", "--tracker", "bacf", *more)
        return answer["tracked"], answer["reused"]

    assert [counts(), counts(), counts("--protocol", "hot")] == [(3, 0), (0, 3), (0, 3)]
    for other in ("--set", "gain=2"), ("--frames", "1:2"), ("--bands-from-truth",):
        assert [counts(*other), counts()] == [(3, 0), (0, 3)]
    write_video(Path("set/a"), frames=3, step=1)
    assert counts() == (1, 2)
    Path("eval-set/results/bacf/b.txt").write_text("1,1,1,1\n" * 6)
    assert counts() == (1, 2)
    record = Path("eval-set/results/bacf/c.txt.json")
    stored = json.loads(record.read_text())
    stored["settings"]["code"] = "older"
    record.write_text(json.dumps(stored))
    assert [counts(), counts("--fresh")] == [(1, 2), (3, 0)]


def test_a_users_tracker_resumes_only_if_it_declares_its_settings(cli, monkeypatch):
    command = "eval", "set", "--tracker", "mine:Still,mine:Declared"
    cli(*command)
    assert cli(*command)[0]["reused"] == 3
    monkeypatch.setitem(sys.modules["mine"].Declared.settings, "weights", 2)
    assert cli(*command)[0]["reused"] == 0


def test_an_interruption_keeps_what_is_done(cli):
    Path("stop").touch()
    cli("eval", "set", "--tracker", "mine:Stopped", status=130)
    (folder,) = Path("eval-set/results").iterdir()
    assert sorted(path.name for path in folder.iterdir()) == [
        "a.txt",
        "a.txt.json",
        "b.txt.partial",
    ]
    Path("stop").unlink()
    answer, _ = cli("eval", "set", "--tracker", "mine:Stopped")
    assert (answer["tracked"], answer["reused"]) == (2, 1)
    assert not (folder / "b.txt.partial").exists()


def test_failures_are_reported_and_means_stay_comparable(cli):
    Path("set/c/0003.png").write_bytes(b"")
    answer, err = cli("eval", "set", "--tracker", "mine:Still,mine:Fragile", status=1)
    still, fragile = answer["summary"]
    assert (still["sequences"], still["auc"]) == (1, fragile["auc"])
    assert len(answer["failures"]) == 3
    assert "ZeroDivisionError('too long') at mine.py" in err
    assert "0003.png" in Path(answer["report"]).read_text("utf-8")
    assert "1 of 3 sequences" in err


def test_an_old_result_is_not_scored_when_its_rerun_fails(cli):
    cli("eval", "set", "--tracker", "bacf")
    Path("set/c/0003.png").write_bytes(b"")
    answer, _ = cli("eval", "set", "--tracker", "bacf", status=1)
    assert [row["auc"] is None for row in answer["sequences"]] == [False, False, True]


def test_processes_give_the_same_boxes_and_survive_a_crash(cli):
    cli("eval", "set", "--tracker", "bacf", "--out", "one")
    answer, _ = cli("eval", "set", "--tracker", "bacf,mine:Crashing", "--jobs", 2, status=1)
    assert texts("eval-set/results/bacf") == texts("one/results/bacf")
    (failure,) = answer["failures"]
    assert failure.startswith("mine:Crashing on b: its process died")


def test_a_dask_cluster_gives_the_same_boxes(cli):
    distributed = pytest.importorskip("distributed")
    cli("eval", "set", "--tracker", "bacf", "--out", "one")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=1, **local) as cluster:
        address = cluster.scheduler_address
        answer, _ = cli(
            "eval", "set", "--tracker", "bacf,mine:Fragile", "--cluster", address, status=1
        )
    assert texts("eval-set/results/bacf") == texts("one/results/bacf")
    assert [failure[:18] for failure in answer["failures"]] == ["mine:Fragile on b:"]


def test_others_results_for_whole_videos_are_cut_like_the_truth(cli):
    Path("theirs/Oracle").mkdir(parents=True)
    for name, file in ("a", "a.txt"), ("b", "B_Oracle.csv"), ("c", "oracle-c.txt"):
        shutil.copy(f"set/{name}/groundtruth_rect.txt", f"theirs/Oracle/{file}")
    command = "eval", "set", "--tracker", "none", "--others", "theirs", "--protocol", "hot"
    (row,) = cli(*command, "--frames", "2:4")[0]["summary"]
    assert (row["tracker"], row["sequences"], row["auc"]) == ("Oracle", 3, 1)
    Path("theirs/Oracle/a.txt").write_text("1,2,3,4\n" * 9)
    assert "has 9 rows, but the truth has 3" in cli(*command, status=1)[1]


def test_bands_from_truth_is_labelled_everywhere(cli):
    answer, err = cli("eval", "set", "--tracker", "paper", "--bands-from-truth")
    label, folder = "paper [bands from truth]", Path("eval-set/results/paper_bands-from-truth")
    assert answer["summary"][0]["tracker"] == label
    assert label in err
    for name in "report.html", "summary.csv", "sequences.csv":
        assert label in Path("eval-set", name).read_text("utf-8")
    assert json.loads((folder / "a.txt.json").read_text())["settings"]["bands_from_truth"] is True
    shutil.copytree(folder, "innocent")
    answer, _ = cli("eval", "set", "--tracker", "none", "--others", "innocent")
    assert answer["summary"][0]["tracker"] == "innocent [bands from truth]"


def test_only_bands_from_truth_sees_later_boxes(cli):
    stack = np.zeros((5, 40, 60, 4), "u1")
    for t, frame in enumerate(stack):
        frame[5:15, 5:15, :3] = frame[25:35, 40:50, 3] = 200 - t
    np.save("stack.npy", stack)
    Path("stack_gt.txt").write_text("4,4,12,12\n" + "39,24,12,12\n" * 4)
    for more in (), ("--bands-from-truth",):
        cli("eval", "stack.npy", "--axes", "thwb", "--tracker", "paper", *more)
    records = sorted(Path("eval-stack/results").glob("*/stack.txt.json"))
    assert [json.loads(path.read_text())["run"]["bands"] for path in records] == [
        [0, 1, 2],
        [0, 1, 3],
    ]


def test_a_first_box_alone_is_tracked_and_not_scored(cli):
    Path("set/a/groundtruth_rect.txt").unlink()
    Path("set/a/init_rect.txt").write_text("10 16 12 12")
    answer, _ = cli("eval", "set", "--only", "A", "--tracker", "bacf")
    assert answer["summary"][0]["auc"] is None
    assert len(read_boxes("eval-set/results/bacf/a.txt")) == 3


def test_a_file_that_we_did_not_make_is_kept(cli):
    Path("eval-set/results/bacf").mkdir(parents=True)
    Path("eval-set/results/bacf/c.txt").write_text("mine")
    assert "will not write over" in cli("eval", "set", "--tracker", "bacf", status=1)[1]
    assert texts("eval-set/results/bacf") == {"c.txt": "mine"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--tracker kcf", "module:factory"),
        ("--tracker bacf --backend fixed", "does not run on the fixed backend"),
        ("--tracker bacf --backend float,gpu", "unknown backend 'gpu'"),
        ("--tracker bacf --set rate=1", "no option 'rate'"),
        ("--tracker absent:Tracker", "cannot import"),
        ("--tracker mine:Absent", "no class or function Absent"),
        ("--tracker none", "nothing to evaluate"),
        ("--tracker bacf --others set", "no file there is named after a sequence"),
        ("--tracker bacf --out mine.py", "mine.py"),
        ("--tracker bacf --frames 3", "A:B"),
    ],
)
def test_bad_options_get_one_line_before_any_work(cli, arguments, message):
    answer, err = cli("eval", "set", *arguments.split(), status=1)
    assert answer is None
    (line,) = err.removeprefix("loading\n").splitlines()
    assert message in line


def test_jobs_do_not_share_a_board(cli, name_machine):
    name_machine("xlnx,zynq-7000", pynq_board="Pynq-Z2")
    assert "one core" in cli("eval", "set", "--jobs", 2, status=1)[1]


def test_an_answer_that_is_no_box_is_named(cli):
    assert "returned 'here'" in cli("eval", "set", "--tracker", "mine:Confused", status=1)[1]


def test_intervals_are_students():
    first, second = np.random.default_rng(0).random((2, 7))
    expected = stats.ttest_rel(first, second).confidence_interval()
    assert paired_difference(first, second)[1:] == pytest.approx(expected)
    assert paired_difference([0.5], [0.25]) == (0.25, None, None)


def test_published_hot_scores(cli, data):
    answer, _ = cli("eval", data / "hot-scores/truth", "--others", data / "hot-scores/results")
    found = [(row["auc"], row["dp20"]) for row in answer["summary"]]
    assert np.round(found, 4).tolist() == [[0.5860, 0.8818], [0.6657, 0.9327]]


@pytest.mark.parametrize("more", [(), ("--frames", "2:4")])
def test_score_takes_what_eval_writes_for_any_layout(cli, write_video, more):
    write_video(Path("all/HSI-VIS/car"), tile=4)
    write_video(Path("all/HSI-NIR/car"), tile=5, step=3)
    for folder in "train/ball", "test/ball":
        write_video(Path("all", folder), step=len(folder))
    write_video(Path("all/Jogging/img"), "../groundtruth_rect.1.txt")
    write_video(Path("all/Jogging/img"), "../groundtruth_rect.2.txt", step=3)
    write_video(Path("all/Football1/img"), "../groundtruth_rect.txt", frames=74)
    write_video(Path("all/Football1/img"), None, frames=81)
    answer, _ = cli("eval", "all", "--tracker", "mine:Still", *more)
    expected = {row["sequence"]: row["auc"] for row in answer["sequences"]}
    (folder,) = Path("eval-all/results").iterdir()
    for results in folder, "eval-all":
        scored = cli("score", results, "all")[0]["sequences"]
        assert {name: one["auc"] for name, one in scored.items()} == expected
    assert len(expected) == 7
    one = cli("score", folder / "nir-car.txt", "all/HSI-NIR/car")[0]
    assert one["auc"] == expected["nir-car"]
    assert "not for vis-car" in cli("score", folder / "nir-car.txt", "all/HSI-VIS/car", status=1)[1]
