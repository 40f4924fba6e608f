# amaranth: UnusedElaboratable=no
"""The scheduler's parts and the control unit, joined."""

from typing import Any

from amaranth import Cat, Module
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from bandtrack.fixed.config import CoreConfig
from bandtrack_firmware.workspace import FEATURE_GROUPS, LEARNING_GROUPS
from bandtrack_hw.axi.signatures import MEMORY_ADDRESS_BITS
from bandtrack_hw.control.unit import ControlUnit
from bandtrack_hw.engine import STEP_SIGNATURE
from bandtrack_hw.lib.ports import forward
from bandtrack_hw.scheduler.cropping import Cropping
from bandtrack_hw.scheduler.jobs import Jobs
from bandtrack_hw.scheduler.swap import Swap
from bandtrack_hw.scheduler.traffic import share, traffic_signature
from bandtrack_hw.scheduler.transfer import Transfer

_FROM_JOBS = (
    "workspace",
    "asked",
    "served",
    "frames",
    "holding",
    "idle",
    "forget",
    "head",
    "taken",
)


class Scheduler(wiring.Component):
    """`bandtrack.trackers.fast.loop.HostLoop` for each target of a job, on the `engine`.

    `memory` reaches the workspace, and `written` says that all its writes have been answered.
    `base` and `limit` fence the job's frame. `Jobs` and `Swap` describe the other ports.
    """

    def __init__(self, config: CoreConfig) -> None:
        self._jobs, self._swap, self._unit = Jobs(config), Swap(config), ControlUnit(config)
        self._transfer = Transfer(config.bus_bits)
        self._shared = {
            name: self._jobs.signature.members[name] for name in (*_FROM_JOBS, "written")
        }
        self.memories = self._swap.memories
        super().__init__(
            {
                "engine": Out(STEP_SIGNATURE),
                "memory": Out(traffic_signature(config.bus_bits)),
                "base": Out(MEMORY_ADDRESS_BITS),
                "limit": Out(MEMORY_ADDRESS_BITS),
                **self._shared,
                **self.memories,
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, engine = Module(), self.engine
        m.submodules.jobs = jobs = self._jobs
        m.submodules.swap = swap = self._swap
        m.submodules.control = unit = self._unit
        m.submodules.transfer = transfer = self._transfer
        m.submodules.cropping = cropping = Cropping()
        forward(m, self, jobs, self._shared)
        forward(m, self, swap, self.memories)
        share(m, (transfer.memory, swap.memory), self.memory)
        wiring.connect(m, jobs.move, transfer.move)
        wiring.connect(m, transfer.write, unit.write)
        given = unit.outputs
        m.d.comb += [
            unit.start.eq(jobs.run.valid),
            unit.routine.eq(jobs.run.payload),
            unit.address.eq(transfer.address),
            transfer.word.eq(unit.word),
            unit.inputs.readings.eq(engine.readings),
            unit.inputs.rows.eq(given.rows.pixels),
            unit.inputs.columns.eq(given.columns.pixels),
            unit.inputs.counted.eq(jobs.counted),
            swap.start.eq(jobs.swap),
            *(getattr(swap, n).eq(getattr(jobs, n)) for n in ("source", "destination", "keep")),
            cropping.start.eq(jobs.crop),
            cropping.offset.eq(jobs.offset),
            *(getattr(cropping, name).eq(given[name]) for name in ("job", "rows", "columns")),
            jobs.job.eq(given.job),
            jobs.settled.eq(given.settled),
            jobs.saturated.eq(engine.saturated),
            jobs.swapped.eq(swap.in_place[-1]),
            jobs.answered.eq(Cat(part.done for part in (unit, transfer, cropping, engine)).any()),
            self.base.eq(given.job.base),
            self.limit.eq(given.job.limit),
            engine.start.eq(jobs.step),
            engine.crop.eq(cropping.crop),
            engine.coefficients.eq(given.coefficients),
            engine.control.eq(given.control),
        ]
        # A restart's learning writes the last group's memories.
        learnt = swap.in_place[LEARNING_GROUPS - 1] & ~given.control.restart | swap.in_place[-1]
        m.d.sync += [
            engine.may_read.eq(swap.in_place[FEATURE_GROUPS - 1]),
            engine.may_learn.eq(learnt),
            engine.may_search.eq(swap.in_place[-1]),
        ]
        return m
