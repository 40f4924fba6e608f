"""A bench's use of the ports by which learnt memories are swapped."""

from collections.abc import Sequence

from cocotb.triggers import gather

from bandtrack_sim.bench import Bench

_LATENCY = 3  # of `SwapSignature`


async def swap(bench: Bench, name: str, words: Sequence[int]) -> list[int]:
    """The words of the memory `name`, which are read a word a clock and replaced by `words`."""
    found: list[int] = []

    async def ask() -> None:
        for address in range(len(words)):
            bench[f"{name}.read_addr"] = address
            await bench.pulse(f"{name}.reading")

    async def take() -> None:
        await bench.tick(_LATENCY)
        for _ in words:
            await bench.tick()
            found.append(bench[f"{name}.read_data"])

    async def replace() -> None:
        await bench.tick()
        await bench.load(name, words)

    await gather(ask(), take(), replace())
    return found
