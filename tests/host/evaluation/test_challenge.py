"""The HOT challenge as a participant meets it, on generated folders in its layouts."""

import csv
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("no_plots")

TILES = {"VIS": 4, "NIR": 5, "RedNIR": 4}
FRAMES = {"VIS": 3, "NIR": 5, "RedNIR": 2}
IDS = [f"{c.lower()}-bee_2_{i + 1}" for c in sorted(FRAMES) for i in range(FRAMES[c])]
HEAD = "ID,x,y,width,height\n"
TRACKER = "--tracker", "bacf"


@pytest.fixture
def challenge(cli, write_video):
    def write(mosaics="HSI-{}/bee_2", colour="HSI-{}-FalseColor/bee_2", first_only=True):
        for camera, tile in TILES.items():
            if mosaics:
                write_video(Path("set", mosaics.format(camera)), None, FRAMES[camera], tile)
            twin = write_video(Path("set", colour.format(camera)), frames=FRAMES[camera])
            (twin / "init_rect.txt").write_text("10\t16\t12\t12\t\n")
            if first_only:
                (twin / "groundtruth_rect.txt").unlink()

    return write


def rows(path="sent.csv"):
    with Path(path).open(newline="") as file:
        return {row.pop("ID"): list(map(float, row.values())) for row in csv.DictReader(file)}


@pytest.mark.parametrize(
    ("mosaics", "colour"),
    [
        ("validation/HSI-{}/bee_2", "validation/HSI-{}-Falsecolor/bee_2"),
        ("HSI-{}/bee_2/bee_2", "HSI-{}-FalseColor/bee_2"),
        ("HSI-{}/bee_2", "HSI-{}-FalseColor/bee_2/bee_2"),
        ("a/b/HSI-{0}/HSI-{0}/bee_2", "a/b/HSI-{0}-FalseColor/HSI-{0}-FalseColor/bee_2"),
        ("HSI-{0}-001/HSI-{0}/bee_2/img", "HSI-{}-FalseColor_25/bee_2/img"),
        ("Test/{}/bee_2", "Test/{}-FalseColor/bee_2"),
        (None, "HSI-{}-FalseColor/bee_2"),
    ],
)
def test_a_submission_from_each_layout(cli, challenge, mosaics, colour):
    challenge(mosaics, colour)
    answer, _ = cli("eval", "set", *TRACKER, "--submission", "sent.csv")
    assert Path(answer["submission"]).read_text().startswith(f"{HEAD}nir-bee_2_1,10,16,12,12\n")
    assert list(rows()) == IDS
    assert rows()["nir-bee_2_5"] == pytest.approx([18, 16, 12, 12], abs=1.5)


def test_a_lone_folder_of_mosaics_called_nir(cli, write_video):
    write_video(Path("set/NIR/bee"), tile=5)
    write_video(Path("grey/NIR/bee"))
    assert cli("eval", "set", *TRACKER)[0]["sequences"][0]["sequence"] == "nir-bee"
    assert cli("eval", "grey", *TRACKER)[0]["sequences"][0]["sequence"] == "bee"


def test_the_sample_decides_the_rows(cli, challenge):
    challenge()
    wanted = [f"vis-bee_2_{n}" for n in (100, 99, 101)] + IDS[:5]
    Path("sample.csv").write_text(HEAD + "".join(f"{n},0,0,0,0\r\n" for n in wanted), "utf-8-sig")
    answer, err = cli("eval", "set", *TRACKER, "--submission", "sent.csv", "--sample", "sample.csv")
    assert list(rows()) == wanted and rows()["vis-bee_2_99"] == [10, 16, 12, 12]
    assert answer["tracked"] == 2 and "does not ask for them: rednir-bee_2" in err


@pytest.mark.parametrize(
    ("sample", "options", "message"),
    [
        (IDS[1:], (), "has 4 rows for nir-bee_2, which has 5 frames"),
        ([*IDS, "vis-cat_1"], (), "asks for vis-cat"),
        ([*IDS, IDS[0]], (), "occurs twice"),
        (["bee"], (), "is not like"),
        ([], (), "is no sample submission"),
        (IDS, ("--only", "vis-bee_2"), "asks for nir-bee_2"),
        (IDS, ("--frames", "1:2"), "leave out --frames"),
        (IDS, ("--tracker", "paper"), "one tracker's"),
        (IDS, ("--bands-from-truth",), "only the first box"),
        (IDS, ("--submission", "sample.csv"), "it is an input"),
    ],
)
def test_refusals_come_before_any_tracking(cli, challenge, sample, options, message):
    challenge()
    Path("sample.csv").write_text(HEAD + "".join(f"{name},,,,\n" for name in sample))
    usual = *TRACKER, "--submission", "sent.csv", "--sample", "sample.csv"
    assert message in cli("eval", "set", *usual, *options, status=1)[1]
    assert not Path("sent.csv").exists() and not Path("eval-set/results").exists()


