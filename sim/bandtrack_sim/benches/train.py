"""The ADMM against its model. The bench plays the FFT, and `latency` is the block's `cycles`."""

from collections.abc import Callable
from typing import Any
from unittest import mock

import cocotb
import numpy as np

from bandtrack.arrays import Ints
from bandtrack.fixed.admm import train
from bandtrack.fixed.arithmetic import Clamp
from bandtrack.fixed.fft import transform
from bandtrack.fixed.program import LABEL, TAPER
from bandtrack_sim.flows import FlowBench, load_tables

_SETTLING = 10


async def _play_fft(flows: FlowBench, fft: Callable[[Ints, bool], Ints]) -> None:
    """Return each map right after its last word, which is a latency of grid x grid."""
    bench, grid = flows.bench, flows.config.grid
    while True:
        given: list[Any] = []
        while len(given) < grid**2:
            await bench.tick()
            if bench["to_fft.valid"]:
                given.append(bench["to_fft.payload"])
        (inverse,) = {payload["inverse"] for payload in given}
        maps = np.transpose([payload["words"] for payload in given]).reshape(2, -1, grid, grid)
        results = flows.words(fft(maps, inverse))
        payloads = [{"words": words, "inverse": inverse} for words in results]
        cocotb.start_soon(flows.send(payloads, "from_fft", run=grid**2))


async def _begin(flows: FlowBench, model: Ints) -> None:
    flows.gaps = 0.2
    await flows.send(flows.words(model))
    flows.gaps = 0.0
    await flows.bench.tick(_SETTLING - 1)
    await flows.bench.pulse("start")


@cocotb.test()
async def every_kind_of_model(dut: Any) -> None:
    flows = await FlowBench.start(dut)
    config, grid = flows.config, flows.shape[2:]
    label = flows.rng.integers(*LABEL.limits, grid)
    mask = flows.rng.integers(0, 1 << TAPER.fraction, grid)
    label[0, 0], mask[0, 0] = LABEL.limits[1], 1 << TAPER.fraction
    await load_tables(flows.bench, {"label": label, "mask": mask})
    await _begin(flows, flows.noise())
    await flows.bench.tick(config.grid**2 // 2)
    await flows.bench.reset()

    in_fft = Clamp(config.word_bits)
    cocotb.start_soon(_play_fft(flows, lambda maps, back: transform(maps, config, in_fft, back)))
    # Filters are largest where the model's energy is about 1.
    for model in (*flows.stimuli(), flows.noise(headroom=7)):
        clamp, in_fft.count, flows.clamped = Clamp(config.word_bits), 0, False
        await _begin(flows, model)
        assert await flows.collect() == flows.words(train(model, label, mask, config, clamp))
        assert flows.clamped == (clamp.count > in_fft.count)


@cocotb.test()
@cocotb.parametrize((("level", "loudness"), [(0, 1.0), (1, 0.8)]))
async def one_overflow_alone(dut: Any, level: int, loudness: float) -> None:
    """Real transforms seldom come so near full scale, so here every word that returns is loud.

    With no model, only the relaxation overflows. With a model of ones, only the residual does.
    """
    flows = await FlowBench.start(dut)
    config, clamp = flows.config, Clamp(flows.config.word_bits)
    zeros = np.zeros(flows.shape[2:], np.int64)
    model = np.full(flows.shape, level << config.sample_fraction)

    def loud(maps: Ints, *_: Any, **__: Any) -> Ints:
        return np.full_like(maps, int(loudness * ((1 << (config.word_bits - 1)) - 1)))

    with mock.patch("bandtrack.fixed.admm.transform", loud):
        expected = train(model, zeros, zeros, config, clamp)
    await load_tables(flows.bench, {"label": zeros})
    cocotb.start_soon(_play_fft(flows, loud))
    await _begin(flows, model)
    assert await flows.collect() == flows.words(expected)
    assert flows.clamped and clamp.count
