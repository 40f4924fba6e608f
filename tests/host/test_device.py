"""A board that is present but unusable is an error, never a switch to simulation."""

import json
import sys
from dataclasses import replace

import pytest

from bandtrack import BandtrackError
from bandtrack_boards import BOARDS, device_tree, load_board
from bandtrack_boards.manifest import check_manifest, write_manifest
from bandtrack_host import open_bus
from bandtrack_host.running.choice import default_backend
from tests.probe import probe_design

BOARD, DESIGN = load_board("pynq-z2"), probe_design(64)


@pytest.fixture
def bitstream(tmp_path, monkeypatch, name_machine):
    """A good bitstream, on a Zynq-7000 with no PYNQ."""
    name_machine("tul,pynq-z2", "xlnx,zynq-7000")
    monkeypatch.setitem(sys.modules, "pynq", None)
    path = tmp_path / "bandtrack.bit"
    path.write_bytes(b"bits")
    path.with_suffix(".hwh").write_bytes(b"<hwh/>")
    write_manifest(path, BOARD, DESIGN)
    return path


def test_another_arm_machine_simulates(bitstream, name_machine):
    name_machine("raspberrypi,4-model-b", "brcm,bcm2711")
    assert open_bus(BOARD, design=DESIGN).device == "simulation"
    with pytest.raises(BandtrackError, match="not a Zynq board"):
        open_bus(BOARD, bitstream, DESIGN)


def test_a_board_without_pynq(bitstream):
    with pytest.raises(BandtrackError, match="needs PYNQ"):
        open_bus(BOARD, bitstream, DESIGN)


def test_the_other_board(bitstream):
    with pytest.raises(BandtrackError, match="not a ZCU104: choose the board pynq-z2"):
        open_bus("zcu104", bitstream, DESIGN)


@pytest.mark.parametrize(
    ("compatible", "pynq_board", "accepted"),
    [
        ("xlnx,zynq-7000", "Pynq-Z2", ["pynq-z2"]),
        ("xlnx,zynqmp-zcu104-revC xlnx,zynqmp-zcu104 xlnx,zynqmp", None, ["zcu104"]),
        ("xlnx,zynqmp", "ZCU104", ["zcu104"]),
        ("xlnx,zynqmp-sk-kv260-revB xlnx,zynqmp-sk-kv260 xlnx,zynqmp", None, ["kv260"]),
        ("xlnx,zynqmp-smk-k26-rev1 xlnx,zynqmp-smk-k26 xlnx,zynqmp", None, ["kv260"]),
        ("avnet,ultra96-rev1 avnet,ultra96 xlnx,zynqmp-zcu100 xlnx,zynqmp", None, []),
        ("xlnx,zynqmp", "Ultra96", []),
        ("xlnx,zynqmp", "Unknown", ["kv260", "zcu104"]),
    ],
)
def test_boards_are_told_apart(name_machine, compatible, pynq_board, accepted):
    name_machine(*compatible.split(), pynq_board=pynq_board)
    for name in BOARDS:
        reason = "bit is missing" if name in accepted else "this is not a"
        with pytest.raises(BandtrackError, match=reason):
            open_bus(name, "absent.bit", DESIGN)
    assert device_tree.default_board() == (accepted[0] if len(accepted) == 1 else "pynq-z2")
    assert default_backend() == "fpga"


def test_a_board_without_a_bitstream(bitstream, monkeypatch):
    monkeypatch.chdir(bitstream.parent)
    with pytest.raises(BandtrackError, match=r"build/pynq-z2/bandtrack\.bit is missing"):
        open_bus(BOARD, design=DESIGN)


@pytest.mark.parametrize(
    ("suffix", "contents", "message"),
    [
        (".bit", b"bit", "bit is not the file that was built"),
        (".hwh", b"<other/>", "hwh is not the file that was built"),
        (".hwh", None, "hwh is missing"),
        (".json", None, "json is missing"),
        (".json", b"", "not a bitstream manifest"),
        (".json", b"[]", "not a bitstream manifest"),
        (".json", b"\xff\xfe\xfd", "not a bitstream manifest"),
        (".json", b'{"format": 2}', "later release"),
        (".xsa", b"", "in place of the .hwh"),
    ],
)
def test_files_that_do_not_belong_together(bitstream, suffix, contents, message):
    path = bitstream.with_suffix(suffix)
    path.unlink() if contents is None else path.write_bytes(contents)
    with pytest.raises(BandtrackError, match=message):
        open_bus(BOARD, bitstream, DESIGN)


@pytest.mark.parametrize(
    ("board", "design", "message"),
    [
        (load_board("zcu104"), DESIGN, "is for the board zcu104"),
        (BOARD, probe_design(128), "another release or configuration"),
        (replace(BOARD, clock_mhz=50), DESIGN, "another release or configuration"),
    ],
)
def test_a_wrong_or_stale_bitstream(bitstream, board, design, message):
    write_manifest(bitstream, board, design)
    with pytest.raises(BandtrackError, match=message):
        open_bus(BOARD, bitstream, DESIGN)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_saved_again_on_windows_still_opens(bitstream, encoding):
    manifest = bitstream.with_suffix(".json")
    text = json.dumps(json.loads(manifest.read_text()), indent=1)
    manifest.write_text(text, encoding=encoding, newline="\r\n")
    assert check_manifest(bitstream, BOARD, DESIGN) is None
