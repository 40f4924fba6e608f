import pytest

from bandtrack import InputError
from bandtrack_boards import BOARDS, design, load_board

SOURCES = {
    "bandtrack_hw/block.py": "from bandtrack import (\n    sizes,\n)\n",
    "bandtrack_firmware/registers.py": "",
    "bandtrack/fixed/config.py": "from bandtrack.tables.sine import SINE\n",
    "bandtrack/sizes.py": "from bandtrack.units import BITS\n",
    "bandtrack/units.py": "from bandtrack import sizes\n",
    "bandtrack/tables/sine.py": "",
    "bandtrack/scoring.py": "",
}


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.setattr(design, "_folder", tmp_path.joinpath)
    for name, text in SOURCES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize("name", SOURCES)
def test_the_fingerprint_follows_what_the_hardware_imports(tree, name):
    before = design.fingerprint("")
    (tree / name).write_text(SOURCES[name] + "EDITED = 1\n")
    assert (design.fingerprint("") == before) == (name == "bandtrack/scoring.py")


def test_the_fingerprint_sees_settings_but_not_line_ends(tree):
    before = design.fingerprint("a")
    for name, text in SOURCES.items():
        (tree / name).write_text(text, newline="\r\n")
    assert design.fingerprint("a") == before != design.fingerprint("b")


def test_each_board_has_a_core_of_its_bus_width():
    assert {name: load_board(name).core.bus_bits for name in BOARDS} == {
        "pynq-z2": 64,
        "zcu104": 128,
    }
    with pytest.raises(InputError, match="choose from pynq-z2, zcu104"):
        load_board("../zcu104")
