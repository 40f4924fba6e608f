"""The histograms' memory against plain sums.

Parameters: `bins`, `lanes`, and the block's two latencies.
"""

from typing import Any

import cocotb
import numpy as np

from bandtrack.arrays import Ints
from bandtrack.fixed.program import COUNT, SHARE, TAPER
from bandtrack_sim.bench import Bench, parameters
from bandtrack_sim.swapping import swap


async def _check(bench: Bench, expected: Ints) -> None:
    for index, counts in enumerate(expected.tolist()):
        bench["bin"] = index
        await bench.tick(parameters()["read_latency"] + 1)
        assert bench["counts"] == counts


@cocotb.test()
async def no_vote_is_lost_at_any_spacing(dut: Any) -> None:
    bench = await Bench.start(dut)
    sources = [bench.source(f"votes__{lane}") for lane in range(parameters()["lanes"])]
    bins = parameters()["bins"]
    expected = np.zeros((bins, 2), np.int64)
    for spread, gaps, rate in [(1, 0.0, 4096), (2, 0.0, 1), (bins, 0.0, 3000), (2, 0.6, 0)] * 3:
        for source in sources * 30:
            source.gaps = gaps
            weights = [bench.random.getrandbits(SHARE.width) for _ in range(2)]
            chosen = bench.random.randrange(spread)
            expected[chosen] += weights
            source.send([{"bin": chosen, "weights": weights}])
        while any(source.queue for source in sources):
            await bench.tick()
        await bench.tick(parameters()["vote_latency"])
        await _check(bench, expected)
        if rate == 1:
            held = (expected @ [1, 1 << COUNT.width]).tolist()
            assert await swap(bench, "kept_histograms", held[::-1]) == held
            expected = expected[::-1]
        bench["rate"] = rate
        await bench.pulse("fade")
        assert await bench.until("faded") == bins
        await bench.tick(parameters()["vote_latency"])
        expected = expected * ((1 << TAPER.fraction) - rate) >> TAPER.fraction
        await _check(bench, expected)
