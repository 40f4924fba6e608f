"""The fetch against NumPy's own strided views of the same bytes.

Parameters: `bus_bits`, `max_bands` and `latency`.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import cocotb
import numpy as np

from bandtrack_sim.bench import Bench, parameters

BASE = 0xFFFF_0000  # so high that a lost carry or a short address shows
SIZE = 0x8000
LANES_A_TILE = 4
PAGE_BEATS = 16


def crop(shape: tuple[int, ...], strides: tuple[int, ...], at: int, wide: int) -> dict[str, int]:
    """`shape` is rows, lines, columns and samples. `strides` and `at` count samples."""
    steps = zip(("row_stride", "line_stride", "column_stride"), strides, strict=True)
    return {
        **dict(zip(("rows", "lines", "columns", "samples"), shape, strict=True)),
        **{name: (stride << wide) % 2**32 for name, stride in steps},
        "address": BASE + (at << wide),
        "wide": wide,
    }


def kinds(wide: int) -> Iterator[dict[str, int]]:
    for at, columns in ((0, 6), (4, 6), (0, 5), (4, 5), (4, 1), (0, 1), (2, 3)):
        yield crop((2, 4, columns, 4), (256, 64, 4), at, wide)  # a 4x4 mosaic
    yield crop((2, 4, 5, 4), (240, 60, 4), 0, wide)  # of an odd width
    yield crop((2, 4, 5, 4), (512, 64, 12), 4, wide)  # with skipped rows and columns
    yield crop((2, 5, 7, 5), (275, 55, 5), 5, wide)
    yield crop((3, 1, 4, 16), (160, 0, 16), 16, wide)  # cubes
    yield crop((2, 1, 3, 25), (175, 0, 25), 25, wide)
    yield crop((2, 1, 9, 3), (-90, 0, -3), 300, wide)  # turned upside down
    yield crop((1, 1, 300, 1), (0, 0, 1), 3, wide)  # grey, longer than a request is held
    yield crop((1, 1, 600, 1), (0, 0, 0), 7, wide)  # more pieces in one beat than notes
    yield crop((3, 1, 20, 1), (400, 0, 16), 9, wide)  # one band
    yield crop((3, 1, 2, 1), (128, 0, 60), 0, wide)  # the longest gap that a burst can have
    yield crop((70, 1, 9, 1), (12, 0, 0), 0, wide)  # a held request that ends before a gap
    yield crop((1, 1, 1, 1), (0, 0, 0), (SIZE >> wide) - 1, wide)


def with_gaps(needed: list[int]) -> list[int]:
    """The beats to read: those that are needed, and those between two that rise within a page."""
    read = needed[:1]
    for before, beat in pairwise(needed):
        joins = before <= beat and before // PAGE_BEATS == beat // PAGE_BEATS
        read += range(before + 1, beat + 1) if joins else [beat]
    return read


class Setup:
    """The fetch, and a reader that answers from random bytes."""

    def __init__(self, bench: Bench, gaps: float = 0.0, stalls: float = 0.0) -> None:
        self.bench = bench
        self.size: int = parameters()["bus_bits"] // 8
        self.memory = bench.random.randbytes(SIZE)
        self.requests, self.data = bench.sink("requests", stalls), bench.source("data", gaps)
        self.pieces = bench.sink("o", stalls)
        self.read: list[int] = []
        cocotb.start_soon(self._answer())

    async def _answer(self) -> None:
        while True:
            await self.bench.tick()
            while self.requests.queue:
                request = self.requests.queue.popleft()
                first = request["address"] - BASE
                for at in range(first, first + request["beats"] * self.size, self.size):
                    self.read.append(at // self.size)
                    self.data.send([int.from_bytes(self.memory[at : at + self.size], "little")])

    async def begin(self, given: dict[str, int]) -> None:
        self.read.clear()
        self.bench["crop"] = given
        await self.bench.pulse("start")

    async def check(self, given: dict[str, int]) -> None:
        await self.begin(given)
        shape = [given[name] for name in ("rows", "lines", "columns", "samples")]
        strides = [given[f"{name}_stride"] for name in ("row", "line", "column")]
        size = 1 + given["wide"]
        steps = [*np.array(strides, np.uint32).view(np.int32).tolist(), size]
        tiles = np.ndarray(shape, f"<u{size}", self.memory, given["address"] - BASE, steps)
        assert np.array_equal(await self._gather(shape), tiles), given
        offsets = given["address"] - BASE + np.tensordot(steps, np.indices(shape), 1)
        assert self.read == with_gaps((offsets.ravel() // self.size).tolist()), given

    async def _gather(self, shape: list[int]) -> Any:
        """Rebuilds the crop from the pieces' own bands and flags."""
        rows, lines, columns, samples = shape
        bands = np.zeros((rows, columns, 1 << (parameters()["max_bands"] - 1).bit_length()), int)
        for row, line in np.ndindex(rows, lines):
            column = 0
            while column < columns:
                (piece,) = await self.pieces.receive(1, patience=1000)
                place, lanes = (
                    piece["place"],
                    list(zip(piece["bands"], piece["samples"], strict=True)),
                )
                halves = [lanes[:LANES_A_TILE], lanes[LANES_A_TILE:]]
                split = [half for i, half in enumerate(halves) if place["halves"] >> i & 1]
                for tile in split or [lanes]:
                    for band, sample in tile:
                        bands[row, column, band] += sample
                    column += place["ends_segment"]
                assert (place["top"], place["bottom"]) == (line == 0, line == lines - 1)
                assert place["ends_line"] == (column == columns)
                assert place["ends_crop"] == ((row + 1, line + 1, column) == tuple(shape[:3]))
        assert not bands[..., lines * samples :].any()
        return bands[..., : lines * samples].reshape(rows, columns, lines, -1).swapaxes(1, 2)


