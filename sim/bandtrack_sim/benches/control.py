"""The control unit against the fixed backend's steering, on made-up readings.

Parameters: `config`, `frames`, and the `cycles` of each routine.
"""

from dataclasses import asdict
from typing import Any

import cocotb
import numpy as np

from bandtrack.box import Box
from bandtrack.dataflow.records import flatten
from bandtrack.dataflow.single import single
from bandtrack.fixed import conversion
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import READING_WORDS, Readings
from bandtrack.frame import Frame
from bandtrack.pipeline.engine import Measurement
from bandtrack.trackers.fast.control import untrained
from bandtrack.trackers.fast.exposure import Exposure
from bandtrack.trackers.fast.motion import Motion
from bandtrack.trackers.fast.settings import Settings
from bandtrack.trackers.fast.state import Task, TrackState
from bandtrack.trackers.fast.steering import traced
from bandtrack_firmware.slots import read_state
from bandtrack_firmware.workspace import RECORD_PLACES, SETTING_NAMES, STATE_NAMES
from bandtrack_hw.control.routines import RECORD_ADDRESS, Routine
from bandtrack_hw.control.unit import ControlUnit, float_bits
from bandtrack_sim.bench import Bench, parameters

SETTINGS = Settings()


async def _write(bench: Bench, name: str, word: int) -> None:
    bench["write.payload"] = {"address": RECORD_ADDRESS + RECORD_PLACES[name], "word": word}
    await bench.pulse("write.valid")


async def _state(bench: Bench) -> TrackState:
    words = []
    for place in range(len(STATE_NAMES) + ControlUnit.read_latency):
        bench["address"] = RECORD_ADDRESS + place
        await bench.tick()
        words.append(bench["word"])
    return read_state(np.array(words[ControlUnit.read_latency :], "<u4"))


async def _run(bench: Bench, routine: Routine) -> None:
    bench["routine"] = routine.value
    await bench.pulse("start")
    assert await bench.until("done") == parameters()["cycles"][routine.name]


def made_up(bench: Bench, likeness: float, pixels: int) -> Readings:
    """Of something with this likeness to the target."""
    rng = bench.random
    words = {name: rng.randint(*word.form.limits) for name, word in READING_WORDS.items()}
    for group in ("gradient", "colour"):
        words |= {f"{group}_{name}": rng.randint(20000, 24000) for name in ("energy", "template")}
        words |= {f"{group}_{name}": round(20000 * likeness) for name in ("recent", "first")}
        words[f"{group}_exponent"] = 3
    words |= {"shift_x": rng.randint(-20, 20), "shift_y": rng.randint(-20, 20)}
    words |= {"peak": round(9000 * likeness), "rival": rng.randint(-500, 2000)}
    return Readings(**words | {"light": rng.randint(900, 1100) * pixels}, saturated=False)


def measured(read: Readings, pixels: int, config: CoreConfig) -> Measurement:
    return conversion.measurement(Readings._make(map(single, read)), pixels, config)


def first_state(x: float, config: CoreConfig) -> TrackState:
    frame = Frame.of(np.zeros((300, 500), np.uint8))
    motion = Motion.first(Box(x, 120.7, 61, 24), frame, config.grid, SETTINGS)
    return untrained(motion, Exposure((0.0021, 3.7, 0.41), 1234.5))


@cocotb.test()
async def trains_follows_loses_and_searches(dut: Any) -> None:
    bench, config = await Bench.start(dut), CoreConfig(**parameters()["config"])
    state, steering = first_state(-3.3, config), traced()
    numbers = *flatten(TrackState, state), *flatten(Settings, SETTINGS)
    for name, number in zip(STATE_NAMES + SETTING_NAMES, numbers, strict=True):
        await _write(bench, name, float_bits(number))
    await _write(bench, "biases.1", -(2**25) % 2**32)

    for likeness in parameters()["frames"]:
        await _run(bench, Routine.BEGIN)
        state = steering.begin_frame(state, SETTINGS)
        assert bench["outputs"]["coefficients"]["biases"] == [0, -(2**25), 0]
        while state.task is not Task.NONE:
            await _run(bench, Routine.PLAN)
            rows, columns, command = steering.next_step(state, SETTINGS)
            control, given = conversion.control(command, config.grid), bench["outputs"]
            assert (given["rows"], given["columns"]) == (rows._asdict(), columns._asdict())
            assert given["control"] == asdict(control) | {
                "rows": control.rows._asdict(),
                "columns": control.columns._asdict(),
                "gains": [gain._asdict() for gain in control.gains],
            }

            read = made_up(bench, likeness, rows.pixels * columns.pixels)
            words = {name: getattr(read, name) for name in READING_WORDS}
            bench["inputs"] = {"readings": words, "rows": rows.pixels, "columns": columns.pixels}
            await _run(bench, Routine.ADVANCE)
            found = measured(read, rows.pixels * columns.pixels, config)
            state = steering.advance(state, found, SETTINGS)
            assert bench["outputs"]["settled"] == (state.task is Task.NONE)
            assert await _state(bench) == state
