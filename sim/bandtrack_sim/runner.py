"""Run a cocotb bench on the Verilog of a component."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from amaranth import Shape, Value
from amaranth.lib import data, wiring
from cocotb_tools.runner import Runner, get_runner

from bandtrack.errors import BandtrackError
from bandtrack_hw.tools import require_programs
from bandtrack_hw.verilog import to_verilog
from bandtrack_sim import vectors
from bandtrack_sim.bench import JOB_VARIABLE

_TOP = "top"
_VECTORS = "vectors.txt"
_OLDEST_VERILATOR = 5.036
_WAVES = {"icarus": "dump.fst", "verilator": "dump.vcd"}
_BUILD_ARGUMENTS = {
    # Under cocotb's own -g2012, Amaranth's `always @*` blocks stay X until an input changes.
    "icarus": ["-g2005"],
    "verilator": ["-Wno-fatal"],
}
# Left alone, cocotb rewrites the assertions of every import, NumPy's too, on each run.
_ENVIRONMENT = {"COCOTB_REWRITE_ASSERTION_FILES": "bandtrack_sim/*.py benches/*.py *_bench.py"}
# cocotb's own dump module is SystemVerilog, which -g2005 refuses.
_DUMP_MODULE = f"""module dump;
  initial begin $dumpfile("{_WAVES["icarus"]}"); $dumpvars(0, {_TOP}); end
endmodule
"""


class BenchError(AssertionError):
    """A bench failed, or ran no test."""


def run_bench(
    component: wiring.Component,
    bench: str,
    parameters: Mapping[str, Any] | None = None,
    *,
    tests: str | None = None,
    seed: int = 0,
) -> list[str]:
    """Run the cocotb tests of a module on `component`, and return their names.

    `bench` is a module of `bandtrack_sim.benches`, or a dotted name. `parameters` reach it as
    JSON, and `tests` is a regular expression that picks among its tests.

    The variable `SIM` names the simulator: `icarus` (the default) or `verilator`. If `WAVEFORMS`
    names a folder, the run leaves `<bench>.fst` (or `.vcd`) there, whether it passes or not.
    If `VECTORS` does, a run that passes leaves `<bench>/` there, for any other simulator.
    """
    simulator = os.environ.get("SIM", "icarus")
    _check_simulator(simulator)
    waveforms, vector_folder = os.environ.get("WAVEFORMS"), os.environ.get("VECTORS")
    if vector_folder and simulator != "icarus":
        raise BandtrackError("VECTORS needs SIM=icarus, which marks undefined outputs as x")
    ports = _ports(component)
    job = {"parameters": dict(parameters or {}), "ports": ports, "seed": seed}
    watchers = {"dump": _DUMP_MODULE} if waveforms and simulator == "icarus" else {}
    if vector_folder:
        watchers["recorder"] = vectors.recorder(ports, _VECTORS)
    with tempfile.TemporaryDirectory(prefix="bandtrack-bench-") as name:
        folder = Path(name)
        (folder / "job.json").write_text(json.dumps(job, default=lambda v: np.asarray(v).tolist()))
        (folder / "top.v").write_text(to_verilog(component, _TOP))
        module = bench if "." in bench else f"bandtrack_sim.benches.{bench}"
        runner = _build(simulator, folder, watchers, waves=bool(waveforms))
        # Under pytest, cocotb exits when a test fails. The results file says more.
        with suppress(SystemExit):
            runner.test(
                test_module=module,
                hdl_toplevel=_TOP,
                test_filter=tests,
                seed=seed,
                extra_env={JOB_VARIABLE: str(folder / "job.json"), **_ENVIRONMENT},
                results_xml=str(folder / "results.xml"),
                waves=bool(waveforms),
            )
        if waveforms:
            dump = folder / _WAVES[simulator]
            _keep(dump, Path(waveforms) / f"{bench}{dump.suffix}")
        passed = _passed(folder / "results.xml", bench)
        if vector_folder:
            (folder / "replay.v").write_text(vectors.replay(ports, _VECTORS))
            for file in ("top.v", "replay.v", _VECTORS):
                _keep(folder / file, Path(vector_folder) / bench / file)
        return passed


def _keep(source: Path, target: Path) -> None:
    if source.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)


def _check_simulator(simulator: str) -> None:
    if simulator not in _BUILD_ARGUMENTS:
        raise BandtrackError(f"SIM={simulator}: choose from {', '.join(_BUILD_ARGUMENTS)}")
    require_programs("a bench", "iverilog" if simulator == "icarus" else "verilator")
    if simulator == "verilator":
        found = subprocess.check_output(["verilator", "--version"], text=True).split()[1]
        if float(found) < _OLDEST_VERILATOR:
            raise BandtrackError(
                f"cocotb needs Verilator {_OLDEST_VERILATOR} or later, such as conda-forge's, "
                f"and this is {found}: unset SIM to use Icarus"
            )


def _build(simulator: str, folder: Path, watchers: Mapping[str, str], waves: bool) -> Runner:
    """`watchers` are further top modules, by name."""
    runner = get_runner(simulator)
    sources, arguments = [folder / "top.v"], list(_BUILD_ARGUMENTS[simulator])
    for name, text in watchers.items():
        sources.append(folder / f"{name}.v")
        sources[-1].write_text(text)
        arguments += ["-s", name]
    runner.build(
        sources=sources,
        hdl_toplevel=_TOP,
        build_dir=folder,
        build_args=arguments,
        timescale=("1ns", "1ps"),
        waves=waves and simulator == "verilator",
    )
    return runner


def _passed(results: Path, bench: str) -> list[str]:
    if not results.exists():
        raise BenchError(f"bench {bench} did not finish: see the simulator's output")
    passed, failures = [], []
    for case in ElementTree.parse(results).iter("testcase"):
        problems = [*case.iter("failure"), *case.iter("error")]
        if problems:
            failures.append(f"{case.get('name')}: {problems[0].get('message', 'failed')}")
        elif case.find("skipped") is None:
            passed.append(case.attrib["name"])
    if failures:
        raise BenchError(f"bench {bench} failed\n" + "\n".join(failures))
    if not passed:
        raise BenchError(f"bench {bench} ran no test")
    return passed


def _ports(component: wiring.Component) -> dict[str, Any]:
    """Each port's direction and layout, so that a bench needs no second description of them."""
    return {
        "__".join(map(str, path)): {
            "input": member.flow == wiring.In,
            "layout": _layout(member.shape),
        }
        for path, member, value in component.signature.flatten(component)
        if len(Value.cast(value))
    }


def _layout(shape: Any) -> dict[str, Any]:
    if isinstance(shape, type) and issubclass(shape, data.View):
        shape = data.Layout.cast(shape)
    plain = Shape.cast(shape)
    layout: dict[str, Any] = {"width": plain.width, "signed": plain.signed}
    if isinstance(shape, data.ArrayLayout):
        layout.update(length=shape.length, element=_layout(shape.elem_shape))
    elif isinstance(shape, data.Layout):
        layout["fields"] = {name: [field.offset, _layout(field.shape)] for name, field in shape}
    return layout
