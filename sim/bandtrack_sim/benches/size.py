"""The moments against their model."""

from typing import Any

import cocotb
import numpy as np

from bandtrack.fixed.program import EMPHASIS, MAPS, MOMENT_WEIGHT
from bandtrack.fixed.size import moments
from bandtrack_sim.flows import FlowBench, load_tables


@cocotb.test()
@cocotb.parametrize(gaps=[0.0, 0.7])
async def every_kind_of_map(dut: Any, gaps: float) -> None:
    """Without gaps, weights are at full scale and each sample is its own template."""
    flows = await FlowBench.start(dut, gaps)
    config = flows.config
    low, high = (
        MOMENT_WEIGHT.limits if gaps else (MOMENT_WEIGHT.limits[0], MOMENT_WEIGHT.limits[0] + 1)
    )
    names = [name for name, form in MAPS.items() if form == MOMENT_WEIGHT]
    maps = {name: flows.rng.integers(low, high, flows.shape[2:]) for name in names}
    emphasis = EMPHASIS.limits[1] - np.arange(config.pairs) * bool(gaps)
    await load_tables(flows.bench, {**maps, "emphasis": emphasis})
    await flows.interrupt(flows.compared(*[flows.noise()] * 3)[1:], run=config.grid**2)

    for sample in flows.stimuli():
        template = flows.noise(headroom=4) if gaps else sample
        (found,) = await flows.exchange(
            flows.compared(sample, template, flows.noise()), run=config.grid**2
        )
        assert tuple(found.values()) == moments(sample, template, maps, emphasis, config)
        assert flows.bench["o.payload"] == found, "the result did not hold"
