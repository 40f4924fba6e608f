"""The write master, against cocotbext-axi's memory."""

from collections import deque
from typing import Any

import cocotb

from bandtrack_sim.bench import Bench, parameters
from bandtrack_sim.written_memory import WrittenMemory

BASE, LIMIT = 0x1000_0F00, 0x1000_3100


class Setup:
    """The writer, a sender that uses all its slack, and what the memory should hold."""

    def __init__(self, bench: Bench, gaps: float = 0.0, pauses: float = 0.0) -> None:
        self.bench, self.gaps = bench, gaps
        self.size: int = parameters()["bus_bits"] // 8
        self.memory = WrittenMemory(bench, BASE, LIMIT, pauses)
        self.expected = bytearray(LIMIT - BASE)
        self.requests, self.beats = bench.source("requests", gaps), deque[int]()
        cocotb.start_soon(self._send())

    async def _send(self) -> None:
        bench, allowance = self.bench, 0
        while True:
            await bench.tick()
            if bench["room"]:
                allowance = parameters()["slack"]
            sends = bool(self.beats) and allowance > 0 and bench.random.random() >= self.gaps
            bench["data.valid"], allowance = sends, allowance - sends
            if sends:
                bench["data.payload"] = self.beats.popleft()

    def ask(self, address: int, beats: int, kept: int | None = None) -> None:
        """Only the first `kept` beats should be written."""
        self.requests.send([{"address": address, "beats": beats}])
        for index in range(beats):
            word, at = self.bench.random.randbytes(self.size), address - BASE + index * self.size
            self.beats.append(int.from_bytes(word, "little"))
            if kept is None or index < kept:
                self.expected[at : at + self.size] = word

    def ask_at_random(self, requests: int) -> None:
        random = self.bench.random
        for _ in range(requests):
            beats = random.choice([0, 1, 1, 2, 15, 16, 17, 70])
            self.ask(random.randrange(BASE, LIMIT - beats * self.size + 1, self.size), beats)

    async def expect(self, out_of_range: int = 0, bus_error: int = 0) -> None:
        await self.bench.tick(4)
        await self.bench.until("idle", patience=5000)
        assert not self.memory.owed
        assert self.memory.contents == self.expected
        await self.bench.finish(10)
        assert (self.bench["out_of_range"], self.bench["bus_error"]) == (out_of_range, bus_error)

    async def abort(self) -> None:
        self.requests.clear()
        self.beats.clear()
        self.bench["abort"] = 1
        await self.bench.tick(3)
        await self.bench.until("idle", patience=2000)
        assert not self.memory.owed
        self.bench["abort"] = 0
        await self.bench.tick(2)
        self.expected[:] = self.memory.contents


@cocotb.test()
@cocotb.parametrize((("gaps", "pauses"), [(0, 0), (0.5, 0.3), (0, 0.7)]))
async def writes_every_beat_in_its_place(dut: Any, gaps: float, pauses: float) -> None:
    setup = Setup(await Bench.start(dut), gaps, pauses)
    setup.ask(BASE, 40)
    setup.ask(LIMIT - setup.size, 1)
    setup.ask_at_random(15)
    await setup.expect()


@cocotb.test()
async def drops_what_is_outside(dut: Any) -> None:
    setup = Setup(await Bench.start(dut), pauses=0.3)
    size = setup.size
    for address, beats in [(BASE - size, 1), (LIMIT, 1), (0, 20), (2**32 - size, 3)]:
        setup.ask(address, beats, kept=0)
        setup.ask_at_random(2)
    setup.ask(LIMIT - 2 * size, 5, kept=2)
    await setup.expect(out_of_range=1)
    await setup.abort()
    setup.ask_at_random(3)
    await setup.expect()


@cocotb.test()
async def flags_a_bus_error_until_aborted(dut: Any) -> None:
    setup = Setup(await Bench.start(dut))
    setup.memory.faulty = BASE + 0x800
    setup.ask(setup.memory.faulty, 1, kept=0)
    setup.ask(BASE, 4)
    await setup.expect(bus_error=1)
    await setup.abort()
    setup.ask(BASE, 4)
    await setup.expect()


@cocotb.test()
async def is_not_idle_until_it_is_answered(dut: Any) -> None:
    setup = Setup(await Bench.start(dut))
    setup.memory.mute = True
    setup.ask(BASE, 20)
    await setup.bench.tick(100)
    assert not setup.bench["idle"]
    setup.memory.mute = False
    await setup.expect()


@cocotb.test()
async def starts_afresh_when_aborted_midway(dut: Any) -> None:
    setup = Setup(await Bench.start(dut), pauses=0.4)
    for cycles in (1, 4, 8, 9, 10, 11, 30, 90):
        setup.ask(BASE, 2)
        setup.ask_at_random(12)
        await setup.bench.tick(cycles)
        await setup.abort()
        setup.ask(BASE + cycles * setup.size, 20)
        await setup.expect()


@cocotb.test()
async def sustains_a_beat_a_clock(dut: Any) -> None:
    setup = Setup(await Bench.start(dut))
    setup.ask(BASE, 320)
    await setup.expect()
    cycles = setup.memory.beat_cycles
    assert cycles[-1] - cycles[0] == len(cycles) - 1 == 319
