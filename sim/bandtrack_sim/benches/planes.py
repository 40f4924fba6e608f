"""The planes against their model.

Parameters: `lanes`, `max_bands`, `latency`, and `cases`, each with `tiles`, `picks`, `mix`,
`gains`, `biases` and `ceiling`.
"""

from collections.abc import Iterator
from typing import Any

import cocotb
import numpy as np

from bandtrack.fixed.planes import light, planes
from bandtrack.fixed.program import Gain
from bandtrack.frame import Frame
from bandtrack_sim.bench import Bench, Sink, Source, parameters
from bandtrack_sim.benches.fetch import LANES_A_TILE


def _words(bench: Bench, line: Any, band: int, odd: int) -> Iterator[tuple[Any, Any, int, bool]]:
    """Samples, bands, halves and the end of a segment, as a fetch would give them for one line."""
    lanes, (columns, samples) = parameters()["lanes"], line.shape
    if samples == LANES_A_TILE < lanes:
        noise = [bench.random.getrandbits(16) for _ in range(lanes)]
        padded = [*noise[: odd * samples], *line.ravel(), *noise]
        for left in range(-odd, columns, 2):
            halves = (left >= 0) + 2 * (left + 1 < columns)
            pair = padded[(left + odd) * samples :][:lanes]
            yield pair, band + np.arange(lanes) % samples, halves, True
        return
    for segment in line:
        lead = bench.random.randrange(lanes)
        words = np.pad(segment, (lead, -(lead + samples) % lanes)).reshape(-1, lanes)
        for index, word in enumerate(words):
            yield word, band - lead + index * lanes + np.arange(lanes), 0, index == len(words) - 1


def _pieces(bench: Bench, tiles: Any) -> list[Any]:
    rows, lines, _, samples = tiles.shape
    wrap = 1 << (parameters()["max_bands"] - 1).bit_length()
    odd, pieces = bench.random.randrange(2), []
    for row, line in np.ndindex(rows, lines):
        for word, bands, halves, ends in _words(bench, tiles[row, line], line * samples, odd):
            place = {"halves": halves, "top": line == 0, "bottom": line == lines - 1}
            place["ends_segment"] = ends
            pieces.append({"samples": word, "bands": bands % wrap, "place": place})
        place["ends_line"] = True
    place["ends_crop"] = True
    return pieces


async def _begin(bench: Bench, source: Source, case: Any) -> None:
    await bench.load("mix", case["mix"])
    for name in ("picks", "biases", "ceiling"):
        bench[name] = case[name]
    bench["gains"] = [Gain(*gain)._asdict() for gain in case["gains"]]
    await bench.pulse("start")
    source.send(_pieces(bench, np.array(case["tiles"])))


async def _check(bench: Bench, source: Source, sink: Sink, case: Any) -> None:
    await _begin(bench, source, case)
    frame = Frame(np.array(case["tiles"]), len(case["mix"]))
    gains = tuple(Gain(*gain) for gain in case["gains"])
    levels = planes(frame, case["picks"], np.array(case["mix"]), gains, case["biases"])
    expected = levels.reshape(len(levels), -1).T.tolist()
    await bench.tick()
    assert not bench["done"]
    assert await sink.receive(len(expected), patience=2000) == expected
    assert (bench["done"], bench["light"]) == (1, light(frame, case["picks"][1], case["ceiling"]))


@cocotb.test()
@cocotb.parametrize((("gaps", "stalls"), [(0, 0), (0.3, 0.6)]))
async def back_to_back_crops(dut: Any, gaps: float, stalls: float) -> None:
    bench = await Bench.start(dut)
    source, sink = bench.source("i", gaps), bench.sink("o", stalls)
    for case in parameters()["cases"]:
        await _check(bench, source, sink, case)
    await bench.finish()


@cocotb.test()
async def starts_afresh_after_a_reset(dut: Any) -> None:
    bench = await Bench.start(dut)
    source, sink = bench.source("i"), bench.sink("o")
    first, second = parameters()["cases"][:2]
    for cycles in (3, 22, 47):
        await _begin(bench, source, first)
        await bench.tick(cycles)
        await bench.reset()
        await _check(bench, source, sink, second)
    await bench.finish()


@cocotb.test()
async def has_its_stated_latency_and_rate(dut: Any) -> None:
    bench = await Bench.start(dut)
    source, sink = bench.source("i"), bench.sink("o")
    case = parameters()["cases"][0]
    await _check(bench, source, sink, case)
    assert source.cycles[-1] - source.cycles[0] == len(source.cycles) - 1
    await _check(bench, source, sink, {**case, "tiles": np.array(case["tiles"])[:1, :, :1]})
    assert sink.cycles[-1] - source.cycles[-1] == parameters()["latency"]
