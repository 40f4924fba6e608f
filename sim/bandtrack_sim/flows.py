"""What the benches of blocks on flows share. A flow has `valid` and `payload`, and no `ready`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import gather

from bandtrack.arrays import Ints
from bandtrack.fixed.config import CoreConfig
from bandtrack_sim.bench import Bench, parameters

# No block on a flow takes this many cycles more than it states.
_MARGIN = 8


def words(maps: Ints) -> list[Any]:
    """A stream's payloads for a stack of maps, such as a complex array: one for each place."""
    payloads: list[Any] = maps.reshape(len(maps), -1).T.tolist()
    return payloads


def lane_words(maps: Ints, lanes: int) -> list[Any]:
    """The payloads for a complex array of pairs, when `lanes` of them travel side by side."""
    batches = maps.reshape(2, -1, lanes, maps[0, 0].size)
    payloads: list[Any] = batches.transpose(1, 3, 2, 0).reshape(-1, lanes, 2).tolist()
    return payloads


def patch_words(patch: Ints, lanes: int) -> list[Any]:
    """The payloads for a stack of planes, when `lanes` neighbours in a row travel together."""
    payloads: list[Any] = np.reshape(words(patch), (-1, lanes, len(patch))).tolist()
    return payloads


class FlowBench:
    """Drives flows, and gathers what leaves on `o` and the pulses of `clamped`.

    Parameters: `config` (its fields), `latency`, and perhaps `real`, a complex array of spectra.
    """

    def __init__(self, bench: Bench, gaps: float) -> None:
        self.bench, self.gaps = bench, gaps
        self.config = CoreConfig(**parameters()["config"])
        self.rng = np.random.default_rng(bench.random.getrandbits(32))
        self.shape = (2, self.config.pairs, self.config.grid, self.config.grid)
        self.clamped = False
        self.arrivals: list[tuple[int, Any]] = []

    @classmethod
    async def start(cls, dut: Any, gaps: float = 0.0) -> FlowBench:
        """A bench that pauses before a fraction `gaps` of the runs that it sends."""
        flows = cls(await Bench.start(dut), gaps)
        cocotb.start_soon(flows._watch())
        return flows

    def noise(self, headroom: int = 0) -> Ints:
        """Maps of random words, `headroom` bits short of full scale."""
        limit = 1 << (self.config.word_bits - 1 - headroom)
        return self.rng.integers(-limit, limit, self.shape)

    def words(self, maps: Ints) -> list[Any]:
        """The payloads for a complex array of pairs, on this configuration's lanes."""
        return lane_words(maps, self.config.lanes)

    def side_by_side(self, **arrays: Ints) -> list[Any]:
        """The payloads that carry several such arrays, each in the field of its name."""
        places = zip(*map(self.words, arrays.values()), strict=True)
        return [dict(zip(arrays, place, strict=True)) for place in places]

    def compared(self, sample: Ints, template: Ints, first: Ints) -> list[Any]:
        return self.side_by_side(sample=sample, template=template, first=first)

    def stimuli(self) -> Iterator[Ints]:
        """Quiet noise, full scale, flat, an impulse, and the real spectra if there are any."""
        limit = 1 << (self.config.word_bits - 1)
        impulse = np.zeros(self.shape, np.int64)
        impulse[:, :, 1, 2] = limit - 1
        yield self.noise(headroom=4)
        yield self.rng.choice([-limit, limit - 1], self.shape)
        yield np.full(self.shape, -limit)
        yield impulse
        if "real" in parameters():
            yield np.array(parameters()["real"])

    async def send(self, payloads: Sequence[Any], name: str = "i", run: int = 1) -> None:
        """Send unbroken runs of `run` payloads, with noise on the port in the pauses."""
        bench, port = self.bench, self.bench.dut[f"{name}__payload"]
        for index, payload in enumerate(payloads):
            while index % run == 0 and bench.random.random() < self.gaps:
                bench[f"{name}.valid"], port.value = 0, bench.random.getrandbits(len(port))
                await bench.tick()
            bench[f"{name}.valid"], bench[f"{name}.payload"] = 1, payload
            await bench.tick()
        bench[f"{name}.valid"] = 0

    async def collect(self) -> list[Any]:
        """All that has left since the last call. The last must be `latency` cycles from now."""
        due = self.bench.cycle + parameters()["latency"]
        await self.bench.tick(parameters()["latency"] + _MARGIN)
        arrivals, self.arrivals = self.arrivals, []
        assert arrivals, "nothing came out"
        assert arrivals[-1][0] == due, f"the latency is off by {arrivals[-1][0] - due} cycles"
        return [payload for _, payload in arrivals]

    async def exchange(self, payloads: Sequence[Any], run: int = 1) -> list[Any]:
        """What leaves for `payloads`. Afterwards, `clamped` says whether that port pulsed."""
        self.clamped = False
        await self.send(payloads, run=run)
        return await self.collect()

    async def interrupt(self, payloads: Sequence[Any], run: int = 1) -> None:
        """Reset the block two thirds of the way through `payloads`."""
        await self.send(payloads[: 2 * len(payloads) // 3], run=run)
        await self.bench.reset()
        self.arrivals.clear()

    def watch(self, name: str) -> list[tuple[int, Any]]:
        """A list that gathers, from now on, each cycle and payload of another output flow."""
        bench = self.bench
        arrivals: list[tuple[int, Any]] = []

        async def gather_them() -> None:
            while True:
                await bench.tick()
                if bench[f"{name}.valid"]:
                    arrivals.append((bench.cycle, bench[f"{name}.payload"]))

        cocotb.start_soon(gather_them())
        return arrivals

    async def _watch(self) -> None:
        bench = self.bench
        while True:
            await bench.tick()
            if bench["o.valid"]:
                self.arrivals.append((bench.cycle, bench["o.payload"]))
            if "clamped" in bench:
                self.clamped |= bool(bench["clamped"])


async def load_tables(bench: Bench, tables: Mapping[str, Any]) -> None:
    """Write each table's words, side by side."""
    loads = [bench.load(name, np.ravel(values).tolist()) for name, values in tables.items()]
    await gather(*loads)
