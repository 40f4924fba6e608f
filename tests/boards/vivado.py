"""Runs the exported Tcl under tclsh, with vivado.tcl standing in for Vivado."""

import subprocess
from pathlib import Path
from types import SimpleNamespace

STAND_IN = Path(__file__).with_suffix(".tcl")


def record_calls(script):
    lines = subprocess.check_output(["tclsh", STAND_IN, "-source", script], text=True).splitlines()
    return [line.split("\t")[1:] for line in lines if line.startswith("CALL")]


def record_design(folder):
    """The cells, connections and settings of the block design in `folder`."""
    calls = record_calls(folder / "bandtrack_design.tcl")
    design = SimpleNamespace(calls=calls, cells={}, nets=[], buses=[], settings={})
    for name, *words in calls:
        if name == "create_bd_cell":
            design.cells[words[4]] = words[3].split(":")[2] if words[1] == "ip" else words[3]
        elif name in ("connect_bd_net", "connect_bd_intf_net"):
            ends = tuple(tuple(word.split("/")) for word in words)
            (design.nets if name == "connect_bd_net" else design.buses).append(ends)
        elif name == "set_property" and words[0] == "-dict":
            pairs = words[1].split()
            for key, value in zip(pairs[::2], pairs[1::2], strict=True):
                design.settings[words[2], key.removeprefix("CONFIG.")] = value
    design.pins = {end for ends in design.nets + design.buses for end in ends}
    return design
