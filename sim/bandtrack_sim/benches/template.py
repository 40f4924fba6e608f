"""The template's update, and the recall of it and the first sample, against the model."""

from typing import Any

import cocotb
import numpy as np

from bandtrack.fixed.admm import blend
from bandtrack.fixed.program import TAPER
from bandtrack_sim.bench import parameters
from bandtrack_sim.flows import FlowBench

_ONE = 1 << TAPER.fraction


@cocotb.test()
@cocotb.parametrize(gaps=[0.0, 0.4])
async def a_run_of_goals(dut: Any, gaps: float) -> None:
    flows = await FlowBench.start(dut, gaps)
    bench, latency = flows.bench, parameters()["learning_latency"]
    await flows.interrupt(flows.words(flows.noise())[1:])

    learnt, first, template = flows.watch("learnt"), flows.noise(), np.zeros(flows.shape, np.int64)
    for index, goal in enumerate([first, *flows.stimuli()]):
        rate = int(flows.rng.integers(1, _ONE)) if index and gaps else _ONE
        bench["restart"], bench["template_rate"] = index == 0, rate
        template = blend(template, goal, rate)
        learnt.clear()
        await flows.send(flows.words(goal), "goal")
        due = bench.cycle + latency
        await bench.tick(latency + 1)
        assert [payload for _, payload in learnt] == flows.words(template)
        assert learnt[-1][0] == due
        sample = flows.noise()
        assert await flows.exchange(flows.words(sample)) == flows.compared(sample, template, first)
