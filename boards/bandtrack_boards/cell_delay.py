"""The longest path through 7-series cells, by Yosys's `sta`, without routing.

As shipped, `sta` drops every timing arc that has a condition, which takes in the clock-to-output
arcs of flip-flops, multipliers and memories. It then reports a tiny delay with no error. So the
netlist is timed against a copy of Yosys's own cell library with those conditions taken out.
"""

import re
from dataclasses import dataclass

from bandtrack.errors import BandtrackError
from bandtrack_boards.yowasp import package_folder

# Yosys has no delays for single-port LUT RAM. These are the worst of its RAM128X1D, in ps.
_SINGLE_PORT_RAM = """
module {name}(output O, input {address}, input D, WE, WCLK);
  parameter INIT = 0, IS_WCLK_INVERTED = 0;
  specify
    (WCLK => O) = 1545; {arcs}
    $setup(D, posedge WCLK, 453); $setup(WE, posedge WCLK, 654);
  endspecify
endmodule
"""
_SINGLE_PORT_ADDRESSES = {
    "RAM64X1S": [f"A{bit}" for bit in range(6)],
    "RAM128X1S": [f"A{bit}" for bit in range(7)],
    "RAM256X1S": ["A"],
}


@dataclass(frozen=True)
class CellDelay:
    """Clock edge to the end of set-up, and the cells and named nets on the way, first to last."""

    nanoseconds: float
    path: tuple[str, ...]


def timing_library() -> str:
    """Yosys's Xilinx cells with every rising-edge arc unconditional."""
    text = (package_folder("yosys") / "share/xilinx/cells_sim.v").read_text()
    # Synthesis uses neither falling edges nor the output registers of block RAM.
    text = re.sub(
        r"(?m)^ *(if \(.*\(negedge |\$setup\(.*negedge |if \(\|DO[AB]_REG\)).*$", "", text
    )
    text = re.sub(r"if \(.*\) *\(posedge (\w+) => \((\S+) *:.*?\)\) *=", r"(\1 *> \2) =", text)
    text = re.sub(r"(\$setup\(.*posedge \w+) *&&&[^,]*,", r"\1,", text)
    # Arcs that differed only in their conditions are now twins, which Yosys refuses.
    text = re.sub(r"(?m)^( *\(\w+ \*> \S+\) =).*\n(?=(?:\s|//.*)*\1)", "", text)
    for name, pins in _SINGLE_PORT_ADDRESSES.items():
        text = re.sub(rf"(?s)module {name} .*?endmodule", "", text)
        text += _SINGLE_PORT_RAM.format(
            name=name,
            address="[7:0] A" if pins == ["A"] else ", ".join(pins),
            arcs=" ".join(f"({pin} *> O) = 1039;" for pin in pins),
        )
    return text


def parse_report(report: str) -> CellDelay:
    """Read the output of `sta`, refusing one in which a cell went untimed."""
    untimed = re.findall(r"(?:Module|Cell type) '(.*?)' (?:has no timing arcs|not recog)", report)
    if untimed:
        raise BandtrackError(f"Yosys has no delays for {', '.join(sorted(set(untimed)))}")
    latest = re.search(r"Latest arrival time in '.*' is (\d+):\n((?s:.*?))\n\n", report)
    if latest is None:
        return CellDelay(0.0, ())
    # The clock buffer delays the launching and the capturing edge alike.
    buffer = re.search(r"(\d+) .*\(BUFG\.", latest[2])
    start = int(buffer[1]) if buffer else 0
    path = []
    for line in reversed(latest[2].splitlines()):
        if cell := re.match(r" *(\d+) .*\((\w+\.\S+)\)$", line):
            if not cell[2].startswith("BUFG"):
                path.append(f"{(int(cell[1]) - start) / 1000:.2f} ns {cell[2]}")
        elif net := re.match(r" *\\(\S+)", line):
            path.append(net[1])
    return CellDelay((int(latest[1]) - start) / 1000, tuple(path))
