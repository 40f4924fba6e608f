"""What every cocotb bench shares: clock and reset, typed ports, and stream ends.

Port values are Python integers (signed where the port is), dicts for struct layouts and lists
for array layouts. Inputs change just after a rising edge and outputs are sampled at the next.
A stream may lack `ready`, and then never stalls.
"""

from __future__ import annotations

import json
import os
import random
from collections import deque
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.simtime import get_sim_time
from cocotb.triggers import ClockCycles, RisingEdge

JOB_VARIABLE = "BANDTRACK_BENCH_JOB"
_PERIOD_NS = 10
# No block is silent for this long while a bench waits for it.
_PATIENCE = 20_000

Layout = Mapping[str, Any]


@cache
def _job() -> Any:
    return json.loads(Path(os.environ[JOB_VARIABLE]).read_text())


def parameters() -> Any:
    """The parameters that were given to `run_bench`."""
    return _job()["parameters"]


def pack(layout: Layout, value: Any) -> int:
    """The bits of `value`. Fields left out are zero, and a number that does not fit is refused."""
    if "fields" in layout:
        fields = layout["fields"]
        return sum(pack(fields[name][1], part) << fields[name][0] for name, part in value.items())
    if "element" in layout:
        element = layout["element"]
        assert len(value) == layout["length"], f"{value} is not {layout['length']} long"
        return sum(pack(element, part) << i * element["width"] for i, part in enumerate(value))
    bits = int(value) & ((1 << int(layout["width"])) - 1)
    assert unpack(layout, bits) == int(value), f"{value} does not fit {layout}"
    return bits


def unpack(layout: Layout, bits: int) -> Any:
    """The inverse of `pack`."""
    width = layout["width"]
    bits &= (1 << width) - 1
    if "fields" in layout:
        return {name: unpack(part, bits >> at) for name, (at, part) in layout["fields"].items()}
    if "element" in layout:
        element = layout["element"]
        return [unpack(element, bits >> i * element["width"]) for i in range(layout["length"])]
    return bits - (1 << width) if layout["signed"] and bits >> (width - 1) else bits


class Bench:
    """A clocked component. Begin each test with `bench = await Bench.start(dut)`.

    `bench["a.b"]` reads a port and fails on X; `bench["a.b"] = value` drives one.
    """

    def __init__(self, dut: Any) -> None:
        self.dut = dut
        self.random = random.Random(_job()["seed"])
        self._born = get_sim_time("ns")
        self._ports = _job()["ports"]
        self._ends: list[Source | Sink] = []
        self._edge = RisingEdge(dut.clk)

    @classmethod
    async def start(cls, dut: Any) -> Bench:
        """Drive every input to zero, start the clock, and reset."""
        bench = cls(dut)
        for name, port in bench._ports.items():
            if port["input"]:
                dut[name].value = 0
        dut.rst.value = 1
        Clock(dut.clk, _PERIOD_NS, unit="ns").start(start_high=False)
        cocotb.start_soon(bench._run())
        await bench.reset()
        return bench

    @property
    def cycle(self) -> int:
        """Rising edges so far. It comes from the time, so that all tasks agree on it at an edge."""
        return int((get_sim_time("ns") - self._born) / _PERIOD_NS + 0.75)

    async def reset(self) -> None:
        """Reset the component, empty the stream ends, and check that no output is then X."""
        self.dut.rst.value = 1
        await self.tick(3)
        self.dut.rst.value = 0
        await self.tick()
        for name, port in self._ports.items():
            # A payload means nothing until it is valid, and the sink checks it then.
            if not port["input"] and not name.endswith("__payload"):
                self[name]

    async def tick(self, cycles: int = 1) -> None:
        await ClockCycles(self.dut.clk, cycles)

    async def pulse(self, name: str) -> None:
        """Raise an input for one clock."""
        self[name] = 1
        await self.tick()
        self[name] = 0

    async def load(self, name: str, values: Iterable[int]) -> None:
        """Fill the table behind the write port `name`, from its first entry."""
        for address, value in enumerate(values):
            self[f"{name}.addr"], self[f"{name}.data"] = address, value
            await self.pulse(f"{name}.en")

    async def until(self, name: str, value: Any = 1, patience: int = _PATIENCE) -> int:
        """Wait until a port has `value`, and return how many cycles that took."""
        for waited in range(1, patience + 1):
            await self._edge
            if self[name] == value:
                return waited
        raise AssertionError(f"{name} was not {value} within {patience} cycles")

    def __contains__(self, name: str) -> bool:
        return name.replace(".", "__") in self._ports

    def __getitem__(self, name: str) -> Any:
        name = name.replace(".", "__")
        bits = str(self.dut[name].value)
        assert not bits.strip("01"), f"{name} is {bits} in cycle {self.cycle}"
        return unpack(self._ports[name]["layout"], int(bits, 2))

    def __setitem__(self, name: str, value: Any) -> None:
        name = name.replace(".", "__")
        self.dut[name].value = pack(self._ports[name]["layout"], value)

    def source(self, name: str = "i", gaps: float = 0.0) -> Source:
        """Drive the stream `name`, pausing in a fraction `gaps` of the cycles."""
        source = Source(self, name, gaps)
        self._ends.append(source)
        return source

    def sink(self, name: str = "o", stalls: float = 0.0) -> Sink:
        """Take the stream `name`, refusing in a fraction `stalls` of the cycles."""
        sink = Sink(self, name, stalls)
        self._ends.append(sink)
        return sink

    async def finish(self, cycles: int = 50) -> None:
        """Wait a little, then check that everything was sent and nothing more came out."""
        await self.tick(cycles)
        for end in self._ends:
            assert not end.queue, f"{len(end.queue)} items are left over on {end.name}"

    async def _run(self) -> None:
        while True:
            await self._edge
            resetting = bool(self.dut.rst.value)
            for end in self._ends:
                if resetting:
                    end.clear()
                else:
                    end.step()


