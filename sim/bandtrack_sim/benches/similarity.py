"""The inner products against their model."""

from typing import Any

import cocotb
import numpy as np

from bandtrack.fixed.program import TAPER
from bandtrack.fixed.similarity import similarity
from bandtrack_sim.flows import FlowBench, load_tables

_ONE = 1 << TAPER.fraction


@cocotb.test()
@cocotb.parametrize(gaps=[0.0, 0.4])
async def every_kind_of_map(dut: Any, gaps: float) -> None:
    """Without gaps, the support is 1 and each sample is its own template."""
    flows = await FlowBench.start(dut, gaps)
    config, grid = flows.config, flows.shape[2:]
    support = flows.rng.integers(0, _ONE, grid, endpoint=True) if gaps else np.full(grid, _ONE)
    await load_tables(flows.bench, {"support": support})
    await flows.interrupt(flows.compared(*[flows.noise()] * 3)[1:])

    faint = flows.noise(headroom=config.word_bits - 6)
    cases = [(faint, -faint, faint // 2), (faint, faint, -np.sign(faint) << config.word_bits - 2)]
    for sample in flows.stimuli():
        cases.append((sample, flows.noise(headroom=2) if gaps else sample, flows.noise()))
    for maps in cases:
        (found,) = await flows.exchange(flows.compared(*maps))
        assert found == similarity(*maps, support, config)
        assert flows.bench["o.payload"] == found, "the result did not hold"
