"""The scheduler and its control unit against the fixed backend's steering, on a made-up engine.

Parameter: `config`.
"""

from typing import Any

import cocotb
import numpy as np

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import READING_WORDS
from bandtrack.trackers.fast.state import Task, TrackState
from bandtrack.trackers.fast.steering import traced
from bandtrack_firmware import slots, workspace
from bandtrack_firmware.jobs import Entry
from bandtrack_firmware.workspace import LINE_BYTES, QUEUE, SLOTS, STATE_WORDS, Slot
from bandtrack_sim.bench import Bench, parameters
from bandtrack_sim.benches.control import SETTINGS, first_state, made_up, measured
from bandtrack_sim.workspace import Workspace

_START = 0x300  # of the workspace
_FRAME = {"address": 0x7000_0100, "row_stride": -16000, "line_stride": 4000, "column_stride": 8}


class _Rig:
    def __init__(self, bench: Bench, config: CoreConfig) -> None:
        self.bench, self.config, self.size = bench, config, Slot.of(config).size
        self.memory = Workspace(bench, _START + SLOTS + 3 * self.size, config.bus_bits, pauses=0.1)
        self.bytes = self.memory.bytes[_START:]
        self.states: dict[int, TrackState] = {}
        bench["workspace"], bench["written"] = _START, 1

    def add(self, slot: int, x: float) -> None:
        state = self.states[slot] = first_state(x, self.config)._replace(retakes_left=0)
        record = slots.record(state, SETTINGS, [0] * len(workspace.COEFFICIENT_NAMES))
        self.bytes[SLOTS + slot * self.size :][: record.size] = record

    def describe(self, job: int, targets: int) -> None:
        line = np.zeros(1, workspace.line_type(workspace.JOB))
        for name, value in {**_FRAME, "targets": targets, "number": 77}.items():
            line[name] = value
        self.bytes[job:][:LINE_BYTES] = line.view(np.uint8)

    async def track(self, slot: int, offset: int, swaps: bool) -> None:
        """Be the engine for one target's frame."""
        bench, steering = self.bench, traced()
        state, gated = steering.begin_frame(self.states[slot], SETTINGS), False
        while state.task is not Task.NONE:
            while not bench["engine.start"]:
                await bench.tick()
                gated |= not bench["engine.may_search"]
            rows, columns, _ = steering.next_step(state, SETTINGS)
            crop, down, across = bench["engine.crop"], _FRAME["row_stride"], _FRAME["column_stride"]
            assert (crop["rows"], crop["columns"]) == (rows.pixels, columns.pixels)
            assert crop["address"] == (
                _FRAME["address"] + offset + rows.start * down + columns.start * across
            )
            assert crop["row_stride"] == rows.stride * down % 2**32
            assert crop["column_stride"] == columns.stride * across
            await bench.until("engine.may_search")
            read = made_up(bench, 1.0, rows.pixels * columns.pixels)
            bench["engine.readings"] = {name: getattr(read, name) for name in READING_WORDS}
            await bench.pulse("engine.done")
            found = measured(read, rows.pixels * columns.pixels, self.config)
            state = steering.advance(state, found, SETTINGS)
        assert gated == swaps
        self.states[slot] = state

    def check(self, place: int, slot: int, frame: int, flags: int) -> None:
        line = self.bytes[QUEUE + place * LINE_BYTES :][:LINE_BYTES]
        entry = Entry.of(line.view(workspace.line_type(workspace.RESULT)).tolist()[0])
        result = self.states[slot].track.result
        assert (entry.box, entry.confidence) == (result.box, result.confidence)
        assert (entry.slot, entry.frame, entry.flags) == (slot, frame, flags)
        record = self.bytes[SLOTS + slot * self.size :][: STATE_WORDS * 4]
        assert slots.read_state(record) == self.states[slot]


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def a_job_of_the_hosts_and_then_one_of_the_cameras(dut: Any) -> None:
    bench = await Bench.start(dut)
    rig, frames = _Rig(bench, CoreConfig(**parameters()["config"])), bench.source("frames")
    rig.add(0, x=40.2)
    rig.add(2, x=300.5)
    rig.describe(workspace.HOST_JOB, 0b101)
    rig.describe(workspace.CAMERA_JOB, 0b100)

    # The queue has room for 31 results, and a job may make 32.
    bench["taken"] = 32
    await bench.tick(3)
    bench["asked"] = 1
    frames.send([{"offset": 0x5000, "number": 9}])
    await bench.tick(40)
    assert bench["idle"] and frames.queue
    bench["taken"] = 0
    await rig.track(0, 0, swaps=True)
    await rig.track(2, 0, swaps=True)
    assert bench["head"] == 0
    await bench.until("served")
    bench["asked"] = 0
    rig.check(0, slot=0, frame=77, flags=0)
    rig.check(1, slot=2, frame=77, flags=0)

    await rig.track(2, 0x5000, swaps=False)
    assert bench["holding"] and bench["head"] == 2
    await bench.until("head", 3)
    rig.check(2, slot=2, frame=9, flags=workspace.FROM_CAMERA)
