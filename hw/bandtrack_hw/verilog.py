"""Verilog from any Amaranth component."""

import os
import re
from typing import Any

import platformdirs
from amaranth.back import verilog
from amaranth.lib import wiring

from bandtrack import cache_file

# Yosys leaves operands to be widened by Verilog's own rules, and writes cases with no default
# after an assignment that covers them. A port may be named like a C++ word. None is a fault.
_WAIVERS = "".join(
    f"/* verilator lint_off {rule} */\n" for rule in ("WIDTH", "CASEINCOMPLETE", "SYMRSVDWORD")
)
# Yosys marks the wires beside a register with its first value, which the `reg` itself declares.
# To Vivado, INIT is a property of primitives.
_INIT_ATTRIBUTE = re.compile(r"^ *\(\* init = \S+ \*\)\n", re.MULTILINE)
_ZEROED = re.compile(r"  initial begin\n(?: +\S+ ?\[\d+\] = \d+'h0+;\n)+  end\n")


def to_verilog(component: wiring.Component, name: str = "top", platform: Any = None) -> str:
    """Verilog-2005 for `component`, as module `name`, with no path of this machine in it.

    A member `i.valid` becomes the port `i__valid`. `clk` and `rst` (synchronous, active high)
    are added if the component has registers.
    """
    # A system Yosys would otherwise win, and the text would depend on the machine.
    os.environ["AMARANTH_USE_YOSYS"] = "builtin"
    # That Yosys runs on Wasmtime, which stops if it cannot make its cache folder.
    folder = platformdirs.user_cache_path("wasmtime")
    if (usable := cache_file.writable(folder)) != folder:
        os.environ["XDG_CACHE_HOME"] = str(usable)
    text = verilog.convert(component, name=name, platform=platform, emit_src=False)
    return _WAIVERS + _INIT_ATTRIBUTE.sub("", text)


def without_zeroing(text: str) -> str:
    """Verilog less the line that zeroes each word of a memory, which tools are slow to read."""
    return _ZEROED.sub("", text)
