"""The model's update against the fixed model's."""

from typing import Any

import cocotb
import numpy as np

from bandtrack.fixed.admm import anchored, blend
from bandtrack.fixed.arithmetic import round_shift
from bandtrack.fixed.program import TAPER
from bandtrack_sim.flows import FlowBench

_ONE = 1 << TAPER.fraction


@cocotb.test()
@cocotb.parametrize(gaps=[0.0, 0.4])
async def a_run_of_samples(dut: Any, gaps: float) -> None:
    flows = await FlowBench.start(dut, gaps)
    bench, guard = flows.bench, flows.config.guard_bits
    bench["rate"] = _ONE // 3
    await flows.interrupt(flows.words(flows.noise())[1:])

    goals = flows.watch("goal")
    first, model = flows.noise(), np.zeros(flows.shape, np.int64)
    for index, sample in enumerate([first, *flows.stimuli()]):
        anchor, rate = flows.rng.integers(1, _ONE, 2).tolist() if gaps else (index % 2 * _ONE, _ONE)
        rate = rate if index else _ONE
        bench["restart"], bench["anchor"], bench["rate"] = index == 0, anchor, rate
        goal = anchored(sample, first, anchor)
        model = blend(model, goal, rate, guard)
        goals.clear()
        assert await flows.exchange(flows.words(sample)) == flows.words(round_shift(model, guard))
        assert [payload for _, payload in goals] == flows.words(goal)
