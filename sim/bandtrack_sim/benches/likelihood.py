"""Likelihoods and their learning against the model.

Parameters: `config`, `shares`, the block's `latency` and `learning_cycles`, and `steps`, each with
`patch`, `pseudocount`, `rate` and `shift`. The first step's rate is 1, so that it forgets the past.
"""

from typing import Any

import cocotb
import numpy as np

from bandtrack.fixed.features.likelihood import colours, learn, likelihood
from bandtrack_sim.bench import Bench, parameters
from bandtrack_sim.cells import config, given, load_shares
from bandtrack_sim.flows import patch_words


async def _run(bench: Bench, steps: list[Any], gaps: float) -> None:
    source, moves, sink = bench.source("i", gaps), bench.source("shift", gaps), bench.sink("o")
    histograms = np.zeros((2, 8 ** config().colour_bits), np.int64)
    for number, step in enumerate(steps):
        patch, (y, x) = np.array(step["patch"]), step["shift"]
        bench["pseudocount"], bench["colour_rate"] = step["pseudocount"], step["rate"]
        await bench.pulse("start")
        source.send(patch_words(patch, config().patch_lanes))
        moves.send([{"y": y, "x": x}])
        bins = colours(patch, config().colour_bits)
        found = await sink.receive(config().grid ** 2)
        assert not bench["done"]
        if number:
            assert found == likelihood(bins, histograms, step["pseudocount"]).ravel().tolist()
        await bench.until("shift.ready")
        assert await bench.until("done") == parameters()["learning_cycles"]
        histograms = learn(histograms, bins, given("shares"), (y, x), step["rate"])
        last_colour = source.cycles[(-2 * len(patch[0]) - 3) // config().patch_lanes]
        assert sink.cycles[-1] - last_colour == parameters()["latency"]
    await bench.finish()


@cocotb.test()
@cocotb.parametrize(gaps=[0.0, 0.3])
async def steps_in_turn(dut: Any, gaps: float) -> None:
    bench = await Bench.start(dut)
    await load_shares(bench)
    await _run(bench, parameters()["steps"][: 2 if gaps else None], gaps)
