import os
import signal
from pathlib import Path

import pytest

DATA = Path(os.environ.get("BANDTRACK_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session", autouse=True)
def ctrl_c():
    """A shell starts a background job with SIGINT ignored, and its children inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def name_machine(tmp_path, monkeypatch):
    """Gives this machine a device tree with these `compatible` names, and PYNQ's name if any."""

    def write(*compatible, pynq_board=None):
        tree = tmp_path / "device-tree"
        (tree / "chosen").mkdir(parents=True, exist_ok=True)
        (tree / "compatible").write_text("\0".join([*compatible, ""]))
        if pynq_board:
            (tree / "chosen" / "pynq_board").write_text(f"{pynq_board}\0")
        monkeypatch.setattr("bandtrack_boards.device_tree.DEVICE_TREE", tree)

    return write


@pytest.fixture(scope="session")
def data():
    """The folder of real sequences, which may not be redistributed."""
    if not DATA.is_dir():
        pytest.skip("real sequences are absent: set BANDTRACK_DATA to their folder")
    return DATA


@pytest.fixture(scope="session")
def nanotrack(data):
    """The folder of NanoTrack V3's two files, which are not part of the project."""
    pytest.importorskip("onnxruntime", reason="it needs the guide extra")
    if not (data / "nanotrack-v3").is_dir():
        pytest.skip("NanoTrack V3 is absent: put its files in nanotrack-v3 in BANDTRACK_DATA")
    return data / "nanotrack-v3"
