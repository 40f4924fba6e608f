"""The resampler against its model.

Parameters: `config`, `latency`, and `cases`, each with `planes`, `rows` and `columns`.
"""

from typing import Any

import cocotb
import numpy as np

from bandtrack.fixed.resample import resample
from bandtrack.pipeline.geometry import Sampling
from bandtrack.pipeline.layout import PLANES, POSITION_FRACTION, patch_side
from bandtrack_sim.bench import Bench, Sink, Source, parameters
from bandtrack_sim.cells import config
from bandtrack_sim.flows import patch_words


async def _begin(bench: Bench, source: Source, case: Any) -> None:
    _, bench["height"], bench["width"] = np.shape(case["planes"])
    for name in ("rows", "columns"):
        bench[name] = Sampling(*case[name])._asdict()
    await bench.pulse("start")
    source.send(np.reshape(case["planes"], (PLANES, -1)).T.tolist())


async def _check(bench: Bench, source: Source, sink: Sink, case: Any) -> None:
    await _begin(bench, source, case)
    rows, columns = Sampling(*case["rows"]), Sampling(*case["columns"])
    patch = resample(np.array(case["planes"]), rows, columns, config())
    expected = patch_words(patch, config().patch_lanes)
    assert await sink.receive(len(expected)) == expected
    await bench.finish(2 * len(source.queue) + 20)


@cocotb.test()
@cocotb.parametrize((("gaps", "stalls"), [(0.3, 0), (0, 0.5)]))
async def back_to_back_crops(dut: Any, gaps: float, stalls: float) -> None:
    bench = await Bench.start(dut)
    source, sink = bench.source("i", gaps), bench.sink("o", stalls)
    for case in parameters()["cases"][bool(stalls) :: 2]:
        await _check(bench, source, sink, case)


@cocotb.test()
async def starts_afresh_after_a_reset(dut: Any) -> None:
    bench = await Bench.start(dut)
    source, sink = bench.source("i"), bench.sink("o")
    first, second = parameters()["cases"][:2]
    await _begin(bench, source, first)
    await bench.tick(300)
    await bench.reset()
    await _check(bench, source, sink, second)


@cocotb.test()
async def has_its_stated_latency_and_rate(dut: Any) -> None:
    bench = await Bench.start(dut)
    source, sink = bench.source("i"), bench.sink("o")
    sampling, width = (0, 1 << POSITION_FRACTION), 9
    planes = np.array(parameters()["cases"][0]["planes"])[:, :4, :width]
    await _check(bench, source, sink, {"planes": planes, "rows": sampling, "columns": sampling})
    side = patch_side(config().grid)
    assert sink.cycles[0] - source.cycles[2 * width - 1] == parameters()["latency"]
    assert sink.cycles[-1] - sink.cycles[0] == side * (side // config().patch_lanes + 1) - 2
