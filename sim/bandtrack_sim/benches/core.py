"""The whole core against its model, driven by the firmware through cocotbext-axi.

Parameters: `config`, `coefficients`, and `steps`, each with a crop's `tiles` and a `control`.
The first three steps are restarts.
"""

from __future__ import annotations

import logging
from itertools import count
from typing import Any

import cocotb
import numpy as np
from cocotb.task import bridge, resume
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiReadBus, AxiSlaveRead

from bandtrack.bands.sums import Region
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.core import CoreModel
from bandtrack.fixed.program import Coefficients, Control, Gain
from bandtrack.fixed.statistics import band_sums
from bandtrack.frame import Frame
from bandtrack.pipeline.geometry import Sampling
from bandtrack_firmware.sequence import CoreDriver
from bandtrack_sim.bench import Bench, parameters

RESTARTS = 3
_POLL_CYCLES = 100
_BUFFER_SPACING = 1 << 24


class _Buffer:
    def __init__(self, address: int, size: int) -> None:
        self.address, self.array = address, np.zeros(size, np.uint8)
        self.flushed = b""

    def flush(self) -> None:
        self.flushed = self.array.tobytes()

    def free(self) -> None:
        self.flushed = b""


class _Memory:
    def __init__(self) -> None:
        self.buffers: dict[int, _Buffer] = {}

    async def read(self, address: int, length: int) -> bytes:
        index, offset = divmod(address, _BUFFER_SPACING)
        return self.buffers[index].flushed[offset : offset + length]


class _Bus:
    """A `Bus` for code that runs under `bridge`. The bus models fail on any X that they read."""

    device = "cocotb"

    def __init__(self, bench: Bench, pauses: float) -> None:
        dut, self._bench, self._memory = bench.dut, bench, _Memory()
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
        self._master = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "control_"), dut.clk, dut.rst)
        reads = AxiSlaveRead(AxiReadBus.from_prefix(dut, "frame0_"), dut.clk, dut.rst, self._memory)
        writes, answers = self._master.write_if, self._master.read_if
        paused = reads.ar_channel, reads.r_channel, writes.w_channel, answers.r_channel
        for channel in paused:
            channel.set_pause_generator(bench.random.random() < pauses for _ in count())

    def read(self, offset: int) -> int:
        return int(resume(self._master.read_dword)(offset))

    def write(self, offset: int, word: int) -> None:
        resume(self._master.write_dword)(offset, word)

    def wait(self, offset: int, mask: int, cycles: int) -> int:
        deadline = self._bench.cycle + cycles
        while not (word := self.read(offset)) & mask and self._bench.cycle < deadline:
            resume(self._bench.tick)(_POLL_CYCLES)
        return word

    def allocate(self, size: int) -> _Buffer:
        index = len(self._memory.buffers) + 1
        self._memory.buffers[index] = _Buffer(index * _BUFFER_SPACING, size)
        return self._memory.buffers[index]

    def close(self) -> None:
        self._memory.buffers.clear()


def _coefficients(given: Any) -> Coefficients:
    arrays: Any = {name: np.array(given[name]) for name in ("mix", "projection", "emphasis")}
    maps = {name: np.array(table) for name, table in given["maps"].items()}
    return Coefficients(**{**given, **arrays, "maps": maps})


def _step(step: Any) -> tuple[Frame, Control]:
    given = step["control"]
    samplings: Any = {name: Sampling(*given[name]) for name in ("rows", "columns")}
    control = Control(**{**given, **samplings, "gains": tuple(Gain(*g) for g in given["gains"])})
    tiles = np.array(step["tiles"], np.uint16)
    return Frame(tiles, tiles[0, :, 0].size), control


def _drive(bench: Bench, bus: _Bus) -> None:
    config, coefficients = CoreConfig(**parameters()["config"]), parameters()["coefficients"]
    steps = [_step(step) for step in parameters()["steps"]]
    model, driver = CoreModel(config), CoreDriver(bus, config)
    for core in (model, driver):
        core.load(_coefficients(coefficients))
    for step in steps[: RESTARTS + 1]:
        assert driver.step(*step) == model.step(*step)

    frame, region = steps[0][0], Region(2, 1, 5, 4)
    sums = band_sums(frame, 5, 255, region, config.entropy_bits)
    assert driver.band_sums(frame, 5, 255, region) == sums

    # The reset command while pixels are being read, then the reset line while the filter works.
    driver.start(*steps[-1])
    resume(bench.tick)(200)
    driver.reset()
    driver.start(*steps[0])
    resume(bench.tick)(driver.cycles)
    resume(bench.reset)()
    driver = CoreDriver(bus, config)
    driver.load(_coefficients(coefficients))
    for index, step in enumerate(steps):
        found, expected = driver.step(*step), model.step(*step)
        assert index < RESTARTS or found == expected


@cocotb.test()
async def equals_the_model_before_and_after_resets(dut: Any) -> None:
    bench = await Bench.start(dut)
    await bridge(_drive)(bench, _Bus(bench, pauses=0.25))
