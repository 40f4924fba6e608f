"""The correlation's sums against their model. The parameter `shift` is the block's."""

from typing import Any

import cocotb

from bandtrack.arrays import Ints
from bandtrack.fixed.correlate import correlate
from bandtrack_sim.bench import parameters
from bandtrack_sim.flows import FlowBench, words


def _operands(filters: Ints, sample: Ints) -> list[Any]:
    return [{"filter": f, "sample": s} for f, s in zip(words(filters), words(sample), strict=True)]


@cocotb.test()
@cocotb.parametrize(gaps=[0.0, 0.4])
async def every_kind_of_map(dut: Any, gaps: float) -> None:
    flows = await FlowBench.start(dut, gaps)
    await flows.interrupt(_operands(flows.noise(), flows.noise()))
    for sample in flows.stimuli():
        filters = flows.noise() if gaps else sample
        expected = correlate(filters, sample, parameters()["shift"])
        assert await flows.exchange(_operands(filters, sample)) == words(expected)
