import os

import pytest

from bandtrack import InputError
from bandtrack.output import atomic, check_output, write_text


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    path = tmp_path / "new" / "a.txt"
    write_text(path, "old")
    with pytest.raises(KeyboardInterrupt), atomic(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(path.parent.iterdir()) == [path]


def test_an_input_is_known_under_any_name(tmp_path):
    source = tmp_path / "frame.png"
    source.touch()
    (tmp_path / "soft").symlink_to(source)
    os.link(source, tmp_path / "hard")
    for name in ("frame.png", "soft", "hard"):
        with pytest.raises(InputError, match="it is an input"):
            check_output(tmp_path / name, [source])


def test_what_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    os.mkfifo(tmp_path / "pipe")
    for name, cause in {"": "a folder", "pipe": "regular file", "file/a": "not a folder"}.items():
        with pytest.raises(InputError, match=cause):
            check_output(tmp_path / name)


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "target")
    write_text(tmp_path / "link", "text")
    assert (tmp_path / "target").read_text() == "text"
