"""Orientation histograms against their model, and against float.

Parameters: `patches`, the block's `lanes` and `latency`, and `reference`: each patch's histograms
in float, in the block's units, which it must meet within `tolerance`.
"""

from typing import Any

import cocotb
import numpy as np

from bandtrack.arrays import Ints
from bandtrack.fixed.features.orientation import orientation, plane_sums
from bandtrack.pipeline.layout import GRADIENT_CUES
from bandtrack_sim.bench import Bench, parameters
from bandtrack_sim.cells import given
from bandtrack_sim.flows import patch_words, words


def _pixels(patch: Ints) -> list[Any]:
    return patch_words(patch, parameters()["lanes"])


def _expected(patch: Ints) -> list[Any]:
    bins, planes = words(orientation(patch).reshape(GRADIENT_CUES, -1)), words(plane_sums(patch))
    return [{"bins": b, "planes": p} for b, p in zip(bins, planes, strict=True)]


@cocotb.test()
@cocotb.parametrize(gaps=[0.0, 0.3])
async def back_to_back_patches(dut: Any, gaps: float) -> None:
    bench = await Bench.start(dut)
    source, sink = bench.source("i", gaps), bench.sink("o")
    patches = given("patches")[: 2 if gaps else None]
    source.send(_pixels(np.stack(list(patches), axis=1)))
    for patch, reference in zip(patches, parameters()["reference"], strict=False):
        expected = _expected(patch)
        found = await sink.receive(len(expected))
        assert found == expected
        error = np.transpose([cell["bins"] for cell in found]) - reference
        assert (abs(error) <= np.array(parameters()["tolerance"])[:, None]).all()
    await bench.finish()
    assert sink.cycles[-1] - source.cycles[-1] == parameters()["latency"]


@cocotb.test()
async def reset_mid_patch(dut: Any) -> None:
    bench = await Bench.start(dut)
    source, sink = bench.source("i"), bench.sink("o")
    first, second = given("patches")[:2]
    source.send(_pixels(first))
    await sink.receive(3)
    await bench.reset()
    source.send(_pixels(second))
    expected = _expected(second)
    assert await sink.receive(len(expected)) == expected
    await bench.finish()
