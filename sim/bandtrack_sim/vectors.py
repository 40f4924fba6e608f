"""Test vectors for another simulator: a bench's ports, clock by clock, and a bench to replay them.

Both sides are plain Verilog-2005, so that the replay needs no Python.
"""

from collections.abc import Mapping
from typing import Any

Ports = Mapping[str, Mapping[str, Any]]

_RECORDER = """module recorder;
  integer file;
  initial file = $fopen("{file}", "w");
  always @(posedge top.clk) $fdisplay(file, "%b %b", {{{inputs}}}, {{{outputs}}});
endmodule
"""
_REPLAY = """// Replays {file} on the module `top`, and prints PASS or FAIL.
// Each line holds the inputs, then the outputs, just before a rising edge. An x is not compared.
module replay;
  reg clk = 0;
  reg [{input_bits}-1:0] inputs, line;
  reg [{output_bits}-1:0] expected;
  wire [{output_bits}-1:0] outputs;
  integer file, place, cycle = 0, errors = 0;

  top dut (
    .clk(clk),
{connections}
  );

  initial begin
    file = $fopen("{file}", "r");
    while ($fscanf(file, "%b %b", line, expected) == 2) begin
      inputs = line;
      #1 for (place = 0; place < {output_bits}; place = place + 1)
        if (expected[place] !== 1'bx && expected[place] !== outputs[place]) begin
          if (errors == 0) $display("cycle %0d: %b, expected %b", cycle, outputs, expected);
          errors = errors + 1;
        end
      clk = 1;
      #1 clk = 0;
      cycle = cycle + 1;
    end
    if (errors == 0 && cycle > 0) $display("PASS: %0d cycles", cycle);
    else $display("FAIL: %0d bits in %0d cycles", errors, cycle);
    $finish;
  end
endmodule
"""


def recorder(ports: Ports, file: str) -> str:
    """A second top module that writes the vectors."""
    inputs, outputs = (
        ", ".join(f"top.{name}" for name in reversed(side)) for side in _sides(ports).values()
    )
    return _RECORDER.format(file=file, inputs=inputs, outputs=outputs)


def replay(ports: Ports, file: str) -> str:
    connections, bits = [], {}
    for vector, side in _sides(ports).items():
        low = 0
        for name, width in side.items():
            connections.append(f"    .{name}({vector}[{low + width - 1}:{low}])")
            low += width
        bits[vector] = low
    return _REPLAY.format(
        file=file,
        input_bits=bits["inputs"],
        output_bits=bits["outputs"],
        connections=",\n".join(connections),
    )


def _sides(ports: Ports) -> dict[str, dict[str, int]]:
    """The widths of the inputs and of the outputs, each from bit 0 up."""
    sides: dict[str, dict[str, int]] = {"inputs": {"rst": 1}, "outputs": {}}
    for name, port in ports.items():
        sides["inputs" if port["input"] else "outputs"][name] = port["layout"]["width"]
    return sides
