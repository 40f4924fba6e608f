"""Projection and taper against their model.

Parameters: `config`, `window`, the block's `latency` and `cell_clocks`, and `cases`, each with
`cues`, `projection`, `gains` and whether it `saturates`.
"""

from typing import Any

import cocotb
import numpy as np

from bandtrack.fixed.arithmetic import Clamp
from bandtrack.fixed.features.projection import channel_gains, project, taper
from bandtrack_sim.bench import Bench, Sink, Source, parameters
from bandtrack_sim.cells import config, given, load_output_tables, send_paced
from bandtrack_sim.flows import lane_words, words


async def _send(bench: Bench, source: Source, case: Any) -> None:
    await load_output_tables(bench, np.array(case["projection"]))
    bench["gradient_gain"], bench["colour_gain"] = case["gains"]
    await bench.pulse("start")
    cells = [[cell] for cell in words(np.array(case["cues"]))]
    await send_paced(bench, source, cells, parameters()["cell_clocks"])


async def _check(bench: Bench, source: Source, sink: Sink, case: Any) -> int:
    await _send(bench, source, case)
    clamp = Clamp(config().word_bits)
    channels = project(np.array(case["cues"]), np.array(case["projection"]), config(), clamp)
    gains = channel_gains(config().channels, *case["gains"])
    expected = lane_words(taper(channels, gains, given("window"), clamp), config().lanes)
    assert await sink.receive(len(expected)) == expected
    assert bench["saturated"] == bool(clamp.count) == case["saturates"]
    return len(expected)


@cocotb.test()
async def frames_in_turn(dut: Any) -> None:
    bench = await Bench.start(dut)
    source, sink = bench.source("i"), bench.sink("o")
    for case in parameters()["cases"]:
        count = await _check(bench, source, sink, case)
        assert sink.cycles[-count] - source.cycles[-1] == parameters()["latency"]
        assert sink.cycles[-1] - sink.cycles[-count] == count - 1
    await bench.finish()
    assert min(np.diff(source.cycles)) == parameters()["cell_clocks"]


@cocotb.test()
async def stalls_after_a_reset_mid_output(dut: Any) -> None:
    bench = await Bench.start(dut)
    source, sink = bench.source("i", 0.5), bench.sink("o", 0.7)
    first, second = parameters()["cases"][:2]
    await _send(bench, source, second)
    await sink.receive(9)
    await bench.reset()
    await _check(bench, source, sink, first)
    await bench.finish()