@cocotb.test()
@cocotb.parametrize((("wide", "gaps", "stalls"), [(1, 0.3, 0.3), (0, 0, 0.2)]))
async def reads_each_kind_of_crop(dut: Any, wide: int, gaps: float, stalls: float) -> None:
    setup = Setup(await Bench.start(dut), gaps, stalls)
    for given in kinds(wide):
        await setup.check(given)
    await setup.bench.finish()


@cocotb.test()
async def starts_afresh_after_a_reset(dut: Any) -> None:
    setup = Setup(await Bench.start(dut))
    first, second = list(kinds(1))[8:10]
    for cycles in (2, 9, 16, 45):
        await setup.begin(first)
        await setup.bench.tick(cycles)
        await setup.bench.reset()
        await setup.check(second)
    await setup.bench.finish()


@cocotb.test()
async def takes_a_beat_a_clock_in_whole_bursts(dut: Any) -> None:
    setup = Setup(await Bench.start(dut))
    await setup.check(crop((2, 4, 32, 4), (1024, 256, 4), 0, 1))
    beats, cycles = len(setup.read), setup.pieces.cycles
    assert len(cycles) == beats == cycles[-1] - cycles[0] + 1
    assert len(setup.requests.cycles) == beats // 16


@cocotb.test()
@cocotb.parametrize(stride=[2, 3, 8])
async def reads_through_skipped_columns_at_a_beat_a_clock(dut: Any, stride: int) -> None:
    setup = Setup(await Bench.start(dut))
    await setup.check(crop((1, 4, 32, 4), (0, 1024, 4 * stride), 0, 1))
    beats, cycles = len(setup.read), setup.pieces.cycles
    assert beats == cycles[-1] - cycles[0] + 1
    assert len(setup.requests.cycles) == len({beat // PAGE_BEATS for beat in setup.read})


@cocotb.test()
async def has_its_stated_latency(dut: Any) -> None:
    setup = Setup(await Bench.start(dut))
    began = setup.bench.cycle + 1  # the clock that sees `start`
    await setup.check(crop((1, 1, 1, 1), (0, 0, 0), 0, 1))
    reading = setup.data.cycles[0] - setup.requests.cycles[0]
    assert setup.pieces.cycles[0] - began - reading == parameters()["latency"]
