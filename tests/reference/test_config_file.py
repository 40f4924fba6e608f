import numpy as np
import pytest

from bandtrack import InputError, create_tracker
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.config_file import read_changes
from bandtrack.synthetic import generate
from bandtrack_boards import load_board


@pytest.fixture
def file(tmp_path):
    def file(content):
        path = tmp_path / "core.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return file


@pytest.mark.parametrize(
    "text",
    [
        "format = 1\nword_bits = 14\ngrid = 16\n",
        "\ufeff# mine\r\n\r\ngrid=16\r\nword_bits = 14  # shorter",
        "[Core]\nWord-Bits = 14\nGRID = 16\n",
    ],
)
def test_a_file_is_read_however_it_is_typed(file, text):
    assert read_changes(file(text)) == {"word_bits": 14, "grid": 16}


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("word_bit = 14", "unknown key 'word_bit': did you mean word_bits"),
        ("[fft]\nbits = 3", "unknown key 'fft': choose from bus_bits"),
        ("word_bits = 32", "outside 10 to 24: .*multiplier"),
        ("grid = 24", "one of 8, 16, 32, not 24"),
        ("lanes = 3", "lanes = 3 does not divide the 4 pairs of 8 channels"),
        ("word_bits = 14.5", "whole number, not 14.5"),
        ("guard_bits = true", "whole number, not True"),
        ("grid = 8\n[core]\nGrid = 16", "grid is set twice"),
        ("format = 2\nnew_key = 1", "later release"),
        ("format = 'one'", "format is a whole number"),
        ("# word_bits = 14", "sets nothing"),
        ("word_bits: 14", "not TOML.*line 1"),
        ("grid = 8".encode("utf-16"), "not UTF-8"),
        pytest.param("#" * 70_000, "at most 65,536 bytes", id="long"),
    ],
)
def test_a_wrong_file_is_refused_with_the_reason(file, content, reason):
    with pytest.raises(InputError, match=rf"core\.toml: .*{reason}"):
        read_changes(file(content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.toml: No such file"):
        create_tracker("fast", "fixed", config=tmp_path / "absent.toml")


def test_a_file_is_laid_over_the_board(file):
    core = load_board("zcu104", file("word_bits = 14")).core
    assert core == CoreConfig(bus_bits=128, word_bits=14, lanes=4, ports=3)


@pytest.mark.parametrize(("channels", "lanes"), [(6, 3), (10, 1), (12, 3), (14, 1), (16, 4)])
def test_other_channels_get_as_many_of_the_boards_lanes_as_divide_them(channels, lanes):
    assert load_board("zcu104", {"channels": channels}).core.lanes == lanes
    assert load_board("zcu104", {"channels": channels, "lanes": 1}).core.lanes == 1
    assert load_board("pynq-z2", {"channels": channels}).core.lanes == 1


@pytest.mark.parametrize(
    "config",
    [
        {"word_bits": 14, "twiddle_bits": 6, "guard_bits": 0, "interpolation_bits": 1},
        {"word_bits": 24, "guard_bits": 12, "interpolation_bits": 8, "channels": 16},
        {"grid": 16, "channels": 6, "colour_bits": 1},
    ],
)
def test_the_ends_of_the_ranges_still_track(config):
    clip, tracker = generate(1, frames=10), create_tracker("fast", "fixed", config=config)
    assert tracker.loop.engine.config == CoreConfig(**config)
    tracker.init(clip[0], clip.truth[0])
    boxes = [tracker.update(clip[index]).box for index in range(1, 10)]
    assert np.abs(boxes - clip.truth[1:]).max() < 6
