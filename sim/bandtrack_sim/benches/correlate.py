"""The correlation's sums against their model. The parameter `shift` is the block's."""

from typing import Any

import cocotb

from bandtrack.fixed.correlate import correlate
from bandtrack_sim.bench import parameters
from bandtrack_sim.flows import FlowBench, words


@cocotb.test()
@cocotb.parametrize(gaps=[0.0, 0.4])
async def every_kind_of_map(dut: Any, gaps: float) -> None:
    flows = await FlowBench.start(dut, gaps)
    await flows.interrupt(flows.side_by_side(filter=flows.noise(), sample=flows.noise()))
    for sample in flows.stimuli():
        filters = flows.noise() if gaps else sample
        expected = correlate(filters, sample, parameters()["shift"])
        operands = flows.side_by_side(filter=filters, sample=sample)
        assert await flows.exchange(operands) == words(expected)
