"""Several ports together against the model of one. Parameter: `config`."""

from typing import Any

import cocotb
import numpy as np

from bandtrack.arrays import Array
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.planes import light, planes
from bandtrack.fixed.program import Gain
from bandtrack.frame import Frame
from bandtrack_firmware.bus import pointer
from bandtrack_sim.bench import Bench, parameters

_PICKS, _BIASES, _CEILING = (2, 5), (0, -3, 128), 50_000
_GAINS = (Gain(40_000, 23), Gain(65_535, 24), Gain(33_000, 35))
# Fewer rows than ports, one column, skipped rows and columns, and rows that run upwards.
_VIEWS = (np.s_[3:4, :, 2:9], np.s_[:5, :, 7:8], np.s_[1::2, :, ::3], np.s_[::-1], np.s_[4:6])


async def _be_a_reader(bench: Bench, port: int, memory: bytes, beat: int) -> None:
    requests, beats = bench.sink(f"requests.{port}", 0.2), bench.source(f"data.{port}", 0.2 * port)
    while True:
        await bench.tick()
        while requests.queue:
            request = requests.queue.popleft()
            places = range(request["address"], request["address"] + request["beats"] * beat, beat)
            beats.send(int.from_bytes(memory[at : at + beat], "little") for at in places)


async def _begin(bench: Bench, frame: Array, tiles: Array) -> None:
    names = ("rows", "lines", "columns", "samples", "row_stride", "line_stride", "column_stride")
    numbers = (*tiles.shape, *(stride % 2**32 for stride in tiles.strides[:3]))
    crop = dict(zip(names, numbers, strict=True))
    bench["crop"] = {**crop, "wide": 1, "address": pointer(tiles) - pointer(frame)}
    await bench.tick()
    await bench.pulse("start")


@cocotb.test()
async def crops_of_every_shape_and_then_a_band(dut: Any) -> None:
    bench, config = await Bench.start(dut), CoreConfig(**parameters()["config"])
    rng, pixels = np.random.default_rng(0), bench.sink("o", stalls=0.3)
    frame, mix = rng.integers(0, 1 << 16, (11, 2, 12, 4), np.uint16), rng.integers(-2048, 2048, 8)
    for port in range(config.ports):
        cocotb.start_soon(_be_a_reader(bench, port, frame.tobytes(), config.bus_bits // 8))
    await bench.load("mix", mix.tolist())
    bench["picks"], bench["biases"], bench["ceiling"] = _PICKS, _BIASES, _CEILING
    bench["gains"] = [gain._asdict() for gain in _GAINS]
    for view in _VIEWS:
        crop = Frame(frame[view], len(mix))
        await _begin(bench, frame, crop.tiles)
        expected = planes(crop, _PICKS, mix, _GAINS, _BIASES).reshape(3, -1).T.tolist()
        assert await pixels.receive(len(expected), patience=500) == expected
        assert (bench["done"], bench["light"]) == (1, light(crop, _PICKS[1], _CEILING))

    bench["one_band"], samples, band = 1, bench.sink("band", 0.3), frame[:, 1:, :, 2:3]
    await _begin(bench, frame, band)
    assert await samples.receive(band.size, patience=500) == band.ravel().tolist()
    await bench.finish()
