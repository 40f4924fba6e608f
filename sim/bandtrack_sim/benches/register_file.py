"""The register file of any map, against cocotbext-axi's master."""

import logging
from importlib import import_module
from itertools import count
from typing import Any

import cocotb
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp

from bandtrack_firmware.register_map import ADDRESS_BITS, WORD_BYTES, Access, Register, RegisterMap
from bandtrack_sim.bench import Bench, parameters


async def start(dut: Any, pauses: float) -> tuple[Bench, Any, RegisterMap]:
    bench = await Bench.start(dut)
    logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
    master = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "axi_"), dut.clk, dut.rst)
    writes, reads = master.write_if, master.read_if
    channels = writes.aw_channel, writes.w_channel, writes.b_channel
    for channel in (*channels, reads.ar_channel, reads.r_channel):
        channel.set_pause_generator(bench.random.random() < pauses for _ in count())
    return bench, master, import_module(parameters()["module"]).REGISTERS


def port_value(register: Register, word: int) -> Any:
    values = {name: field.decode(word >> at) for name, (field, at) in register.placed.items()}
    return values if register.fields else values[register.name]


def watch_strobes(bench: Bench, layout: RegisterMap) -> list[tuple[Any, ...]]:
    """A list that grows by every pulse and every table write."""
    seen: list[tuple[Any, ...]] = []
    pulses = [register for register in layout.registers if register.access is Access.PULSE]

    async def watch() -> None:
        while True:
            await bench.tick()
            seen.extend(
                (r.name, bench[r.name]) for r in pulses if bench[r.name] != port_value(r, 0)
            )
            for name in (table.name for table in layout.tables):
                if bench[f"{name}.en"]:
                    seen.append((name, bench[f"{name}.addr"], bench[f"{name}.data"]))

    cocotb.start_soon(watch())
    return seen


@cocotb.test(timeout_time=1, timeout_unit="ms")
@cocotb.parametrize(pauses=[0.0, 0.6])
async def each_register_keeps_to_its_access(dut: Any, pauses: float) -> None:
    bench, master, layout = await start(dut, pauses)
    seen, strobes, readable = watch_strobes(bench, layout), [], []
    for register in layout.registers:
        offset, word = layout.offsets[register.name], bench.random.getrandbits(32) | 1
        bits = sum(field.width for field, _ in register.placed.values())
        assert await master.read_dword(offset) == 0
        if register.access is Access.READ:
            bench[register.name] = port_value(register, word)
        await master.write_dword(offset, word ^ 0xFFFF if register.access is Access.READ else word)
        if register.access is Access.PULSE:
            strobes.append((register.name, port_value(register, word)))
            word = 0
        else:
            assert bench[register.name] == port_value(register, word)
        readable.append(word & ((1 << bits) - 1))
    # These are queued all at once, so each address waits behind the one before it.
    assert await master.read_dwords(0, len(readable)) == readable
    assert seen == strobes


@cocotb.test(timeout_time=1, timeout_unit="ms")
@cocotb.parametrize(pauses=[0.0, 0.6])
async def tables_see_each_write_once(dut: Any, pauses: float) -> None:
    bench, master, layout = await start(dut, pauses)
    seen, expected = watch_strobes(bench, layout), []
    for table in layout.tables:
        for first in (0, table.depth - 2):
            words = [bench.random.getrandbits(32) for _ in range(2)]
            await master.write_dwords(layout.offsets[table.name] + first * WORD_BYTES, words)
            entries = enumerate(map(table.entry.decode, words), first)
            expected += [(table.name, index, value) for index, value in entries]
        if table.depth < 1 << table.index_bits:
            await master.write_dword(layout.offsets[table.name] + table.depth * WORD_BYTES, 1)
    assert seen == expected


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def stray_accesses_change_nothing(dut: Any) -> None:
    bench, master, layout = await start(dut, 0.0)
    seen = watch_strobes(bench, layout)
    for offset in layout.offsets.values():
        assert (await master.write(offset, b"\xff")).resp == AxiResp.SLVERR
    unmapped = (1 << ADDRESS_BITS) - WORD_BYTES
    await master.write_dword(unmapped, 0xFFFF_FFFF)
    assert await master.read_dword(unmapped) == 0
    assert not any(await master.read_dwords(0, len(layout.registers)))
    assert not seen
