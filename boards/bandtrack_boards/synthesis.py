"""Resources and timing of a component, from open tools. They are estimates, not Vivado's."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass

from amaranth.lib import wiring

from bandtrack.errors import BandtrackError
from bandtrack_boards import yowasp
from bandtrack_boards.board import Resources
from bandtrack_boards.cell_delay import CellDelay, parse_report, timing_library
from bandtrack_hw.verilog import to_verilog, without_zeroing

# Yosys has delays for this family alone. UltraScale+ is faster, so they err on the safe side.
_TIMED_FAMILY = "xc7"
PROXY_MHZ = 100

# What each cell takes of the part. Memories and shift registers in the fabric use LUTs.
_COSTS: Mapping[str, Mapping[str, float]] = {
    "lut": {
        **{f"LUT{inputs}": 1 for inputs in range(1, 7)},
        **dict.fromkeys(("INV", "SRL16E", "SRLC32E", "RAM64X1S"), 1),
        **dict.fromkeys(("RAM64X1D", "RAM128X1S"), 2),
        **dict.fromkeys(("RAM32M", "RAM64M", "RAM128X1D", "RAM256X1S"), 4),
        **dict.fromkeys(("RAM32M16", "RAM64M8", "RAM256X1D", "RAM512X1S"), 8),
        **dict.fromkeys(("RAM32X16DR8", "RAM64X8SW"), 8),
    },
    "ff": dict.fromkeys(("FDRE", "FDSE", "FDCE", "FDPE"), 1),
    "dsp": {"DSP48E1": 1, "DSP48E2": 1},
    "bram36": {"RAMB36E1": 1, "RAMB36E2": 1, "RAMB18E1": 0.5, "RAMB18E2": 0.5},
    "uram": {"URAM288": 1},
}
_FREE_CELLS = {"BUFG", "CARRY4", "CARRY8", "MUXF7", "MUXF8", "MUXF9", "$scopeinfo"}


@dataclass(frozen=True)
class Estimate:
    resources: Resources
    delay: CellDelay


@dataclass(frozen=True)
class Routed:
    """The clock rate reached on ECP5, and the nets of the path that limits it."""

    megahertz: float
    path: tuple[str, ...]


def synthesise(component: wiring.Component, family: str = "xc7") -> Estimate:
    """Map `component` to `xc7` or `xcup` cells, and time it on `xc7` cells."""
    design = _sources(component)
    timing = _yosys(
        *_mapping(_TIMED_FAMILY),
        # Synthesis leaves behind cell models that have lost their arcs.
        "delete =A:blackbox =A:whitebox t:$scopeinfo",
        "read_verilog -lib -specify timing.v",
        "tee -q -o sta.txt sta",
    )
    made = yowasp.run({**design, "timing.v": timing_library()}, [timing], ["cells.json", "sta.txt"])
    if family != _TIMED_FAMILY:
        made |= yowasp.run(design, [_yosys(*_mapping(family))], ["cells.json"])
    cells = json.loads(made["cells.json"])["design"]["num_cells_by_type"]
    return Estimate(count_resources(cells), parse_report(made["sta.txt"]))


def count_resources(cells: Mapping[str, int]) -> Resources:
    unknown = set(cells).difference(_FREE_CELLS, *_COSTS.values())
    if unknown:
        raise BandtrackError(f"no cost is known for the cells {', '.join(sorted(unknown))}")
    used = {
        kind: sum(cost * cells.get(cell, 0) for cell, cost in costs.items())
        for kind, costs in _COSTS.items()
    }
    return Resources(
        int(used["lut"]), int(used["ff"]), int(used["dsp"]), used["bram36"], int(used["uram"])
    )


def place_and_route(component: wiring.Component) -> Routed:
    """Route `component` alone on an ECP5-85 of speed grade 8, as a proxy for the real parts.

    Only paths from register to register count, so ports should be registered.
    """
    mapping = _yosys(_with_split_nets("synth_ecp5 -top top -json netlist.json"))
    options = (
        "--85k --package CABGA381 --speed 8 --out-of-context --json netlist.json "
        f"--freq {PROXY_MHZ} --timing-allow-fail --seed 1 --report routed.json"
    )
    steps = [mapping, ("nextpnr_ecp5", options.split())]
    report = json.loads(yowasp.run(_sources(component), steps, ["routed.json"])["routed.json"])
    if not report["fmax"]:
        raise BandtrackError("the block has no path from one register to another to time")
    worst = next(
        path["path"]
        for path in report["critical_paths"]
        if "edge" in path["from"] and "edge" in path["to"]
    )
    megahertz = min(clock["achieved"] for clock in report["fmax"].values())
    return Routed(megahertz, tuple(step["net"] for step in worst if "net" in step))


def _mapping(family: str) -> tuple[str, str]:
    return (
        _with_split_nets(f"synth_xilinx -family {family} -top top -flatten -noiopad"),
        "tee -q -o cells.json stat -json",
    )


def _with_split_nets(script: str) -> str:
    """Mapping to LUTs can stop on a clash between the names of bits, unless buses are split."""
    return f"{script} -run :map_luts; splitnets; {script} -run map_luts:"


def _yosys(*commands: str) -> yowasp.Step:
    return "yosys", ["-p", "; ".join(["read_verilog top.v", *commands])]


def _sources(component: wiring.Component) -> dict[str, str]:
    return {"top.v": without_zeroing(to_verilog(component))}
