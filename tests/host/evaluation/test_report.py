import csv
import os
import shutil
import time
from html.parser import HTMLParser
from pathlib import Path

import cv2
import numpy as np
import pytest

from bandtrack import open_sequence

NAMES = ["=1+1", "<img src=x onerror=alert(1)> & café"]
TRACKER = "@<script>$\\x$ 跟踪"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text.append(data)


def rows(name):
    with Path("eval-set", name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_report_is_whole_and_names_stay_text(cli, write_video):
    Path(TRACKER).mkdir()
    for index, name in enumerate(NAMES):
        shutil.move(write_video(Path("set", str(index))), Path("set", name))
        Path(TRACKER, f"{name}.txt").write_text("10,16,12,12\n12,16,12,12\n" + "50,0,5,5\n" * 2)
    Path("set", NAMES[0], "occlusion.tag").write_text("0\n1\n1\n1\n")
    cli("eval", "set", "--tracker", "bacf", "--others", TRACKER, "--protocol", "hot")

    page = Page(Path("eval-set/report.html").read_text("utf-8"))
    assert not page.tags & {"script", "link"}
    assert [link[:18] for link in page.links] == ["data:image/svg+xml"] * 2
    assert {*NAMES, TRACKER, "occlusion", "0.500"} <= set(page.text)
    assert {row["sequence"] for row in rows("sequences.csv")} == {"'=1+1", NAMES[1]}
    assert rows("summary.csv")[1]["tracker"] == f"'{TRACKER}"
    assert float(rows("attributes.csv")[1]["auc"]) == pytest.approx(1 / 3, abs=1e-6)
    assert float(rows("differences.csv")[0]["mean"]) < -0.3
    for suffix, start in ("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml"):
        for kind in "success", "precision":
            assert Path(f"eval-set/{kind}.{suffix}").read_bytes().startswith(start)
    assert b"/Type3" not in Path("eval-set/success.pdf").read_bytes()


def test_no_table_outlives_its_report(cli, write_video, no_plots):
    write_video(Path("set/a"))
    cli("eval", "set", "--tracker", "bacf,paper")
    assert rows("differences.csv")
    cli("eval", "set", "--tracker", "bacf")
    assert not Path("eval-set/differences.csv").exists()


@pytest.mark.parametrize("name", ["attributes.csv", "summary.csv", "report.html", "success.png"])
@pytest.mark.parametrize("earlier", [False, True])
def test_a_users_file_is_kept_and_nothing_is_tracked(cli, write_video, no_plots, name, earlier):
    write_video(Path("set/a"))
    Path("mine").mkdir()
    if earlier:
        cli("eval", "set", "--tracker", "bacf", "--out", "mine")
    Path("mine", name).write_text("labels")
    _, err = cli("eval", "set", "--tracker", "paper", "--out", "mine", status=1)
    assert f"will not write over {name}" in err
    assert Path("mine", name).read_text() == "labels" and not Path("mine/results/paper").exists()


def test_a_report_without_its_list_of_files_is_replaced_but_no_later_file(
    cli, write_video, no_plots
):
    write_video(Path("set/a"))
    for _ in range(2):
        cli("eval", "set", "--tracker", "bacf")
        for name in ".bandtrack.json", "summary.tex":  # 0.1.0 wrote neither.
            Path("eval-set", name).unlink()
    os.utime("eval-set/summary.csv", (time.time() + 9,) * 2)
    assert "over summary.csv in" in cli("eval", "set", "--tracker", "bacf", status=1)[1]


def test_the_latex_table_marks_the_best_and_escapes_names(cli, write_video, no_plots):
    write_video(Path("set/a"), frames=2)
    for name, second in ("[R&D]_50%", "12,16,12,12"), ("x^2 \\input{y}--", "15,20,12,12"):
        Path("theirs", name).mkdir(parents=True)
        Path("theirs", name, "a.txt").write_text(f"10,16,12,12\n{second}\n")
    cli("eval", "set", "--tracker", "none", "--others", "theirs", "--protocol", "hot")
    assert Path("eval-set/summary.tex").read_text().splitlines() == [
        r"\begin{tabular}{lrrr}",
        r"\hline",
        r"Tracker & AUC & DP@20 & CLE \\",
        r"\hline",
        r"{[}R\&D{]}\_50\% & \textbf{1.000} & \textbf{1.000} & \textbf{0.0} \\",
        r"x\textasciicircum{}2 \textbackslash{}input\{y\}-{}-{} & 0.660 & \textbf{1.000} & 2.5 \\",
        r"\hline",
        r"\end{tabular}",
    ]


def test_every_trackers_box_is_drawn_in_its_place(cli, write_video, no_plots):
    write_video(Path("set/a"), frames=6)
    for name, box in ("left", "2,34,10,10\n"), (TRACKER, "50,34,10,10\n"):
        Path("theirs", name).mkdir(parents=True)
        Path("theirs", name, "a.txt").write_text(box * 5 + "nan\n")
    command = "eval", "set", "--tracker", "none", "--others", "theirs", "--draw", "png"
    cli(*command, "--draw", "pdf", "--draw", "mp4")
    assert b"/FontFile2" in (pdf := Path("eval-set/boxes/a.pdf").read_bytes())
    assert b"/Type3" not in pdf
    assert cv2.imread("eval-set/boxes/a.png").shape[1] == 2148
    video = open_sequence("eval-set/boxes/a.mp4")
    assert len(video) == 6
    # The scene is grey, and the boxes blue and orange.
    warmth = [frame[:480, :, 0].astype(int) - frame[:480, :, 2] for frame in video]
    assert np.nonzero(warmth[4] < -40)[1].mean() == pytest.approx(545, abs=10)
    assert np.nonzero(warmth[4] > 40)[1].mean() == pytest.approx(70, abs=10)
    assert abs(warmth[5]).max() < 40
    Path("eval-set/boxes/a.png").write_text("mine")
    assert "will not write over boxes/a.png" in cli(*command, status=1)[1]