class Source:
    """Sends queued payloads. `cycles` lists the cycle in which each was accepted."""

    def __init__(self, bench: Bench, name: str, gaps: float) -> None:
        self.name, self.gaps = name, gaps
        self.queue: deque[Any] = deque()
        self.cycles: list[int] = []
        self._bench = bench
        self._offered = False
        self._stallable = f"{name}.ready" in bench

    def send(self, payloads: Iterable[Any]) -> None:
        self.queue.extend(payloads)

    def clear(self) -> None:
        self.queue.clear()
        self.cycles.clear()
        self._offer(False)

    def step(self) -> None:
        bench = self._bench
        if self._offered:
            if self._stallable and not bench[f"{self.name}.ready"]:
                return
            self.queue.popleft()
            self.cycles.append(bench.cycle)
        self._offer(bool(self.queue) and bench.random.random() >= self.gaps)

    def _offer(self, valid: bool) -> None:
        self._offered = valid
        self._bench[f"{self.name}.valid"] = valid
        if valid:
            self._bench[f"{self.name}.payload"] = self.queue[0]
        else:
            # Noise between transfers exposes a block that reads a payload which is not valid.
            port = self._bench.dut[f"{self.name}.payload".replace(".", "__")]
            port.value = self._bench.random.getrandbits(len(port))


class Sink:
    """Collects payloads, and checks that an offer holds still until it is taken.

    `cycles` lists the cycle in which each was taken.
    """

    def __init__(self, bench: Bench, name: str, stalls: float) -> None:
        self.name, self.stalls = name, stalls
        self.queue: deque[Any] = deque()
        self.cycles: list[int] = []
        self._bench = bench
        self._stallable = f"{name}.ready" in bench
        self._ready = not self._stallable
        self._held: Any = None

    async def receive(self, count: int, patience: int = _PATIENCE) -> list[Any]:
        """The next `count` payloads. Fails if `patience` cycles pass without one."""
        seen, since = len(self.queue), self._bench.cycle
        while len(self.queue) < count:
            await self._bench.tick()
            if len(self.queue) > seen:
                seen, since = len(self.queue), self._bench.cycle
            assert self._bench.cycle - since < patience, f"{self.name} gave {seen} of {count}"
        return [self.queue.popleft() for _ in range(count)]

    def clear(self) -> None:
        self.queue.clear()
        self.cycles.clear()
        self._held = None

    def step(self) -> None:
        bench = self._bench
        payload = bench[f"{self.name}.payload"] if bench[f"{self.name}.valid"] else None
        assert self._held is None or payload == self._held, (
            f"{self.name} changed from {self._held} to {payload} before it was taken"
        )
        self._held = None if self._ready else payload
        if self._ready and payload is not None:
            self.queue.append(payload)
            self.cycles.append(bench.cycle)
        if self._stallable:
            self._ready = bench.random.random() >= self.stalls
            bench[f"{self.name}.ready"] = self._ready
