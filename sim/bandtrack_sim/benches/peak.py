"""The peak's search and refinement against their model."""

from typing import Any

import cocotb
import numpy as np

from bandtrack.arrays import Ints
from bandtrack.fixed.peak import peak
from bandtrack.fixed.program import TAPER
from bandtrack_sim.flows import FlowBench, load_tables


async def _find(flows: FlowBench, response: Ints) -> tuple[int, ...]:
    (found,) = await flows.exchange(response.ravel().tolist())
    assert flows.bench["o.payload"] == found, "the result did not hold"
    return found["y"], found["x"], found["height"], found["cell"]["row"], found["cell"]["column"]


@cocotb.test()
@cocotb.parametrize(gaps=[0.0, 0.4])
async def every_kind_of_response(dut: Any, gaps: float) -> None:
    """Under an uneven prior the winner may lie on a slope or in a dip. An even one leaves ties."""
    flows = await FlowBench.start(dut, gaps)
    grid = flows.shape[2:]
    prior = flows.rng.integers(*TAPER.limits, grid) if gaps else np.full(grid, 1 << TAPER.fraction)
    await load_tables(flows.bench, {"prior": prior})
    await flows.interrupt(flows.noise()[0, 0].ravel().tolist())

    responses = [maps[0, 0] for maps in flows.stimuli()]
    responses += [flows.noise(flows.config.word_bits - 3)[0, 0], -abs(flows.noise()[0, 0]) // 2 - 1]
    for corner in ((0, -1), (-1, 0), (-1, -1), (grid[0] // 2, grid[0] // 2 - 1)):
        responses.append(flows.noise(headroom=2)[0, 0])
        responses[-1][corner] = 1 << (flows.config.word_bits - 2)
    for response in responses:
        assert await _find(flows, response) == peak(response, prior)

    flows.bench["anywhere"] = 1
    for response in (flows.noise()[0, 0], flows.noise()[0, 0], responses[-1]):
        assert await _find(flows, response) == peak(response, 1)

    flows.bench["restart"] = 1
    response = flows.noise()[0, 0]
    response[0, 0] = (1 << (flows.config.word_bits - 1)) - 9
    response[1, 1] = response[0, 0] + 8
    assert await _find(flows, response) == (0, 0, response[0, 0], 0, 0)
