"""The rival peak against its model."""

from typing import Any

import cocotb
import numpy as np

from bandtrack.arrays import Ints
from bandtrack.fixed.peak import rival
from bandtrack.pipeline.layout import rival_distance
from bandtrack_sim.flows import FlowBench


async def _check(flows: FlowBench, response: Ints, row: int, column: int) -> None:
    await flows.send(response.ravel().tolist())
    flows.bench["cell.payload"] = {"row": row, "column": column}
    await flows.bench.pulse("cell.valid")
    expected = rival(response, row, column, rival_distance(len(response)))
    assert await flows.collect() == [expected]
    assert flows.bench["o.payload"] == expected, "the result did not hold"


@cocotb.test()
@cocotb.parametrize(gaps=[0.0, 0.4])
async def every_kind_of_response(dut: Any, gaps: float) -> None:
    flows = await FlowBench.start(dut, gaps)
    grid = flows.config.grid
    await flows.interrupt(flows.noise()[0, 0].ravel().tolist())
    for maps in flows.stimuli():
        await _check(flows, maps[0, 0], *flows.rng.integers(0, grid, 2).tolist())


@cocotb.test()
async def each_edge_of_a_peak_that_wraps(dut: Any) -> None:
    """The response falls away from the peak, least of all on one side."""
    flows = await FlowBench.start(dut)
    grid = flows.config.grid
    row, column = 0, grid - 1
    down, across = (np.indices((grid, grid)) - [[[row]], [[column]]] + grid // 2) % grid - grid // 2
    for slope in (down, -down, across, -across):
        await _check(flows, slope - 4 * (abs(down) + abs(across)), row, column)
