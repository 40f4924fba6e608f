"""Folders as the benchmarks and users lay them out, and which truth row meets which frame."""

import cv2
import numpy as np
import pytest

from bandtrack import InputError, open_sequence


def write_frames(folder, numbers=(1, 2, 3), name="{:04}.png", dtype=np.uint16):
    """Each frame is filled with its number."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        encoded = cv2.imencode(".png", np.full((40, 60), number, dtype))[1]
        (folder / name.format(number)).write_bytes(encoded)


def write_truth(path, rows=3, y=0):
    """Each row's x is its number."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{row + 1}\t{y}\t4\t4\t\n" for row in range(rows)))


def numbers_in(sequence):
    return [int(frame[0, 0, 0]) for frame in sequence]


@pytest.mark.parametrize(
    ("frames", "truth", "opened", "bands"),
    [
        ("a&b é/HSI", "a&b é/HSI/groundtruth_rect.txt", "a&b é", 16),
        ("a&b é/HSI", "a&b é/HSI/groundtruth_rect.txt", "a&b é/HSI", 16),
        ("a&b é/a&b é/HSI", "a&b é/a&b é/HSI/groundtruth_rect.txt", "a&b é", 16),
        ("a&b é/hsi", "a&b é/HSI-FalseColor/groundtruth_rect.txt", "a&b é", 16),
        ("HSI-VIS/a&b é", "HSI-VIS/a&b é/groundtruth_rect.txt", "HSI-VIS/a&b é", 16),
        ("HSI-NIR/a&b é", "HSI-NIR/a&b é/groundtruth_rect.txt", "HSI-NIR/a&b é", 25),
        ("HSI-RedNIR/a&b é", "HSI-RedNIR/a&b é/groundtruth_rect.txt", "HSI-RedNIR/a&b é", 15),
        ("HSI-NIR/a&b é/HSI", "HSI-NIR/a&b é/groundtruth_rect.txt", "HSI-NIR/a&b é", 25),
        # 16-bit thermal video is no mosaic.
        ("a&b é/img", "a&b é/groundtruth_rect.txt", "a&b é", 1),
        ("a&b é/img", "a&b é/GroundTruth.TXT", "a&b é/img", 1),
        ("HSI/a&b é/color", "HSI/a&b é/groundtruth.txt", "HSI/a&b é", 1),
        ("a&b é", "a&b é/groundtruth.txt", "a&b é", 1),
    ],
)
def test_layouts(tmp_path, frames, truth, opened, bands):
    write_frames(tmp_path / frames)
    write_truth(tmp_path / truth)
    sequence = open_sequence(tmp_path / opened)
    assert (sequence.name, sequence.shape[2], sequence.notes) == ("a&b é", bands, ())
    assert numbers_in(sequence) == sequence.truth[:, 0].tolist() == [1, 2, 3]


def test_the_current_folder_keeps_its_name_and_mosaic(tmp_path, monkeypatch):
    write_frames(tmp_path / "ball/HSI")
    write_truth(tmp_path / "ball/groundtruth_rect.txt")
    monkeypatch.chdir(tmp_path / "ball/HSI")
    sequence = open_sequence(".")
    assert (sequence.name, str(sequence.sensor), len(sequence.truth)) == ("ball", "4x4", 3)
    assert open_sequence(".", sensor="none").shape == (40, 60, 1)


def test_the_two_hot_cameras_never_share_truth(tmp_path):
    write_frames(tmp_path / "HSI")
    write_frames(tmp_path / "RGB", dtype=np.uint8)
    write_truth(tmp_path / "RGB/groundtruth_rect.txt")
    assert open_sequence(tmp_path).truth is None
    (tmp_path / "RGB/groundtruth_rect.txt").rename(tmp_path / "groundtruth_rect.txt")
    assert open_sequence(tmp_path / "RGB").truth is None


def test_only_a_first_box(tmp_path):
    write_frames(tmp_path)
    write_truth(tmp_path / "init_rect.txt", rows=1)
    assert open_sequence(tmp_path).truth is None
    assert open_sequence(tmp_path).first_box == (1, 0, 4, 4)
    for frames in ("2:3", "2:2"):
        assert open_sequence(tmp_path, frames=frames).first_box is None


def test_two_targets_need_a_choice_unless_one_file_is_empty(tmp_path):
    write_frames(tmp_path / "img")
    write_truth(tmp_path / "groundtruth_rect.1.txt", y=1)
    write_truth(tmp_path / "groundtruth_rect.2.txt", y=2)
    with pytest.raises(InputError, match="give --truth"):
        open_sequence(tmp_path)
    assert open_sequence(tmp_path, truth=tmp_path / "groundtruth_rect.1.txt").first_box.y == 1
    (tmp_path / "groundtruth_rect.1.txt").write_text("")
    assert open_sequence(tmp_path).first_box.y == 2


def test_natural_order_and_strays(tmp_path):
    write_frames(tmp_path, range(1, 10), "{}.PNG")
    write_frames(tmp_path, [10], "{}.png")
    for name in ("._1.PNG", "preview.png", "3 (copy).png", "Thumbs.db", "notes.txt", "5.jpg"):
        (tmp_path / name).write_text("stray")
    (tmp_path / "11.png").mkdir()
    sequence = open_sequence(tmp_path)
    assert numbers_in(sequence) == list(range(1, 11))
    assert sequence.notes == ("ignored 3 file(s) unlike the frames, such as 3 (copy).png",)


