"""Proves rules.py with SymbiYosys, and shows that each proof can fail. `make proofs` runs it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bandtrack_hw.lib.formal import PROVING
from tests.hw.axi.rules import RULES
from tests.hw.benches import ROOT
from tests.hw.faults import SOURCE, Fault

TOOLS = Path(sys.executable).parent
INDUCTION_CLOCKS = {"read-64": 6, "read-128": 6, "write-64": 2, "write-128": 2, "lite": 7}
# Enough for a request to reach the bus, and to wait there. A search ends at its first failure.
SEARCH_CLOCKS = 18
JOB = """
[options]
mode {mode}
depth {clocks}
[engines]
smtbmc --unroll z3
[script]
read_rtlil design.il
prep -flatten -top top
[files]
design.il
"""
FAULTS = [
    Fault("read-64", "past-limit", "axi/bursts.py", "]) < self.limit", "]) <= self.limit"),
    Fault("read-128", "under-base", "axi/bursts.py", "eq(above & below)", "eq(below)"),
    Fault("read-64", "past-page", "axi/bursts.py", "eq(tail - head[:BURST_BITS])", "eq(tail)"),
    Fault("read-64", "withdrawn", "axi/reader.py", "ready.eq(axi.arready)", "ready.eq(1)"),
    Fault("read-64", "idle-early", "axi/reader.py", "quiet & (draining | empty)", "draining"),
    Fault("write-128", "unfenced", "axi/writer.py", "burst.valid & burst.p.allowed", "burst.valid"),
    Fault("write-64", "withdrawn", "axi/writer.py", "ready.eq(axi.awready)", "ready.eq(1)"),
    Fault("write-64", "lost-beat", "axi/writer.py", "ready.eq(self.axi.wready)", "ready.eq(1)"),
    Fault("write-64", "last", "axi/writer.py", "last.eq(left == 1)", "last.eq(left == 2)"),
    Fault("write-64", "stray-beat", "axi/writer.py", "sending & allowed & ", "sending & "),
    Fault("write-64", "deaf", "axi/writer.py", "bready.eq(1)", "bready.eq(quiet)"),
    Fault("write-64", "idle-early", "axi/writer.py", "~sending & (owed == 0))", "~sending)"),
    Fault("lite", "withdrawn", "axi/register_file.py", "axi.rvalid & axi.rready", "axi.rvalid"),
    Fault("lite", "early", "axi/register_file.py", "have_address & have_word & ~", "have_word & ~"),
    Fault("lite", "unanswered", "axi/register_file.py", "If(decoded)", "If(decoded & whole)"),
]


def check(folder, mode, clocks, *design):
    """SymbiYosys's log. A copy of the HDL in `folder` is used in place of the checkout's."""
    path = os.pathsep.join(filter(None, (str(folder), os.environ.get("PYTHONPATH"))))
    rtlil = subprocess.check_output(
        [sys.executable, "-m", "tests.hw.axi.rules", *design],
        cwd=ROOT,
        env={**os.environ, "PYTHONPATH": path},
    )
    (folder / "design.il").write_bytes(rtlil)
    (folder / "job.sby").write_text(JOB.format(mode=mode, clocks=clocks))
    tools = {"yosys": "yosys", "smtbmc": "yosys-smtbmc", "witness": "yosys-witness"}
    options = [f"--{role}={TOOLS / f'yowasp-{tool}'}" for role, tool in tools.items()]
    command = [TOOLS / "yowasp-sby", *options, "-j1", "job.sby"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


@pytest.mark.parametrize("name", RULES)
def test_the_rules_hold_in_every_clock(name, tmp_path):
    log = check(tmp_path, "prove", INDUCTION_CLOCKS[name], name, PROVING)
    assert "successful proof by k-induction" in log, log


@pytest.mark.parametrize("fault", FAULTS, ids=str)
def test_a_planted_fault_breaks_a_rule(fault, tmp_path):
    """The inner invariants are left out, so it takes a run from reset that shows on the pins."""
    copy = shutil.copytree(SOURCE, tmp_path / SOURCE.name)
    (copy / fault.file).write_text(fault.planted())
    log = check(tmp_path, "bmc", SEARCH_CLOCKS, fault.block)
    assert re.search(r"failed assertion .*rules\.py", log), log