def test_no_submission_lacks_a_sequence(cli, challenge):
    challenge()
    command = "eval", "set", *TRACKER, "--submission", "sent.csv"
    Path("set/HSI-VIS/bee_2/0003.png").write_bytes(b"damaged")
    assert "no result for vis-bee_2" in cli(*command, status=1)[1]
    shutil.rmtree("set/HSI-VIS-FalseColor")
    assert "would lack vis-bee_2" in cli(*command, status=1)[1]
    assert not Path("sent.csv").exists()


def test_two_sets_are_not_one_submission(cli, challenge):
    for split in "train", "test":
        challenge(f"{split}/HSI-{{}}/bee_2", f"{split}/HSI-{{}}-FalseColor/bee_2")
    assert "one set's" in cli("eval", "set", "--submission", "sent.csv", status=1)[1]


def test_others_results_become_a_submission_without_gaps(cli, write_video):
    write_video(Path("set/HSI-VIS/a"), frames=3, tile=4)
    Path("theirs").mkdir()
    Path("theirs/a.txt").write_text("1,2,3,4\n5.25,6,7,8\nnan,nan,nan,nan\n")
    cli("eval", "set", "--tracker", "none", "--others", "theirs", "--submission", "sent.csv")
    assert list(rows().values()) == [[1, 2, 3, 4], [5.25, 6, 7, 8], [5.25, 6, 7, 8]]


def test_eval_and_score_agree_on_all_that_eval_writes(cli, challenge):
    challenge(first_only=False)
    truth = Path("set/HSI-NIR-FalseColor/bee_2/groundtruth_rect.txt")
    truth.write_text("10 16 12 12\n12 16 12 12\n0 16 26 12\n16 16 0 0\n0 0 0 0\n")
    answer, err = cli("eval", "set", *TRACKER, "--submission", "sent.csv")
    (summary,), cameras = answer["summary"], {row["camera"]: row for row in answer["cameras"]}
    # Three rows cannot overlap, but the centre of the fourth is still near.
    assert answer["protocol"] == "hot23" and "pooled AUC" in " ".join(err.split())
    assert 0.3 < cameras["nir"]["auc"] <= 0.4 and cameras["nir"]["dp20"] == 0.8
    assert summary["pooled_dp20"] == pytest.approx(0.9)
    assert summary["dp20"] == pytest.approx(2.8 / 3)
    for results in "eval-set", "eval-set/results/bacf", "sent.csv":
        report, _ = cli("score", results, "set")
        for key in "auc", "dp20", "centre_error", "pooled_auc", "pooled_dp20":
            assert report[key] == pytest.approx(summary[key])
            assert report["cameras"]["nir"][key] == pytest.approx(cameras["nir"][key])
    one, _ = cli("score", "eval-set/results/bacf/nir-bee_2.txt", "set/HSI-NIR/bee_2")
    assert one["auc"] == pytest.approx(cameras["nir"]["auc"])
    again, _ = cli("eval", "set", "--tracker", "none", "--others", "sent.csv", "--out", "again")
    assert again["summary"][0]["auc"] == pytest.approx(summary["auc"])
    assert cli("score", "sent.csv", "set", "--protocol", "hot")[0]["absent"] == 2


def test_the_training_truth_numbers_its_rows_through_all_sequences(cli):
    box = ",1,2,3,4\n"
    Path("truth.csv").write_text(HEAD + box.join(["vis-a_7", "vis-a_8", "nir-b_9", "nir-b_10", ""]))
    Path("sent.csv").write_text(HEAD + box.join(["nir-b_1", "nir-b_2", "vis-a_1", "vis-a_2", ""]))
    report, _ = cli("score", "sent.csv", "truth.csv")
    assert (report["auc"], report["frames"], report["protocol"]) == (1, 4, "hot23")
