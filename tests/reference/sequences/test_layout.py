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


@pytest.mark.parametrize("count", [3, 4])
def test_two_series_in_one_folder_are_refused(tmp_path, count):
    write_frames(tmp_path, range(count), name="left{}.png")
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


def write_named(folder, names):
    """Each image is filled with its place in `names`."""
    for index, name in enumerate(names):
        cv2.imwrite(str(folder / name), np.full((8, 8), index, np.uint8))


@pytest.mark.parametrize(
    "stems",
    [
        ["99.875", "100.0", "100.125", "100.25", "100.5"],
        ["t=0s", "t=0.05s", "t=0.1s", "t=1s", "t=1.5s"],
        ["t_-1.5", "t_-0.25", "t_0.0", "t_0.125", "t_0.5"],
        ["1.8", "1.9", "1.10", "1.11", "2.1"],
        ["t_0,125", "t_0,25", "t_0,5", "t_1,0"],
        ["2024.01.05_1.25", "2024.01.05_1.5", "2024.01.06_0.75"],
        ["t5e-05", "t0.0001", "t0.00015"],
        ["a-1", "a-2", "a-10"],
        ["frame.1", "frame.2", "frame.10"],
        ["2024.1.9", "2024.1.10", "2024.2.1"],
        ["120059_2", "120100_0", "120100_1", "120100_2", "120101_0"],
    ],
)
def test_names_sort_by_time(tmp_path, stems):
    write_named(tmp_path, [f"{stem}.png" for stem in stems])
    assert numbers_in(open_sequence(tmp_path)) == list(range(len(stems)))


@pytest.mark.parametrize("pattern", ["IMG_{t:04}_{b}.tif", "DJI_{t:03}{b}.TIF", "{t}.5_ch{b}.png"])
def test_the_lenses_of_one_capture_are_bands(tmp_path, pattern):
    write_named(tmp_path, [pattern.format(t=t, b=b) for t in (9, 10) for b in range(1, 6)])
    if "DJI" in pattern:
        write_named(tmp_path, ["DJI_0090.JPG", "DJI_0100.JPG"])
    assert [frame[0, 0].tolist() for frame in open_sequence(tmp_path)] == [
        [0, 1, 2, 3, 4],
        [5, 6, 7, 8, 9],
    ]


@pytest.mark.parametrize("lenses", ["GRE RED REG NIR", "MS_G MS_R MS_RE MS_NIR"])
def test_lenses_with_names_are_bands_by_wavelength(tmp_path, lenses):
    write_named(tmp_path, [f"IMG_000{t}_{lens}.TIF" for t in range(2) for lens in lenses.split()])
    assert [f[0, 0].tolist() for f in open_sequence(tmp_path)] == [[0, 1, 2, 3], [4, 5, 6, 7]]


@pytest.mark.parametrize(
    ("pattern", "axes"), [("s{t}_{b}.png", "tbhw"), ("cam{b}_{t}.png", "bthw")]
)
def test_two_counters_in_the_names_need_axes(tmp_path, pattern, axes):
    write_named(tmp_path, [pattern.format(t=t, b=b) for t in range(3) for b in range(2)])
    with pytest.raises(InputError, match="give --axes tbhw"):
        open_sequence(tmp_path)
    frames = open_sequence(tmp_path, axes=axes)
    assert [frame[0, 0].tolist() for frame in frames] == [[0, 1], [2, 3], [4, 5]]
    assert len(open_sequence(tmp_path, axes="thw")) == 6


def xs(sequence):
    return np.nan_to_num(sequence.truth[:, 0]).tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x,y,w,h|1,0,4,4|,,,|3,0,4,4", [1, 0, 3]),
        (",,,|x,y,w,h|,,,|2,0,4,4|,,,|,,,|,,,", [0, 2, 0]),
        ("1;0;4;4|;;;|;;;", [1, 0, 0]),
        ("1\t0\t4\t4|\t\t\t|3\t0\t4\t4", [1, 0, 3]),
        ("1,0,4,4|,,,|2,0,4,4|3,0,4,4|,,,", [1, 2, 3]),
        (",x,y,w,h|0,1,0,4,4|1,,,,|2,3,0,4,4", [1, 0, 3]),
        ("frame,x,y,w,h|2,3,0,4,4|0,1,0,4,4|1,,,,", [1, 0, 3]),
        ("frame,x,y,w,h|2,2,0,4,4|3,3,0,4,4|4,4,0,4,4", [0, 2, 3]),
        ("ID,x,y,w,h|a_3,3,0,4,4|a_1,1,0,4,4|a_2,2,0,4,4", [1, 2, 3]),
        ("x,y,w,h,visible|1,0,4,4,1|2,0,4,4,0|3,0,4,4,1", [1, 0, 3]),
    ],
)
def test_each_row_meets_its_own_frame(tmp_path, text, expected):
    write_frames(tmp_path)
    (tmp_path / "gt.csv").write_text(text.replace("|", "\n") + "\n")
    assert xs(open_sequence(tmp_path)) == expected


def test_a_frame_column_meets_the_numbers_in_the_names(tmp_path):
    write_frames(tmp_path, [21, 22, 23])
    for numbers in range(21, 24), range(1, 41):
        rows = "".join(f"{number},{number},0,4,4\n" for number in numbers)
        (tmp_path / "gt.csv").write_text(f"frame,x,y,w,h\n{rows}")
        assert xs(open_sequence(tmp_path)) == [21, 22, 23]


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("out_of_view.txt", "0,1,0"),
        ("full_occlusion.txt", "0,1,0\n"),
        ("absence.label", "0\r\n1\r\n0\r\n"),
        ("cover.label", "8\n0\n1\n"),
    ],
)
def test_absence_flags_beside_the_truth(tmp_path, name, flags):
    write_frames(tmp_path)
    write_truth(tmp_path / "groundtruth.txt")
    (tmp_path / name).write_text(flags)
    assert xs(open_sequence(tmp_path)) == [1, 0, 3]
    (tmp_path / name).write_text("0,1")
    with pytest.raises(InputError, match="a flag for each"):
        open_sequence(tmp_path)


def test_the_truths_of_anti_uav_and_nfs_are_found(tmp_path):
    write_frames(tmp_path / "uav")
    text = '{"exist": [1, 0, 0], "gt_rect": [[1, 0, 4, 4], [], [3, 0, 4, 4]]}'
    (tmp_path / "uav/IR_label.json").write_text(text)
    assert xs(open_sequence(tmp_path / "uav")) == [1, 0, 0]
    write_frames(tmp_path / "ball/30/ball")
    rows = (f'0 {t} 0 {t + 4} 4 {t} {int(t == 2)} 0 1 "red ball"\n' for t in (1, 2, 3))
    (tmp_path / "ball/30/ball.txt").write_text("".join(rows))
    assert xs(open_sequence(tmp_path / "ball/30/ball")) == [1, 0, 3]
    assert open_sequence(tmp_path / "ball/30/ball").first_box == (1, 0, 4, 4)


def test_a_slice_is_a_sequence_with_its_own_truth(tmp_path):
    write_frames(tmp_path, range(1, 7))
    write_truth(tmp_path / "groundtruth.txt", 6)
    for span in slice(2, 5), slice(None, None, -2), slice(-1, None):
        part = open_sequence(tmp_path)[span]
        assert numbers_in(part) == xs(part) == list(range(1, 7))[span]
        assert part.first_box.x == xs(part)[0]
    assert list(open_sequence(tmp_path)[3:3]) == []
