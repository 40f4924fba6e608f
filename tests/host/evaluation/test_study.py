import shutil
from pathlib import Path

import pytest

from bandtrack.bands.selection import STRATEGIES

pytestmark = pytest.mark.usefixtures("no_plots")


def summary(answer, table):
    return {row["tracker"]: row for row in answer[f"table{table}"]["summary"]}


def test_one_command_fills_all_five_tables(cli, write_video):
    write_video(Path("hot/ball/HSI"), tile=4)
    write_video(Path("hot/ball/HSI-FalseColor"))
    write_video(Path("hot/grey"))
    for name in "mht", "CCOT", "New":
        Path("others", name).mkdir(parents=True)
        shutil.copy("hot/ball/HSI/groundtruth_rect.txt", f"others/{name}/ball.txt")
    answer, err = cli("study", "hot", "--others", "others")

    assert answer["tracked"] == 15  # the whole method stands in every table, and runs once
    assert list(summary(answer, 1))[:-1] == list(STRATEGIES)[:-1]
    for table, count in (1, 7), (2, 7), (3, 2):
        assert [row["auc"] > 0.7 for row in summary(answer, table).values()] == [True] * count
    assert summary(answer, 2)["SSHMG"]["published_auc"] == 0.603
    ran = [name for name, row in summary(answer, 4).items() if row["auc"]]
    assert ran == ["paper", "BACF", "C-COT"]
    assert [summary(answer, 5)[name]["auc"] for name in ("MHT", "CNHT", "New")] == [1, None, 1]
    assert "do not compare" in err
    assert "KCF, DSST, CF-Net, DeepHKCF, CNHT" in err
    assert "left out, with no bands to choose from: grey" in err


def test_other_data_gets_no_published_figures(cli, write_video):
    write_video(Path("own/clip/HSI"), tile=4)
    answer, err = cli("study", "own", "--table", "3,4", "--bands-from-truth")
    assert list(summary(answer, 3)) == ["paper [bands from truth]", "no selection"]
    assert "published_auc" not in summary(answer, 3)["no selection"]
    assert "no false-colour frames for clip" in err
    assert "table1" not in answer


def test_an_unknown_table_is_refused(cli):
    assert "1 to 5" in cli("study", ".", "--table", 6, status=1)[1]


def test_mhts_published_boxes_give_the_papers_figure(cli, data):
    scores = data / "hot-scores"
    answer, err = cli("study", scores / "truth", "--others", scores / "results", "--table", 5)
    mht = summary(answer, 5)["MHT"]
    assert round(mht["auc"], 3) == mht["published_auc"]
    assert "do not compare" not in err
