"""The firmware on the Verilated core, against the model."""

from dataclasses import replace

import numpy as np
import pytest

from bandtrack import BandtrackError, InputError
from bandtrack.bands.sums import Region
from bandtrack.fixed.core import CoreModel
from bandtrack.fixed.statistics import band_sums
from bandtrack.frame import Frame
from bandtrack.pipeline.geometry import Sampling
from bandtrack.sensor import Sensor
from bandtrack_boards import load_board
from bandtrack_firmware.access import Registers
from bandtrack_firmware.registers import REGISTERS
from bandtrack_firmware.sequence import CoreDriver, CoreError
from tests.cores import SMALL, simulate
from tests.stimuli import random_coefficients, random_step

MOSAIC = Sensor(4, 4, 16)
RESTARTS = 3
# A frame's shape, its type, its sensor, and the view of it that is tracked.
FRAMES = {
    "4x4": ((200, 240), np.uint16, MOSAIC, np.s_[:]),
    "4x4 of an odd width": ((200, 236), np.uint16, MOSAIC, np.s_[:]),
    "4x4 cut off its tiles": ((200, 240), np.uint16, MOSAIC, np.s_[1:, 3:]),
    "4x4 of bytes": ((200, 240), np.uint8, MOSAIC, np.s_[:]),
    "15 bands": ((120, 160), np.uint16, Sensor(4, 4, 15), np.s_[:]),
    "5x5": ((203, 262), np.uint16, Sensor(5, 5, 25), np.s_[:]),
    "cube": ((50, 61, 25), np.uint16, None, np.s_[:]),
    "colour": ((90, 121, 3), np.uint8, None, np.s_[:]),
    "colour, turned over": ((90, 121, 3), np.uint8, None, np.s_[::-1, ::-1]),
    "colour, with bands reversed": ((90, 121, 3), np.uint8, None, np.s_[..., ::-1]),
    "grey": ((77, 99), np.uint8, None, np.s_[:]),
    "one pixel": ((1, 1), np.uint16, None, np.s_[:]),
}


class Rig:
    def __init__(self, board=SMALL, **memory):
        self.config, self.bus = board.core, simulate(board, **memory)
        self.driver, self.model = CoreDriver(self.bus, self.config), CoreModel(self.config)
        self.rng = np.random.default_rng(0)

    def frame(self, shape=(120, 160), dtype=np.uint16, sensor=MOSAIC, view=np.s_[:], held=False):
        pixels = self.driver.frame_buffer(shape, dtype) if held else np.empty(shape, dtype)
        pixels[:] = self.rng.integers(0, np.iinfo(dtype).max, shape, endpoint=True)
        return Frame.of(pixels[view], sensor)

    def step(self, frame, restart=False):
        crop, control = random_step(self.rng, self.config, frame, restart)
        fewer = 8 * (frame.tiles.itemsize == 1)
        gains = tuple(gain._replace(exponent=gain.exponent - fewer) for gain in control.gains)
        return crop, replace(control, gains=gains)

    def check(self, frame, steps=3, loudness=None):
        """Whatever came before, a new track equals the model's. Returns its readings."""
        coefficients = random_coefficients(self.rng, self.config, frame.bands)
        if loudness is not None:
            coefficients.projection[:] = loudness
        self.driver.load(coefficients)
        self.model.load(coefficients)
        readings = []
        for index in range(RESTARTS + steps):
            step = self.step(frame, restart=index < RESTARTS)
            found, expected = self.driver.step(*step), self.model.step(*step)
            if index >= RESTARTS:
                assert found == expected
                readings.append(found)
        assert self.bus.state.stray_beats == 0
        return readings


