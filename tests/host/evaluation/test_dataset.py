import shutil

import numpy as np
import pytest

from bandtrack import InputError
from bandtrack_host.evaluation.dataset import Reading, open_dataset


def videos(root, **reading):
    dataset = open_dataset(root, Reading(**reading))
    assert not dataset.failures
    return {video.name: video for video in dataset.videos}


def test_hot_2020(tmp_path, write_video):
    for folder in tmp_path / "ball", tmp_path / "R&D" / "R&D":
        write_video(folder / "HSI", tile=4)
        write_video(folder / "HSI-FalseColor")
        write_video(folder / "RGB", step=5)
    found = videos(tmp_path)
    assert {name: video.bands for name, video in found.items()} == {"ball": 16, "R&D": 16}
    assert found["R&D"].entry.false_colour == tmp_path / "R&D/R&D/HSI-FalseColor"
    assert found["ball"].truth[1, 0] == 12
    assert list(videos(tmp_path / "ball")) == ["ball"]


def test_later_hot_years(tmp_path, write_video):
    for camera, tile in ("VIS", 4), ("NIR", 5), ("RedNIR", 4):
        write_video(tmp_path / f"validation/HSI-{camera}/car", tile=tile)
        write_video(tmp_path / f"validation/HSI-{camera}-Falsecolor/car")
    write_video(tmp_path / "validation/HSI-VIS/duck/duck", "init_rect.txt", tile=4)
    (tmp_path / "validation/HSI-VIS/duck/duck/init_rect.txt").write_text("10\t16\t12\t12\t")
    found = videos(tmp_path)
    bands = {name: video.bands for name, video in found.items()}
    assert bands == {"vis-car": 16, "nir-car": 25, "rednir-car": 15, "vis-duck": 16}
    assert found["nir-car"].entry.false_colour == tmp_path / "validation/HSI-NIR-Falsecolor/car"
    assert found["vis-duck"].truth is None
    assert list(videos(tmp_path / "validation/HSI-NIR")) == ["nir-car"]


def test_otb(tmp_path, write_video):
    write_video(tmp_path / "Jogging/img", "../groundtruth_rect.1.txt")
    write_video(tmp_path / "Jogging/img", "../groundtruth_rect.2.txt", step=3)
    write_video(tmp_path / "Human4/img", "../groundtruth_rect.2.txt")
    (tmp_path / "Human4/groundtruth_rect.1.txt").touch()
    (tmp_path / "Human4/attrs.txt").write_text("IV, OCC\r\n", "utf-16")
    write_video(tmp_path / "David/img", None, frames=770)
    (tmp_path / "David/groundtruth_rect.txt").write_text("1,2,3,4\n" * 471)
    (tmp_path / "anno/att").mkdir(parents=True)
    (tmp_path / "anno/att/jogging-2.txt").write_text("0,0,0,1,0,0,0,0,0,0,1")
    found = videos(tmp_path)
    assert list(found) == ["David", "Human4", "Jogging.1", "Jogging.2"]
    assert found["Jogging.2"].truth[1, 0] == 13
    assert list(found["Jogging.2"].attributes) == ["occlusion", "low resolution"]
    assert list(found["Human4"].attributes) == ["iv", "occ"]
    assert Reading().open(found["David"].entry).indices == range(299, 770)
    assert Reading("2:5").open(found["David"].entry).indices == range(300, 304)


def test_vot(tmp_path, write_video):
    write_video(tmp_path / "bag/color", None)
    (tmp_path / "bag/groundtruth.txt").write_text("1,2,9,2,9,8,1,8\n" * 4)
    (tmp_path / "bag/camera_motion.tag").write_text("0\n1\n1\n")
    (tmp_path / "bag/occlusion.label").write_text("0\n0\n0\n0\n")
    (tmp_path / "list.txt").write_text("bag\n")
    bag = videos(tmp_path, frames="2:99")["bag"]
    assert bag.truth.tolist() == [[1, 2, 8, 6]] * 3
    assert {k: v.tolist() for k, v in bag.attributes.items()} == {"camera motion": [1, 1, 0]}


@pytest.mark.parametrize(
    ("sequences", "anno", "flags", "names"),
    [
        ("tirsequences", "tiranno", "0,1,0,0,0,0,0,0,0,1", ["occlusion", "thermal crossover"]),
        ("sequences", "anno", "0,0,1" + ",0" * 12 + ",1", ["distractor", "hand-held"]),
    ],
)
def test_thermal_toolkits(tmp_path, write_video, sequences, anno, flags, names):
    write_video(tmp_path / sequences / "cat_H_001/img", None)
    (tmp_path / anno / "att").mkdir(parents=True)
    (tmp_path / anno / "cat_H_001.txt").write_text("1,2,3,4\n" * 4)
    (tmp_path / anno / "att/cat_H_001.txt").write_text(flags)
    for root in tmp_path, tmp_path / sequences:
        assert list(videos(root)["cat_H_001"].attributes) == names


def test_nested_sets_with_strays_and_shared_names(tmp_path, write_video):
    for name in "train/ball", "test/ball", "test/color":
        write_video(tmp_path / name)
    write_video(tmp_path / "unlabelled/HSI", None, tile=4)
    write_video(tmp_path / "unlabelled/RGB")
    for name in "a.mp4", "b.mp4":
        (tmp_path / name).touch()
    (tmp_path / "train/loop").symlink_to(tmp_path)
    dataset = open_dataset(tmp_path, Reading())
    assert [video.name for video in dataset.videos] == ["test-ball", "color", "train-ball"]
    assert dataset.notes == ["left out for want of a truth file: unlabelled"]
    assert dataset.protocol == "otb"


def test_stacks_with_truth_of_their_own_name(tmp_path):
    for name in "ab":
        np.save(tmp_path / f"{name}.npy", np.ones((3, 20, 30, 5), "u2"))
        (tmp_path / f"{name}_gt.txt").write_text("1,2,3,4\n" * 3)
    assert {name: v.bands for name, v in videos(tmp_path, axes="thwb").items()} == {"a": 5, "b": 5}


def test_a_bad_sequence_leaves_the_rest(tmp_path, write_video):
    for name in "abc":
        write_video(tmp_path / name / "img", "../groundtruth.txt")
    shutil.rmtree(tmp_path / "a/img")
    (tmp_path / "b/groundtruth.txt").write_text("1,2,3,4\n1,2,x,4\n")
    dataset = open_dataset(tmp_path, Reading())
    assert [video.name for video in dataset.videos] == ["c"]
    assert "no frames" in dataset.failures["a"]
    assert "line 2" in dataset.failures["b"]


def test_refusals(tmp_path, write_video):
    with pytest.raises(InputError, match="holds no sequence"):
        open_dataset(tmp_path, Reading())
    write_video(tmp_path / "a")
    with pytest.raises(InputError, match="has no sequence b: it has a"):
        open_dataset(tmp_path, Reading(), only=("b",))
    with pytest.raises(InputError, match="none in --frames 9:12"):
        open_dataset(tmp_path, Reading("9:12"))


def test_the_real_sets(data):
    found = videos(data)
    assert sum(video.frames for video in found.values() if not video.spectral) == 4189
    assert [name for name, video in found.items() if video.spectral] == ["kangaroo"]
    assert "camera motion" in found["book"].attributes
