"""The filter, step after step, against the model's readings.

Parameters: `anchor`, `lanes`, `tables`, the block's `latency`, and `steps`, each with `settings`,
`learning_cycles`, `features` and `readings`. The first two steps restart at rates of 1. `kept` has
the words of each learnt memory after the second.
"""

from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import gather

from bandtrack_sim.bench import Bench, Source, parameters
from bandtrack_sim.flows import lane_words, load_tables
from bandtrack_sim.swapping import swap


async def _prepare(dut: Any) -> tuple[Bench, Source]:
    bench = await Bench.start(dut)
    bench["anchor"] = parameters()["anchor"]
    await load_tables(bench, parameters()["tables"])
    return bench, bench.source("i")


def _features(step: Any) -> list[Any]:
    return lane_words(np.array(step["features"]), parameters()["lanes"])


async def _begin(bench: Bench, step: Any) -> None:
    for name, value in step["settings"].items():
        bench[name] = value
    await bench.pulse("start")


async def _step(bench: Bench, source: Source, step: Any, late: bool) -> dict[str, int]:
    """The readings of a step, whose neighbours are prompt or `late`."""
    learning, latency = step["learning_cycles"], parameters()["latency"]
    features = _features(step)
    await _begin(bench, step)
    bench["shift.ready"] = not late
    source.send([] if late else features)
    assert await bench.until("i.ready", patience=2 * learning) == learning
    assert not bench["done"]
    if late:
        await bench.tick(bench.random.randrange(1, 20))
        source.send(features)

    await bench.until("shift.valid")
    shift = bench["shift.payload"]
    if late:
        await bench.tick(latency - (bench.cycle - source.cycles[-len(features)]) + 5)
        assert (bench["done"], bench["shift.valid"], bench["shift.payload"]) == (0, 1, shift)
        bench["shift.ready"] = 1
    await bench.until("done", patience=latency)
    assert late or bench.cycle - source.cycles[-len(features)] == latency
    assert (bench["shift.valid"], bench["i.ready"], len(source.queue)) == (0, 0, 0)
    assert shift == {"y": bench["shift_y"], "x": bench["shift_x"]}
    return {name: bench[name] for name in step["readings"]}


async def _swap_out_and_in(bench: Bench) -> None:
    """Each memory is exchanged for its own words in reverse, and then back."""

    async def there_and_back(name: str, words: list[int]) -> None:
        assert await swap(bench, name, words[::-1]) == words, name
        assert await swap(bench, name, words) == words[::-1], name

    await gather(*(there_and_back(*memory) for memory in parameters()["kept"].items()))


@cocotb.test()
async def back_to_back_steps(dut: Any) -> None:
    bench, source = await _prepare(dut)
    for index, step in enumerate(parameters()["steps"]):
        if index == 2:
            await _swap_out_and_in(bench)
        assert await _step(bench, source, step, late=index % 3 == 1) == step["readings"], index


@cocotb.test()
async def resets_in_each_phase(dut: Any) -> None:
    """A restart flushes what was left, so the step after it is exact again."""
    bench, source = await _prepare(dut)
    first, second = parameters()["steps"][:2]
    learning, latency = second["learning_cycles"], parameters()["latency"]
    for cycles in (learning // 10, learning // 2, learning + latency // 3, learning + latency - 50):
        await _begin(bench, second)
        source.send(_features(second))
        await bench.tick(cycles)
        await bench.reset()
        assert not any(bench[name] for name in ("done", "saturated", "i.ready", "shift.valid"))
    await _step(bench, source, first, late=False)
    assert await _step(bench, source, second, late=False) == second["readings"]
