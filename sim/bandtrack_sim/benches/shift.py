"""The recentring against its model."""

from typing import Any

import cocotb

from bandtrack.fixed.arithmetic import Clamp
from bandtrack.fixed.program import SHIFT
from bandtrack.fixed.shift import recentre
from bandtrack_sim.flows import FlowBench


@cocotb.test()
@cocotb.parametrize(gaps=[0.0, 0.4])
async def every_kind_of_map(dut: Any, gaps: float) -> None:
    flows = await FlowBench.start(dut, gaps)
    await flows.interrupt(flows.words(flows.noise())[1:])
    for sample in flows.stimuli():
        y, x = flows.rng.integers(*SHIFT.limits, 2).tolist() if gaps else SHIFT.limits
        flows.bench["shift_y"], flows.bench["shift_x"] = y, x
        clamp = Clamp(flows.config.word_bits)
        expected = recentre(sample, (y, x), flows.config, clamp)
        assert await flows.exchange(flows.words(sample)) == flows.words(expected)
        assert flows.clamped == bool(clamp.count)
