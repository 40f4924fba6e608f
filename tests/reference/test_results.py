import numpy as np
import pytest

from bandtrack import InputError
from bandtrack.results.records import load_record, record_path, save_partial, save_result
from bandtrack.sequences.boxfile import read_boxes

BOXES = np.array([[1, 2, 3, 4.5]])


def test_a_record_belongs_only_to_its_own_boxes(tmp_path):
    path = tmp_path / "a.txt"
    save_result(path, BOXES, {"tracker": "fast"}, {"frames": 1})
    assert load_record(path) == ({"tracker": "fast"}, {"frames": 1})
    path.write_text("1,2,3,4\n")
    assert load_record(path) is None


def test_format_1_stays_readable_and_a_later_one_is_refused(tmp_path):
    path = tmp_path / "a.txt"
    path.write_bytes(b"")
    digest = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
    text = '{"format": 1, "settings": {"a": 1}, "run": {}, "sha256": "' + digest + '"}'
    record_path(path).write_text(text)
    assert load_record(path).settings == {"a": 1}
    record_path(path).write_text(text.replace('"format": 1', '"format": 2'))
    with pytest.raises(InputError, match="later release"):
        load_record(path)


def test_a_partial_result_is_never_read_as_whole_and_goes_when_one_is(tmp_path):
    partial = save_partial(tmp_path / "a.txt", BOXES, 5)
    assert np.loadtxt(partial, delimiter=",").tolist() == [1, 2, 3, 4.5]
    with pytest.raises(InputError, match="did not finish"):
        read_boxes(partial)
    save_result(tmp_path / "a.txt", BOXES, {}, {})
    assert not partial.exists()
