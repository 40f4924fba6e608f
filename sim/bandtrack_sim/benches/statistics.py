"""The band statistics against their model.

Parameters: `mean_bits`, and `cases`, each with `samples` (rows), `gain`, `region`, the block's own
count of `cycles`, and `reference`, which is C, E and D in float, with its `tolerance`.
"""

from typing import Any

import cocotb
import numpy as np

from bandtrack.bands.sums import Region, Statistics, Sums
from bandtrack.fixed.statistics import band_sums
from bandtrack.frame import Frame
from bandtrack_sim.bench import Bench, Source, parameters


async def _begin(bench: Bench, source: Source, case: Any) -> None:
    height, width = np.shape(case["samples"])
    region = Region(*case["region"])._asdict()
    bench["setup"] = {"width": width, "height": height, "gain": case["gain"], **region}
    bench["start"] = 1
    await bench.tick()
    bench["start"] = 0
    source.send(np.ravel(case["samples"]).tolist())


async def _check(bench: Bench, source: Source, case: Any) -> None:
    await _begin(bench, source, case)
    cycles = await bench.until("done", patience=4 * case["cycles"])
    frame, region = Frame.of(np.array(case["samples"])), Region(*case["region"])
    sums = Sums(**bench["sums"])
    assert sums == band_sums(frame, 0, case["gain"], region, parameters()["mean_bits"])
    error = np.ravel(Statistics.of([sums], frame, region)) - case["reference"]
    assert (np.abs(error) <= case["tolerance"]).all(), f"C, E and D are {error} from float"
    if not source.gaps:
        assert cycles == case["cycles"], f"{cycles} cycles, not {case['cycles']}"


@cocotb.test()
@cocotb.parametrize(gaps=[0.0, 0.4])
async def back_to_back_bands(dut: Any, gaps: float) -> None:
    bench = await Bench.start(dut)
    source = bench.source("i", gaps)
    for case in parameters()["cases"]:
        await _check(bench, source, case)
    sums = bench["sums"]
    source.send([0xFFFF])
    await bench.tick(30)
    assert (bench["done"], bench["sums"], len(source.queue)) == (1, sums, 1)


@cocotb.test()
@cocotb.parametrize(reset=[True, False])
async def interrupted(dut: Any, reset: bool) -> None:
    """A reset, or a second start, while clearing, mid-frame and just before the end."""
    bench = await Bench.start(dut)
    source = bench.source("i")
    first, second = parameters()["cases"][:2]
    for cycles in (20, first["cycles"] - np.size(first["samples"]) // 2, first["cycles"] - 5):
        await _begin(bench, source, first)
        await bench.tick(int(cycles))
        source.clear()
        if reset:
            await bench.reset()
            assert not bench["done"]
        await _check(bench, source, second)