@pytest.mark.parametrize("held", [False, True], ids=["copied", "in place"])
@pytest.mark.parametrize("kind", FRAMES)
def test_every_kind_of_frame_under_a_slow_memory(kind, held):
    rig = Rig(latency=(1, 200), stall_percent=30, seed=len(kind))
    frame = rig.frame(*FRAMES[kind], held=held)
    rig.check(frame)
    height, width, bands = frame.shape
    arguments = frame, bands - 1, 300, Region(width // 3, 0, width, (height + 1) // 2)
    assert rig.driver.band_sums(*arguments) == band_sums(*arguments, rig.config.entropy_bits)
    flushed = [(buffer.memory != 0xA5).any() for buffer in rig.bus.buffers.values()]
    assert flushed[0] == (not held or "reversed" in kind)


def test_saturation_is_that_of_each_step():
    rig = Rig()
    assert any(found.saturated for found in rig.check(rig.frame(), loudness=32767))
    assert not all(found.saturated for found in rig.check(rig.frame(), loudness=0))


@pytest.mark.parametrize(("name", "most"), [("pynq-z2", 60_000), ("zcu104", 30_000)])
def test_the_boards_cores_meet_their_cycle_targets(name, most):
    rig = Rig(load_board(name))
    frame = rig.frame((1024, 2048), held=True)
    rig.check(frame, steps=1)
    _, control = rig.step(frame)
    unit = Sampling(1 << 13, 1 << 14)
    wide = Sampling(1 << 13, 5 << 12)
    for window, sampling, cycles in (
        (np.s_[50:181, 101:232], unit, most),
        (np.s_[:165, :495:3], wide, 4 * most),
    ):
        step = frame.crop(*window), replace(control, rows=sampling, columns=sampling)
        assert rig.driver.step(*step) == rig.model.step(*step)
        assert rig.driver.cycles <= cycles
    # Sixteen of these take less than a camera's 40 ms at 100 MHz.
    arguments = frame, 9, 255, Region(200, 100, 232, 132)
    assert rig.driver.band_sums(*arguments) == band_sums(*arguments, rig.config.entropy_bits)
    assert 16 * rig.driver.cycles < 4_000_000


def test_the_cycle_counter_counts_clocks():
    rig = Rig()
    rig.driver.start(*rig.step(rig.frame()))
    began = rig.bus.state.cycles
    Registers(rig.bus, REGISTERS).wait("status", "done", cycles=100_000)
    waited = rig.bus.state.cycles - began
    rig.driver.finish()
    assert abs(rig.driver.cycles - waited) < 8


def test_a_large_band_gets_a_larger_buffer_once():
    rig = Rig()
    arguments = rig.frame((40, 4096), sensor=None), 0, 255, Region(4000, 3, 4096, 9)
    assert rig.driver.band_sums(*arguments) == band_sums(*arguments, rig.config.entropy_bits)
    (buffer,) = rig.bus.buffers.values()
    rig.driver.band_sums(*arguments)
    rig.check(rig.frame())
    assert list(rig.bus.buffers.values()) == [buffer]


def test_tables_are_loaded_again_only_where_they_changed():
    rig = Rig()
    coefficients = random_coefficients(rig.rng, rig.config)
    rig.driver.load(coefficients)
    coefficients.maps["mask"][0, 0] ^= 1
    before = rig.bus.state.accesses
    rig.driver.load(coefficients)
    assert rig.bus.state.accesses - before == rig.config.grid**2


@pytest.mark.parametrize("percent", [0, 2, 20, 50, 80, 95])
def test_a_reset_at_any_time_leaves_the_core_usable(percent):
    rig = Rig(latency=(20, 90))
    frame = rig.frame()
    rig.check(frame, steps=0)
    step = rig.step(frame)
    rig.driver.step(*step)
    rig.driver.start(*step)
    rig.bus.run(rig.driver.cycles * percent // 100)
    rig.driver.reset()
    rig.check(frame)


def test_a_command_to_a_busy_core_is_ignored():
    rig = Rig()
    frame = rig.frame()
    rig.check(frame)
    step = rig.step(frame)
    rig.driver.start(*step)
    for command in ("step", "measure"):
        rig.bus.run(100)
        Registers(rig.bus, REGISTERS).write("command", **{command: 1})
    with pytest.raises(BandtrackError, match="still at work"):
        rig.driver.start(*step)
    assert rig.driver.finish() == rig.model.step(*step)


def test_a_read_outside_the_buffer_is_refused():
    rig = Rig()
    frame = rig.frame((40, 160), held=True)
    _, control = rig.step(frame)
    beyond = np.lib.stride_tricks.as_strided(frame.tiles, (11, 4, 40, 4))
    with pytest.raises(CoreError, match="outside a buffer"):
        rig.driver.step(Frame(beyond, 16), control)
    rig.check(frame)


@pytest.mark.parametrize(
    ("shape", "dtype", "message"),
    [
        ((4, 1, 4, 26), np.uint16, "up to 25 bands"),
        ((4, 1, 46, 3), np.uint16, "1 to 45 pixels a side, not 46x4"),
        ((0, 1, 4, 3), np.uint16, "1 to 45 pixels a side"),
        ((4, 1, 4, 3), np.float32, "not float32"),
        ((4, 1, 4, 3), ">u2", "not >u2"),
    ],
)
def test_a_crop_past_the_limits_is_refused(shape, dtype, message):
    rig = Rig()
    with pytest.raises(InputError, match=message):
        rig.driver.step(Frame(np.zeros(shape, dtype), shape[3]), rig.step(rig.frame())[1])
    rig.check(rig.frame())


@pytest.mark.parametrize("seeds", [range(10), pytest.param(range(10, 150), marks=pytest.mark.slow)])
def test_any_tile_at_any_place_in_a_buffer(seeds):
    for seed in seeds:
        rng = np.random.default_rng(seed)
        rig = Rig(latency=(1, int(rng.integers(1, 120))), stall_percent=seed % 3 * 25, seed=seed)
        samples = int(rng.choice([1, 2, 3, 4, 4, 4, 5, 8, 9, 16, 25]))
        lines = int(rng.integers(1, min(25 // samples, 6), endpoint=True))
        rows, columns = np.exp(rng.uniform(0, 4.5, 2)).astype(int).tolist()
        skipped = int(rng.choice([0, 0, 4, 1, 7]))
        shape, dtype = (rows * lines, columns * samples + skipped), (np.uint8, np.uint16)[seed % 2]
        sensor = Sensor(lines, samples, lines * samples)
        rig.check(rig.frame(shape, dtype, sensor, np.s_[:, skipped:], held=True), steps=2)
