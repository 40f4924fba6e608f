"""Normalisation against its model, and against float.

Parameters: the block's `latency` and `cell_clocks`, and `cases`, each with `histograms`, `floor`,
`clip` and `reference`, which is the shares in float, in the block's units.
"""

from typing import Any

import cocotb
import numpy as np

from bandtrack.fixed.features.normalise import normalise
from bandtrack_sim.bench import Bench, Sink, Source, parameters
from bandtrack_sim.cells import send_paced
from bandtrack_sim.flows import words


async def _send(bench: Bench, source: Source, case: Any, rows: int | None = None) -> None:
    bench["floor"], bench["clip"] = case["floor"], case["clip"]
    bins = np.concatenate(case["histograms"])
    bursts = [words(row) for row in bins.swapaxes(0, 1)]
    await send_paced(bench, source, bursts[:rows], parameters()["cell_clocks"] * len(bursts))


async def _check(bench: Bench, source: Source, sink: Sink, case: Any) -> None:
    await _send(bench, source, case)
    expected = words(normalise(np.array(case["histograms"]), case["floor"], case["clip"]))
    found = await sink.receive(len(expected))
    assert found == expected
    error = np.transpose(found) - case["reference"]
    assert error.min() > -1.001 and error.max() < 0.001, (
        "shares are not the float ones, rounded down"
    )


@cocotb.test()
@cocotb.parametrize(gaps=[0.0, 0.9])
async def frames_in_turn(dut: Any, gaps: float) -> None:
    bench = await Bench.start(dut)
    source, sink = bench.source("i", gaps), bench.sink("o")
    cases = parameters()["cases"][: 1 if gaps else None]
    for case in cases:
        await _check(bench, source, sink, case)
    await bench.finish()
    grid = np.shape(cases[0]["histograms"])[-1]
    assert sink.cycles[0] - source.cycles[2 * grid - 1] == parameters()["latency"]
    if not gaps:
        assert set(np.diff(sink.cycles[: grid**2])) == {parameters()["cell_clocks"]}


@cocotb.test()
async def reset_mid_frame(dut: Any) -> None:
    bench = await Bench.start(dut)
    source, sink = bench.source("i"), bench.sink("o")
    first, second = parameters()["cases"][:2]
    await _send(bench, source, first, rows=3)
    await bench.reset()
    await _check(bench, source, sink, second)
    await bench.finish()
