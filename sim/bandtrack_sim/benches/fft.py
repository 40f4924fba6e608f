"""The FFT against its model."""

from typing import Any

import cocotb
import numpy as np

from bandtrack.arrays import Ints
from bandtrack.fixed.arithmetic import Clamp
from bandtrack.fixed.fft import transform
from bandtrack_sim.flows import FlowBench, words


def _directed(maps: Ints, inverse: bool) -> list[Any]:
    return [{"word": word, "inverse": int(inverse)} for word in words(maps)]


async def _check(flows: FlowBench, maps: Ints) -> None:
    """The maps follow each other closely, with the direction changing between them."""
    clamp, payloads, expected = Clamp(flows.config.word_bits), [], []
    for pair, inverse in enumerate(np.resize([False, True, True], flows.config.pairs)):
        payloads += _directed(maps[:, pair], inverse)
        expected += _directed(transform(maps[:, pair], flows.config, clamp, inverse), inverse)
    assert await flows.exchange(payloads, run=flows.config.grid) == expected
    assert flows.clamped == bool(clamp.count)


@cocotb.test()
async def every_kind_of_map(dut: Any) -> None:
    flows = await FlowBench.start(dut)
    for maps in flows.stimuli():
        await _check(flows, maps)


@cocotb.test()
async def pauses_and_a_reset(dut: Any) -> None:
    flows = await FlowBench.start(dut, gaps=0.6)
    await flows.interrupt(_directed(flows.noise(), True)[5:], run=flows.config.grid)
    await _check(flows, flows.noise(headroom=3))
