import subprocess

import platformdirs
import pytest

from bandtrack import InputError
from bandtrack_boards import BOARDS, load_board
from bandtrack_boards import fingerprint as module
from bandtrack_boards.board import one_board_per_core
from bandtrack_boards.fingerprint import fingerprint
from tests.environments import ROOT, find_python

IMPORTED = {
    "bandtrack_hw/block.py": "from bandtrack import sizes\nimport bandtrack_firmware.map\n",
    "bandtrack_firmware/map.py": "def table():\n    from bandtrack.tables import SINE\n",
    "bandtrack/sizes.py": "from bandtrack.units import BITS\n",
    "bandtrack/units.py": "from bandtrack import sizes\n",
    "bandtrack/tables/__init__.py": "SINE = 0\n",
}
SOURCES = {**IMPORTED, "bandtrack/fixed/newton.py": "", "bandtrack_firmware/driver.py": ""}


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "_folder", tmp_path.joinpath)
    monkeypatch.setenv("BANDTRACK_CACHE", str(tmp_path / "cache"))
    for name, text in SOURCES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize("name", SOURCES)
def test_the_fingerprint_follows_what_the_hardware_imports(tree, name):
    seen = {fingerprint("")}
    values = "0", "False", "None", "''", "[]", "0.0", "f'{0}'", "f'{0:1}'"
    for value in values:
        (tree / name).write_text(f"{SOURCES[name]}EDITED = {value}\n")
        seen.add(fingerprint(""))
    assert len(seen) == 1 + len(values) * (name in IMPORTED)


def test_the_fingerprint_sees_settings_but_not_comments_or_layout(tree):
    before = fingerprint("a")
    for name, text in SOURCES.items():
        edited = f'"""Said anew."""\n\n{text.replace("    ", "  ")}# 5 µs\n'
        (tree / name).write_text(edited, encoding="utf-8-sig", newline="\r\n")
    assert fingerprint("a") == before != fingerprint("b")


@pytest.mark.slow
@pytest.mark.parametrize("version", ["3.10", "3.12"])
def test_a_boards_python_finds_the_same_fingerprint(version, tmp_path):
    (tmp_path / "platformdirs").symlink_to(platformdirs.__path__[0])
    folders = ":".join(str(ROOT / name) for name in ("reference", "firmware", "hw", "boards"))
    (tmp_path / "tomli.py").touch()
    variables = {"PYTHONPATH": f"{folders}:{tmp_path}", "BANDTRACK_CACHE": str(tmp_path)}
    program = f"from {module.__name__} import fingerprint; print(fingerprint(''))"
    found = subprocess.check_output([find_python(version), "-c", program], env=variables, text=True)
    assert found.strip() == fingerprint("")


def test_each_board_has_a_core_of_its_bus_width():
    assert {name: load_board(name).core.bus_bits for name in BOARDS} == {
        "kv260": 128,
        "pynq-z2": 64,
        "zcu104": 128,
    }
    assert one_board_per_core() == ["pynq-z2", "zcu104"]
    with pytest.raises(InputError, match="choose from kv260, pynq-z2, zcu104"):
        load_board("../zcu104")