def test_one_stack_in_a_folder_with_its_truth_and_a_picture(tmp_path):
    np.save(tmp_path / "clip.npy", np.zeros((3, 20, 20, 4), np.uint8))
    write_frames(tmp_path, [1], "cover.png")
    write_truth(tmp_path / "groundtruth.txt")
    assert len(open_sequence(tmp_path).truth) == 3


def test_two_series_in_one_folder_are_refused(tmp_path):
    write_frames(tmp_path, name="left{}.png")
    write_frames(tmp_path, name="right{}.png")
    with pytest.raises(InputError, match="two series"):
        open_sequence(tmp_path)


@pytest.mark.parametrize(("rows", "expected"), [(4, [1, 2, 3, 4]), (9, [1, 2, 5, 6])])
def test_a_gap_is_reported_and_truth_stays_aligned(tmp_path, rows, expected):
    write_frames(tmp_path, [1, 2, 5, 6])
    write_truth(tmp_path / "groundtruth.txt", rows)
    sequence = open_sequence(tmp_path)
    assert "gap(s) in the frame numbers, first from 2 to 5" in sequence.notes[0]
    assert sequence.truth[:, 0].tolist() == expected


def test_fewer_frames_than_rows_use_the_first_rows(tmp_path):
    write_frames(tmp_path)
    write_truth(tmp_path / "groundtruth.txt", 9)
    sequence = open_sequence(tmp_path, frames="2:")
    assert numbers_in(sequence) == sequence.truth[:, 0].tolist() == [2, 3]
    assert "9 rows for 3 frames: using the first rows" in sequence.notes[0]


@pytest.mark.parametrize(("numbers", "rows"), [([1, 2, 3], 2), ([4, 5, 6], 9), ([0, 1, 2], 9)])
def test_any_other_mismatch_stops(tmp_path, numbers, rows):
    write_frames(tmp_path, numbers)
    write_truth(tmp_path / "groundtruth.txt", rows)
    with pytest.raises(InputError, match=f"{rows} rows, but there are 3 frames: give --frames"):
        open_sequence(tmp_path)
    assert len(open_sequence(tmp_path, truth=False)) == 3


def test_truth_that_covers_only_some_frames(tmp_path):
    write_frames(tmp_path, range(1, 6))
    write_truth(tmp_path / "groundtruth.txt", 2)
    sequence = open_sequence(tmp_path, frames=(3, 4))
    assert (numbers_in(sequence), sequence.truth[:, 0].tolist()) == ([3, 4], [1, 2])


@pytest.mark.parametrize("frames", ["0:2", "3:2", "1:4", "2", "a:b", "1:3:2"])
def test_bad_frame_ranges(tmp_path, frames):
    write_frames(tmp_path)
    with pytest.raises(InputError, match=f"--frames {frames}: give"):
        open_sequence(tmp_path, frames=frames)


def test_absent_rows_are_counted(tmp_path):
    write_frames(tmp_path)
    (tmp_path / "groundtruth.txt").write_text("0,0,0,0\n1,2,3,4\nNaN,NaN,NaN,NaN\n")
    sequence = open_sequence(tmp_path)
    assert sequence.notes == ("the target is absent in 2 of 3 frames",)
    assert sequence.first_box is None


def test_frames_are_read_lazily_and_a_change_of_size_names_the_file(tmp_path):
    write_frames(tmp_path)
    cv2.imwrite(str(tmp_path / "0002.png"), np.zeros((8, 8), np.uint16))
    sequence = open_sequence(tmp_path)
    assert sequence[-1][0, 0, 0] == 3
    with pytest.raises(InputError, match=r"0002\.png is 8x8 .* the first frame is 60x40"):
        sequence[1]


@pytest.mark.parametrize("seed", range(12))
def test_mosaics_round_trip(tmp_path, seed):
    random = np.random.default_rng(seed)
    rows, columns, height, width = random.integers([1, 2, 1, 1], [7, 7, 12, 12])
    bands = random.integers(1, rows * columns + 1)
    cube = random.integers(0, 65536, (height, width, bands), dtype=np.uint16)
    # A sensor may end in part of a tile.
    size = height * rows + random.integers(rows), width * columns + random.integers(columns)
    mosaic = np.zeros(size, np.uint16)
    for k in range(bands):
        mosaic[k // columns :: rows, k % columns :: columns][:height, :width] = cube[..., k]
    cv2.imwrite(str(tmp_path / "1.png"), mosaic)
    sequence = open_sequence(tmp_path, sensor=f"{rows}x{columns}:{bands}")
    np.testing.assert_array_equal(sequence[0], cube)
    np.testing.assert_array_equal(sequence.raw(0), mosaic)


def test_real_hot_sequences(data):
    kangaroo = open_sequence(data / "hot/kangaroo")
    assert (len(kangaroo), kangaroo.shape) == (10, (206, 385, 16))
    assert kangaroo.first_box == (242, 130, 17, 47)
    assert max(frame.max() for frame in kangaroo) == 423
    assert open_sequence(data / "hot/dark-ball").first_box == (205, 199, 12, 15)


def test_the_twenty_real_sequences_open(data):
    sequences = [open_sequence(path) for path in [*data.glob("video/*"), *data.glob("thermal/*")]]
    assert sum(map(len, sequences)) == sum(len(one.truth) for one in sequences) == 4189
    assert not any(one.notes for one in sequences)
