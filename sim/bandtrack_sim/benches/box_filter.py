"""The likelihood's box filter against its model."""

from typing import Any

import cocotb

from bandtrack.fixed.admm import add_box_filter
from bandtrack.fixed.arithmetic import Clamp
from bandtrack.fixed.program import BOX_FILTER, BOX_WEIGHT
from bandtrack_sim.flows import FlowBench, load_tables


@cocotb.test()
@cocotb.parametrize(gaps=[0.0, 0.4])
async def every_kind_of_filter(dut: Any, gaps: float) -> None:
    flows = await FlowBench.start(dut, gaps)
    shape = flows.rng.integers(*BOX_FILTER.limits, flows.shape[2:])
    await load_tables(flows.bench, {"box_filter": shape})
    await flows.interrupt(flows.words(flows.noise())[1:])
    for filters in flows.stimuli():
        box_weight = flows.bench["box_weight"] = (
            int(flows.rng.integers(1 << BOX_WEIGHT.fraction)) if gaps else BOX_WEIGHT.limits[1]
        )
        clamp = Clamp(flows.config.word_bits)
        expected = add_box_filter(filters, shape, box_weight, flows.config, clamp)
        assert await flows.exchange(flows.words(filters)) == flows.words(expected)
        assert flows.clamped == bool(clamp.count)
