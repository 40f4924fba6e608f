"""`export`, `synth` and `build`, on the probe: they do the same for any design."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import filelock
import pytest

from bandtrack_boards import design, load_board, report
from bandtrack_boards.board import Resources
from bandtrack_boards.cell_delay import CellDelay
from bandtrack_boards.manifest import check_manifest
from bandtrack_boards.report import Row, missed_targets
from bandtrack_boards.synthesis import Estimate, Routed
from bandtrack_host.cli import hardware, main
from bandtrack_host.cli.synth import progress_line
from tests.boards.vivado import STAND_IN
from tests.probe import probe_design

BOARD = load_board("pynq-z2")
BUILT = Path("build/pynq-z2")


@pytest.fixture(autouse=True)
def probe(tmp_path, monkeypatch):
    monkeypatch.setattr(design, "tracker_design", lambda b: probe_design(b.core_table["bus_bits"]))
    (tmp_path / "my work").mkdir()
    monkeypatch.chdir(tmp_path / "my work")


@pytest.fixture
def vivado(tmp_path, monkeypatch):
    program = tmp_path / "vivado"
    program.write_text(f'#!/bin/sh\nexec tclsh "{STAND_IN}" "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")


def run_json(capsys, *arguments):
    assert main([*arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def error_of(capsys, *arguments):
    assert main(arguments) == 1
    return capsys.readouterr().err.splitlines()[-1]


def test_export_writes_the_project(capsys):
    files = run_json(capsys, "export", "--board", "ZCU104")["files"]
    assert sorted(files) == sorted(map(str, Path("build/zcu104").iterdir()))
    assert {Path(name).suffix for name in files} == {".v", ".h", ".tcl", ".xdc", ".core"}


def test_a_block_exports_alone(capsys):
    (file,) = run_json(capsys, "export", "--block", "Reader", "--out", "ip")["files"]
    subprocess.run(["verilator", "--lint-only", "--top", "bandtrack_reader", file], check=True)
    assert "choose from reader, registers" in error_of(capsys, "export", "--block", "writer")


def test_export_refuses_a_file_as_its_folder(capsys):
    Path("notes").write_text("mine")
    assert "not a folder" in error_of(capsys, "export", "--out", "notes")


@pytest.mark.parametrize("command", ["export", "synth", "build"])
def test_a_missing_extra_gives_the_install_command(command, vivado, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "amaranth", None)
    assert "pip install 'bandtrack[hw]'" in error_of(capsys, command)


def test_synths_estimate():
    assert progress_line("fft", 3, 12, 45) == "[3/12] fft, after 45 s; roughly 135 s left"
    assert progress_line("core", 12, 12, 200) == "[12/12] core, after 200 s"


def test_build_says_at_once_that_vivado_is_missing(capsys, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "Vivado is not on the PATH" in error_of(capsys, "build")
    assert not BUILT.exists()


def test_build_leaves_files_that_the_driver_accepts_and_failures_keep_them(
    vivado, capsys, monkeypatch
):
    result = run_json(capsys, "build")
    assert (result["setup_slack_ns"], result["vivado"]) == (0.25, "2024.1")
    bitstream = Path(result["bitstream"])
    good = bitstream.read_bytes()
    for variable, value, message in [
        ("SLACK_SETUP", "-0.013", "timing is not met (set-up slack -0.013 ns"),
        ("SLACK_HOLD", "-0.2", "hold slack -0.2 ns"),
        ("SLACK_SETUP", "", "Vivado failed"),
        ("PROGRESS", "40%", "Vivado failed"),
        ("TIMED_HZ", "90909090", "Vivado failed"),
    ]:
        with monkeypatch.context() as patch:
            patch.setenv(variable, value)
            assert message in error_of(capsys, "build")
        assert bitstream.read_bytes() == good
    check_manifest(bitstream, BOARD, probe_design(64))


def test_new_code_with_the_same_verilog_needs_no_vivado(vivado, capsys, monkeypatch):
    def rebuilt(changed):
        before = bitstream.read_bytes()
        monkeypatch.setattr(design, "tracker_design", lambda board: changed)
        assert run_json(capsys, "build")["setup_slack_ns"] == 0.25
        check_manifest(bitstream, BOARD, changed)
        return bitstream.read_bytes() != before

    bitstream = Path(run_json(capsys, "build")["bitstream"])
    assert not rebuilt(replace(probe_design(64), fingerprint="renamed"))
    assert rebuilt(probe_design(128))


def test_edited_tcl_is_kept_and_used_until_it_is_out_of_date(vivado, capsys):
    run_json(capsys, "export", "--out", "ours")
    script = Path("ours/bandtrack_design.tcl")
    edited = script.read_bytes().replace(b"\n", b"\r\n") + b"puts {my camera}\r\n"
    script.write_bytes(edited)
    run_json(capsys, "build", "--out", "ours")
    assert "my camera" in Path("ours/bandtrack_build.log").read_text()

    other_board = "build", "--out", "ours", "--board", "kv260"
    assert "bandtrack_design.tcl is out of date" in error_of(capsys, *other_board)
    assert script.read_bytes() == edited
    assert "xck26" in Path("ours/bandtrack_package.tcl").read_text()
    Path(f"{script}.new").replace(script)
    assert run_json(capsys, *other_board)["board"] == "kv260"


def test_two_builds_do_not_share_a_folder(vivado, capsys):
    BUILT.mkdir(parents=True)
    with filelock.FileLock(BUILT / ".bandtrack_build.lock"):
        assert "another build is running" in error_of(capsys, "build")


def test_only_the_filter_is_routed_with_fewer_lanes(monkeypatch):
    board = load_board("zcu104")
    monkeypatch.setattr(report, "synthesise", lambda block, family: block)
    monkeypatch.setattr(report, "place_and_route", lambda block: block)
    monkeypatch.setitem(report.BLOCKS, "filter", lambda config: config.lanes)
    makers = dict.fromkeys(("filter", "train"), lambda: board.core.lanes)
    rows = report.measure(makers, board, True, 1, lambda row: None)
    assert rows == [Row("filter", 4, 1), Row("train", 4, 4)]


def test_each_target_is_checked_at_its_edge():
    at_the_limit = Estimate(Resources(37240, 74480, 187, 119, 0), CellDelay(5.0, ()))
    assert not list(missed_targets(Row("a", at_the_limit, Routed(100.0, ())), BOARD))
    over = Estimate(Resources(37241, 74481, 188, 119.5, 1), CellDelay(5.01, ()))
    assert len(list(missed_targets(Row("a", over, Routed(99.9, ())), BOARD))) == 7
    assert "too big" in next(missed_targets(Row("a", at_the_limit, "too big"), BOARD))


@pytest.mark.slow
def test_synth_reports_each_block_and_the_whole(capsys):
    report = run_json(capsys, "synth", "--check", "--jobs", "1")
    reader, registers = report["blocks"]["reader"], report["blocks"]["registers"]
    assert report["lut"] > reader["lut"] > registers["lut"] > 0
    assert (report["dsp"], report["bram36"], report["uram"]) == (0, 0, 0)
    assert reader["ecp5_mhz"] > 100


@pytest.mark.slow
def test_synth_can_fail_on_a_missed_target(capsys, monkeypatch):
    monkeypatch.setattr(hardware, "load_board", lambda *_: replace(BOARD, clock_mhz=900))
    arguments = "synth", "--block", "registers", "--no-route", "--check"
    assert "ns of cell delay, over 0.56" in error_of(capsys, *arguments)
