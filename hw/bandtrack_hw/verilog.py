"""Verilog from any Amaranth component."""

import os
import re

from amaranth.back import verilog
from amaranth.lib import wiring

# Yosys leaves operands to be widened by Verilog's own rules, and writes cases with no default
# after an assignment that covers them. A port may be named like a C++ word. None is a fault.
_WAIVERS = "".join(
    f"/* verilator lint_off {rule} */\n" for rule in ("WIDTH", "CASEINCOMPLETE", "SYMRSVDWORD")
)
_ZEROED = re.compile(r"  initial begin\n(?: +\S+ ?\[\d+\] = \d+'h0+;\n)+  end\n")


def to_verilog(component: wiring.Component, name: str = "top") -> str:
    """Verilog-2005 for `component`, as module `name`, with no path of this machine in it.

    A member `i.valid` becomes the port `i__valid`. `clk` and `rst` (synchronous, active high)
    are added if the component has registers.
    """
    # A system Yosys would otherwise win, and the text would depend on the machine.
    os.environ["AMARANTH_USE_YOSYS"] = "builtin"
    return _WAIVERS + str(verilog.convert(component, name=name, emit_src=False))


def without_zeroing(text: str) -> str:
    """Verilog less the line that zeroes each word of a memory, which tools are slow to read."""
    return _ZEROED.sub("", text)
