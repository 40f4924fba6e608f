"""cocotbext-axi's memory on a block's write port `axi`, for benches."""

import logging
from itertools import count

import cocotb
from cocotbext.axi import AxiSlaveWrite, AxiWriteBus

from bandtrack_sim.bench import Bench


class WrittenMemory:
    """Holds the bytes from `base` to `limit`. A burst outside them fails the test.

    Each channel pauses in a fraction `pauses` of the clocks, and answers wait while `mute`. A write
    to the address `faulty` gets an error. `owed` bursts have begun and not been answered.
    """

    def __init__(self, bench: Bench, base: int, limit: int, pauses: float = 0.0) -> None:
        self.base, self.limit, self.pauses, self.mute = base, limit, pauses, False
        self.contents = bytearray(limit - base)
        self.faulty: int | None = None
        self.owed = 0
        self.beat_cycles: list[int] = []
        self._bench, dut = bench, bench.dut
        bench["base"], bench["limit"] = base, limit
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
        slave = AxiSlaveWrite(AxiWriteBus.from_prefix(dut, "axi_"), dut.clk, dut.rst, target=self)
        slave.b_channel.queue_occupancy_limit = 8
        for channel in (slave.aw_channel, slave.w_channel):
            channel.set_pause_generator(self._pause() for _ in count())
        slave.b_channel.set_pause_generator(self.mute or self._pause() for _ in count())
        cocotb.start_soon(self._watch())

    async def write(self, address: int, data: bytes) -> None:
        if address == self.faulty:
            raise OSError("planted bus error")
        self.contents[address - self.base : address - self.base + len(data)] = data

    def _pause(self) -> bool:
        return self._bench.random.random() < self.pauses

    async def _watch(self) -> None:
        bench = self._bench
        while True:
            await bench.tick()
            if bench["axi.awvalid"]:
                address, beats = bench["axi.awaddr"], bench["axi.awlen"] + 1
                last_start = self.limit - (beats << bench["axi.awsize"])
                assert beats <= 16
                assert self.base <= address <= last_start, f"wrote {address:#x}"
                self.owed += bench["axi.awready"]
            if bench["axi.wvalid"] and bench["axi.wready"]:
                self.beat_cycles.append(bench.cycle)
            self.owed = 0 if bench.dut.rst.value else self.owed - bench["axi.bvalid"]
