"""The swap, between a memory of noise and lists of noise. Parameter: `config`."""

from collections import deque
from typing import Any

import cocotb

from bandtrack.fixed.config import CoreConfig
from bandtrack_firmware.workspace import Slot
from bandtrack_hw.lib.swappable import SwapSignature
from bandtrack_sim.bench import Bench, parameters
from bandtrack_sim.workspace import Workspace

Words = dict[str, list[int]]


def _unpacked(memory: Workspace, slot: Slot, address: int) -> Words:
    words, size = {}, slot.row_bits // 8
    for members, _, offset, count in slot.groups:
        image = memory.bytes[address + offset :][: count * size].reshape(count, size)
        rows, at = [int.from_bytes(row.tobytes(), "little") for row in image], 0
        for name, (bits, depth) in members.items():
            words[name], at = [row >> at & (1 << bits) - 1 for row in rows[:depth]], at + bits
    return words


async def _be_the_memories(bench: Bench, slot: Slot, held: Words) -> None:
    """Only the group that is due may be written."""
    reads = {name: deque([0] * (SwapSignature.latency - 1)) for name in held}
    while True:
        await bench.tick()
        for members, learnt, *_ in slot.groups[bench["in_place"].bit_length() :][:1]:
            for name in members:
                if learnt:
                    place = bench[f"{name}.read_addr"] % len(held[name])
                    reads[name].append(held[name][place] if bench[f"{name}.reading"] else 0)
                    bench[f"{name}.read_data"] = reads[name].popleft()
                if bench[f"{name}.en"]:
                    held[name][bench[f"{name}.addr"]] = bench[f"{name}.data"]


@cocotb.test()
async def loads_a_slot_and_keeps_what_it_replaces(dut: Any) -> None:
    bench, config = await Bench.start(dut), CoreConfig(**parameters()["config"])
    slot = Slot.of(config)
    memory = Workspace(bench, 3 * slot.size, config.bus_bits, pauses=0.3)
    first, second, third = (_unpacked(memory, slot, n * slot.size) for n in range(3))
    held = {name: [0] * len(words) for name, words in first.items()}
    cocotb.start_soon(_be_the_memories(bench, slot, held))

    async def swap(source: int, keep: bool) -> None:
        bench["source"], bench["destination"], bench["keep"] = (
            source * slot.size,
            2 * slot.size,
            keep,
        )
        await bench.pulse("start")
        await bench.until("in_place", (1 << len(slot.groups)) - 1)
        assert memory.written

    await swap(0, keep=False)
    assert held == first and _unpacked(memory, slot, 2 * slot.size) == third
    await swap(1, keep=True)
    assert held == second
    kept = {name: first[name] for group in slot.groups if group.learnt for name in group.members}
    assert _unpacked(memory, slot, 2 * slot.size) == third | kept
