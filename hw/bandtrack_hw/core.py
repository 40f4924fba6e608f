# amaranth: UnusedElaboratable=no
"""The whole core: its registers, its bus masters, its scheduler and its engine."""

from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack_firmware.registers import IDENTITY, REGISTERS
from bandtrack_firmware.workspace import LAYOUT_DIGEST
from bandtrack_hw import stepping
from bandtrack_hw.axi import (
    Reader,
    RegisterFile,
    Writer,
    lite_signature,
    read_signature,
    read_write_signature,
)
from bandtrack_hw.camera import Camera
from bandtrack_hw.engine import STEP_SIGNATURE, Engine
from bandtrack_hw.lib.pipeline import delay
from bandtrack_hw.lib.ports import forward
from bandtrack_hw.scheduler.block import Scheduler

# Clocks from a reset command until the masters' `idle` levels tell of it.
_SETTLING = 6
# A job that has heard nothing from the memory for 2**this clocks has stalled. That is over twice
# the arithmetic of any step.
_PATIENCE_BITS = 18


class Core(wiring.Component):
    """Runs jobs alone, or single steps and band statistics for its host.

    `control` serves `bandtrack_firmware.registers.REGISTERS`. `state` reads and writes the
    workspace, and `frame0` and those after it read the frame. `frame0` also writes `video` to
    the camera's ring. A command waits for the camera's job, and holds off its next. Settings and
    tables must not be written while the status is not `idle`. The reset command stops all work,
    the camera's too, and ends when the bursts that are on the buses have.
    """

    def __init__(self, config: CoreConfig) -> None:
        bits, self._digest = config.bus_bits, config.digest
        self._registers = RegisterFile(REGISTERS)
        self._scheduler, self._engine = Scheduler(config), Engine(config)
        self._loader, self._storer = Reader(bits), Writer(bits)
        self._readers = {f"frame{port}": Reader(bits) for port in range(config.ports)}
        self._camera = Camera(bits)
        self._masters: tuple[Reader | Writer | Camera, ...] = (
            self._camera,
            self._loader,
            self._storer,
            *self._readers.values(),
        )
        super().__init__(
            {
                "control": In(lite_signature()),
                "state": Out(read_write_signature(bits)),
                **{name: Out(read_signature(bits)) for name in self._readers},
                "frame0": Out(read_write_signature(bits)),
                "video": self._camera.signature.members["video"],
                "interrupt": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.registers = registers = self._registers
        wiring.connect(m, wiring.flipped(self.control), registers.axi)
        m.d.comb += [
            registers.identity.eq(IDENTITY),
            registers.digest.eq(self._digest),
            registers.layout.eq(LAYOUT_DIGEST),
        ]
        # All that the reset command clears. The bus ports must finish what they have begun.
        work, resetting = Module(), self._reset(m)
        m.submodules.work = ResetInserter(resetting)(work)
        work.submodules.scheduler, work.submodules.engine = self._scheduler, self._engine

        alone, asked = delay(work, ~self._scheduler.idle), STEP_SIGNATURE.create()
        stepping.describe_step(m, registers, asked)
        stepping.describe_statistics(m, registers, self._engine.setup)
        stepping.report(m, registers, self._engine.step.readings, self._engine.sums)
        self._serve_commands(work, asked.start, resetting)
        self._share_engine(work, asked, alone)
        self._reach_workspace(m)
        self._reach_frames(m, alone)
        self._capture(m)
        self._report(work)
        return m

    def _reset(self, m: Module) -> Value:
        asked, age, resetting = self._registers.command.reset, Signal(_SETTLING), Signal()
        m.d.sync += age.eq(Cat(asked, age))
        with m.If(asked):
            m.d.sync += resetting.eq(1)
        with m.Elif(Cat(master.idle for master in self._masters).all() & ~age.any()):
            m.d.sync += resetting.eq(0)
        m.d.comb += [master.abort.eq(resetting) for master in self._masters]
        return resetting

    def _serve_commands(self, m: Module, start: Value, resetting: Value) -> None:
        command, status = self._registers.command, self._registers.status
        scheduler, engine, busy = self._scheduler, self._engine, Signal()
        waiting, measures = Signal(), Signal()
        steps = (command.step | command.measure) & status.idle
        tracks = command.track & status.idle & ~steps
        m.d.comb += [
            status.idle.eq(~busy & ~resetting),
            status.saturated.eq(engine.step.saturated),
            start.eq(waiting & scheduler.idle),
            scheduler.forget.eq(start & ~measures),
        ]
        with m.If(start):
            m.d.sync += [waiting.eq(0), engine.measuring.eq(measures)]
        stopped = Signal()
        with m.If(steps | tracks):
            m.d.sync += [busy.eq(1), status.done.eq(0), status.cycles.eq(0), stopped.eq(0)]
            m.d.sync += [scheduler.asked.eq(tracks), waiting.eq(steps), measures.eq(~command.step)]
        with m.Elif(busy):
            with m.If(~stopped):
                m.d.sync += [
                    status.cycles.eq(status.cycles + 1),
                    stopped.eq(status.cycles[1:].all()),
                ]
            with m.If(Mux(scheduler.asked, scheduler.served, engine.step.done & ~waiting)):
                m.d.sync += [
                    busy.eq(0),
                    status.done.eq(1),
                    scheduler.asked.eq(0),
                    engine.measuring.eq(0),
                ]

    def _share_engine(self, m: Module, asked: Any, alone: Value) -> None:
        """The engine takes its step and its tables from the scheduler, or else from the host."""
        planned, step = self._scheduler.engine, self._engine.step
        for name in ("crop", "coefficients", "control"):
            either = (Value.cast(getattr(source, name)) for source in (planned, asked))
            m.d.sync += getattr(step, name).eq(Mux(alone, *either))
        m.d.comb += [
            step.start.eq(delay(m, planned.start | asked.start, 2)),
            *(
                getattr(step, n).eq(getattr(planned, n))
                for n in ("may_read", "may_learn", "may_search")
            ),
            *(getattr(planned, n).eq(getattr(step, n)) for n in ("done", "readings", "saturated")),
        ]
        for name in self._scheduler.memories:
            swapped, port = getattr(self._scheduler, name), getattr(self._engine, name)
            if name not in self._registers.signature.members:
                wiring.connect(m, swapped, port)
                continue
            written = getattr(self._registers, name)
            m.d.sync += [
                port.addr.eq(Mux(alone, swapped.addr, written.addr)),
                port.data.eq(Mux(alone, swapped.data, written.data)),
                port.en.eq(
                    Mux(alone, swapped.en, written.en & (written.addr < port.signature.depth))
                ),
            ]

    def _reach_workspace(self, m: Module) -> None:
        registers, memory = self._registers, self._scheduler.memory
        m.submodules.loader, m.submodules.storer = loader, storer = self._loader, self._storer
        for master, request in ((loader, memory.read), (storer, memory.write)):
            forward(m, self.state, master.axi, master.axi.signature.members)
            m.d.comb += [
                master.base.eq(registers.workspace),
                master.limit.eq(registers.workspace_limit),
                master.requests.valid.eq(request.valid),
                master.requests.payload.eq(request.payload),
            ]
        wiring.connect(m, loader.data, memory.loaded)
        wiring.connect(m, memory.stored, storer.data)
        m.d.comb += [
            memory.room.eq(storer.room),
            self._scheduler.written.eq(storer.idle),
            self._scheduler.workspace.eq(registers.workspace),
        ]

    def _reach_frames(self, m: Module, alone: Value) -> None:
        registers, scheduler, engine = self._registers, self._scheduler, self._engine
        base = delay(m, Mux(alone, scheduler.base, registers.base))
        limit = delay(m, Mux(alone, scheduler.limit, registers.limit))
        for port, (name, reader) in enumerate(self._readers.items()):
            m.submodules[name] = reader
            forward(m, getattr(self, name), reader.axi, reader.axi.signature.members)
            wiring.connect(m, engine.requests[port], reader.requests)
            wiring.connect(m, reader.data, engine.data[port])
            m.d.comb += [reader.base.eq(base), reader.limit.eq(limit)]

    def _capture(self, m: Module) -> None:
        registers, frames = self._registers, self._scheduler.frames
        m.submodules.camera = camera = self._camera
        wiring.connect(m, wiring.flipped(self.video), camera.video)
        forward(m, self.frame0, camera.axi, camera.axi.signature.members)
        m.d.comb += [
            camera.start.eq(registers.command.capture),
            camera.pin.eq(registers.command.pin),
            camera.base.eq(registers.ring),
            camera.limit.eq(registers.ring_limit),
            camera.stride.eq(registers.ring_stride),
            camera.beats.eq(registers.video_size.beats),
            camera.lines.eq(registers.video_size.lines),
            camera.size.eq(registers.video_beat),
            *(registers.camera[n].eq(getattr(camera, n)) for n, _ in registers.camera.shape()),
            registers.pinned_frame.eq(camera.pinned_frame),
            registers.frames_seen.eq(camera.seen),
            registers.frames_dropped.eq(camera.dropped),
            registers.frames_spoilt.eq(camera.spoilt),
            frames.valid.eq(camera.frames.valid & registers.status.idle),
            frames.payload.eq(camera.frames.payload),
            camera.frames.ready.eq(frames.ready),
        ]

    def _report(self, m: Module) -> None:
        """The faults, the queue and the interrupt."""
        status, queue, scheduler = self._registers.status, self._registers.queue, self._scheduler
        for fault in ("out_of_range", "bus_error"):
            seen = delay(m, Cat(getattr(master, fault) for master in self._masters).any())
            m.d.comb += [status[fault].eq(seen), queue[fault].eq(seen)]
        answers = [self.state.bvalid, *(getattr(self, n).rvalid for n in ("state", *self._readers))]
        silence, heard = Signal(_PATIENCE_BITS + 1), delay(m, Cat(*answers, scheduler.idle).any())
        m.d.sync += [
            silence.eq(Mux(heard, 0, silence + 1)),
            queue.stalled.eq(queue.stalled | silence[-1]),
            queue.waiting.eq(scheduler.head != self._registers.taken),
            queue.head.eq(scheduler.head),
            self.interrupt.eq(queue.waiting | queue.stalled | queue.out_of_range | queue.bus_error),
        ]
        m.d.comb += scheduler.taken.eq(self._registers.taken)
