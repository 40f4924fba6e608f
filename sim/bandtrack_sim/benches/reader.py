"""The read master, against cocotbext-axi's memory and against one of fixed latency."""

import logging
from collections import deque
from itertools import count
from typing import Any

import cocotb
from cocotbext.axi import AxiReadBus, AxiSlaveRead

from bandtrack_sim.bench import Bench, parameters

BASE, LIMIT = 0x1000_0F00, 0x1000_3100
FAULTY = BASE + 0x800


class Setup:
    """The reader, a memory of random bytes, and a record of what was read from it."""

    def __init__(self, bench: Bench, gaps: float = 0.0, stalls: float = 0.0) -> None:
        self.bench = bench
        self.size: int = parameters()["bus_bits"] // 8
        self.contents = bench.random.randbytes(LIMIT - BASE)
        self.requests, self.data = bench.source("requests", gaps), bench.sink("data", stalls)
        self.faulty = False
        self.reads = 0
        bench["base"], bench["limit"] = BASE, LIMIT

    def attach_memory(self, pauses: float) -> None:
        dut = self.bench.dut
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
        slave = AxiSlaveRead(AxiReadBus.from_prefix(dut, "axi_"), dut.clk, dut.rst, target=self)
        slave.ar_channel.queue_occupancy_limit = 64
        for channel in (slave.ar_channel, slave.r_channel):
            channel.set_pause_generator(self.bench.random.random() < pauses for _ in count())
        cocotb.start_soon(self._watch_addresses())

    async def read(self, address: int, length: int) -> bytes:
        self.reads += 1
        if self.faulty and address == FAULTY:
            raise OSError("planted bus error")
        return self.contents[address - BASE :][:length]

    async def _watch_addresses(self) -> None:
        bench, held = self.bench, None
        while True:
            await bench.tick()
            burst = (bench["axi.araddr"], bench["axi.arlen"] + 1) if bench["axi.arvalid"] else None
            if bench.dut.rst.value:
                burst = held = None
            assert held is None or burst == held, "an address changed before it was taken"
            held = None if bench["axi.arready"] else burst
            if burst:
                assert burst[1] <= 16
                assert BASE <= burst[0] <= LIMIT - burst[1] * self.size, f"read {burst[0]:#x}"

    def beats(self, address: int, beats: int) -> list[int]:
        starts = range(address - BASE, address - BASE + beats * self.size, self.size)
        return [int.from_bytes(self.contents[at : at + self.size], "little") for at in starts]

    def ask(self, address: int, beats: int) -> list[int]:
        self.requests.send([{"address": address, "beats": beats}])
        return self.beats(address, beats)

    def ask_at_random(self, requests: int) -> list[int]:
        random, expected = self.bench.random, []
        for _ in range(requests):
            beats = random.choice([0, 1, 1, 2, 15, 16, 17, 70])
            last_start = LIMIT - beats * self.size
            expected += self.ask(random.randrange(BASE, last_start + 1, self.size), beats)
        return expected

    async def expect(self, expected: list[int], out_of_range: int = 0, bus_error: int = 0) -> None:
        assert await self.data.receive(len(expected), patience=500) == expected
        await self.bench.until("idle", patience=100)
        await self.bench.finish(20)
        assert (self.bench["out_of_range"], self.bench["bus_error"]) == (out_of_range, bus_error)

    async def abort(self) -> None:
        self.requests.clear()
        self.bench["abort"] = 1
        self.data.stalls = 0.0
        await self.bench.tick()
        await self.bench.until("idle", patience=2000)
        self.bench["abort"] = 0
        await self.bench.tick()
        self.data.clear()


@cocotb.test()
@cocotb.parametrize((("gaps", "stalls", "pauses"), [(0, 0, 0), (0.5, 0.2, 0.4), (0, 0.8, 0)]))
async def gives_every_beat_in_order(dut: Any, gaps: float, stalls: float, pauses: float) -> None:
    setup = Setup(await Bench.start(dut), gaps, stalls)
    setup.attach_memory(pauses)
    edges = setup.ask(BASE, 40) + setup.ask(LIMIT - setup.size, 1)
    expected = edges + setup.ask_at_random(25)
    await setup.expect(expected)
    assert setup.reads == len(expected)


@cocotb.test()
async def holds_its_data_through_a_long_stall(dut: Any) -> None:
    setup = Setup(await Bench.start(dut), stalls=1.0)
    setup.attach_memory(0)
    expected = setup.ask(BASE + setup.size, 300)
    await setup.bench.tick(300)
    assert not setup.bench["idle"]
    setup.data.stalls = 0.0
    await setup.expect(expected)


@cocotb.test()
async def gives_zeros_for_what_is_outside(dut: Any) -> None:
    setup = Setup(await Bench.start(dut), stalls=0.2)
    setup.attach_memory(0.3)
    size, expected = setup.size, []
    for address, beats in [(BASE - size, 1), (LIMIT, 1), (0, 20), (2**32 - size, 3)]:
        expected += setup.ask_at_random(2) + [0] * beats
        setup.requests.send([{"address": address, "beats": beats}])
    expected += setup.ask(LIMIT - 2 * size, 5)
    await setup.expect(expected, out_of_range=1)
    await setup.abort()
    await setup.expect(setup.ask_at_random(3))


@cocotb.test()
async def flags_a_bus_error_until_aborted(dut: Any) -> None:
    setup = Setup(await Bench.start(dut))
    setup.attach_memory(0)
    setup.faulty = True
    setup.ask(FAULTY, 1)
    await setup.expect([0, *setup.ask(BASE, 4)], bus_error=1)
    await setup.abort()
    await setup.expect(setup.ask(BASE, 4))


@cocotb.test()
@cocotb.parametrize(how=["abort", "reset"])
async def starts_afresh_when_stopped_midway(dut: Any, how: str) -> None:
    setup = Setup(await Bench.start(dut))
    setup.attach_memory(0.4)
    for cycles in (1, 4, 7, 8, 9, 30, 90):
        setup.ask_at_random(12)
        await setup.bench.tick(cycles)
        await (setup.abort() if how == "abort" else setup.bench.reset())
        await setup.expect(setup.ask(BASE + cycles * setup.size, 20))


@cocotb.test()
@cocotb.parametrize(latency=[30, 64], beats=[1, 24])
async def sustains_a_beat_a_clock(dut: Any, latency: int, beats: int) -> None:
    bench = await Bench.start(dut)
    setup = Setup(bench)
    due: deque[tuple[int, int]] = deque()

    async def memory() -> None:
        bench["axi.arready"] = 1
        for now in count():
            await bench.tick()
            if bench["axi.arvalid"]:
                words = setup.beats(bench["axi.araddr"], bench["axi.arlen"] + 1)
                due.extend((now + latency - 1, word) for word in words)
            ready = bool(due) and due[0][0] <= now
            bench["axi.rvalid"], bench["axi.rdata"] = ready, due.popleft()[1] if ready else 0

    cocotb.start_soon(memory())
    starts = range(BASE, BASE + 240 * setup.size, beats * setup.size)
    await setup.expect([word for start in starts for word in setup.ask(start, beats)])
    cycles = setup.data.cycles
    assert cycles[0] - setup.requests.cycles[0] == latency + parameters()["latency"]
    assert cycles[-1] - cycles[0] == len(cycles) - 1
