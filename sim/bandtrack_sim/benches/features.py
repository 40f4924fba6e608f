"""The joined feature stages against the model.

Parameters: `config`, the tables `projection`, `window` and `shares`, `floor`, `clip`, the block's
`latency`, and `steps` as for the likelihood's bench.
"""

from typing import Any

import cocotb
import numpy as np

from bandtrack.fixed.arithmetic import Clamp
from bandtrack.fixed.features import likelihood, projection
from bandtrack.fixed.features.normalise import normalise
from bandtrack.fixed.features.orientation import orientation, plane_sums
from bandtrack_sim.bench import Bench, parameters
from bandtrack_sim.cells import config, given, load_output_tables, load_shares
from bandtrack_sim.flows import lane_words, patch_words

_GAINS = (300, 170)  # of the gradients and the colours


class _Rig:
    def __init__(self, bench: Bench, gaps: float) -> None:
        self.bench = bench
        self.pixels, self.moves = bench.source("i", gaps), bench.source("shift", gaps)
        self.sink = bench.sink("o")
        self.histograms = np.zeros((2, 8 ** config().colour_bits), np.int64)

    @classmethod
    async def start(cls, dut: Any, gaps: float = 0.0) -> "_Rig":
        bench = await Bench.start(dut)
        await load_output_tables(bench, given("projection"))
        await load_shares(bench)
        bench["floor"], bench["clip"] = parameters()["floor"], parameters()["clip"]
        bench["gradient_gain"], bench["colour_gain"] = _GAINS
        return cls(bench, gaps)

    async def begin(self, step: Any) -> None:
        self.bench["pseudocount"], self.bench["colour_rate"] = step["pseudocount"], step["rate"]
        await self.bench.pulse("start")
        self.pixels.send(patch_words(np.array(step["patch"]), config().patch_lanes))
        self.moves.send([dict(zip("yx", step["shift"], strict=True))])

    async def step(self, step: Any, known: bool = True, wait: int = 0) -> None:
        """The features are checked if the histograms are `known`. The taker is `wait` late."""
        bench, sink, patch = self.bench, self.sink, np.array(step["patch"])
        bins, clamp = likelihood.colours(patch, config().colour_bits), Clamp(config().word_bits)
        cues = projection.cues(
            normalise(orientation(patch), parameters()["floor"], parameters()["clip"]),
            plane_sums(patch),
            likelihood.likelihood(bins, self.histograms, step["pseudocount"]),
        )
        channels = projection.project(cues, given("projection"), config(), clamp)
        gains = projection.channel_gains(config().channels, *_GAINS)
        features = projection.taper(channels, gains, given("window"), clamp)
        expected = lane_words(features, config().lanes)

        sink.stalls = 1.0 if wait else 0.0
        await self.begin(step)
        await bench.until("o.valid", patience=10 * patch.size)
        if wait:
            await bench.tick(wait)
            sink.stalls = 0.0
        found = await sink.receive(len(expected))
        cycles = sink.cycles[-len(expected) :]
        assert cycles[-1] - cycles[0] == len(expected) - 1, "the words have gaps"
        if known:
            assert found == expected
            assert bench["saturated"] == bool(clamp.count)
        if not wait:
            assert cycles[0] - self.pixels.cycles[-1] == parameters()["latency"]
        await bench.until("done")
        assert not bench["i.ready"]
        shift, shares = tuple(step["shift"]), given("shares")
        self.histograms = likelihood.learn(self.histograms, bins, shares, shift, step["rate"])


@cocotb.test()
async def steps_in_turn(dut: Any) -> None:
    rig = await _Rig.start(dut)
    for number, step in enumerate(parameters()["steps"]):
        await rig.step(step, wait=[0, 40, 1, 7][number % 4])
        words = np.size(step["patch"][0]) // config().patch_lanes
        assert rig.pixels.cycles[-1] - rig.pixels.cycles[-words] == words - 1
    await rig.bench.finish()


@cocotb.test()
@cocotb.parametrize(progress=[0.5, 1.2])
async def gaps_after_a_reset(dut: Any, progress: float) -> None:
    """The reset comes mid-patch, or while the last cells and the votes are under way."""
    rig = await _Rig.start(dut)
    first, second = parameters()["steps"][:2]
    await rig.begin(second)
    await rig.bench.tick(int(progress * np.size(second["patch"][0]) / config().patch_lanes))
    await rig.bench.reset()
    assert not rig.bench["done"]
    await rig.step(first, known=False)
    rig.pixels.gaps = rig.moves.gaps = 0.3
    await rig.step(second)
    await rig.bench.finish()
