"""The order of a core's work when it runs alone."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack_firmware import workspace
from bandtrack_firmware.register_map import WORD_BITS
from bandtrack_firmware.workspace import LINE_BYTES, LINE_WORDS, MAX_TARGETS, QUEUE_ENTRIES
from bandtrack_hw.axi.signatures import MEMORY_ADDRESS_BITS
from bandtrack_hw.control.routines import (
    COUNTED,
    JOB,
    JOB_ADDRESS,
    RECORD_ADDRESS,
    RESULT_ADDRESS,
    Routine,
)
from bandtrack_hw.lib.datapath import Flow
from bandtrack_hw.scheduler.transfer import MOVE

# A whole frame in the camera's ring: its bytes from the ring's first frame, and its number.
CAMERA_FRAME = data.StructLayout({"offset": MEMORY_ADDRESS_BITS, "number": WORD_BITS})


class Jobs(wiring.Component):
    """Takes each target of a job through a frame. A job is the host's, or else the camera's.

        job -> record, swap -> BEGIN -> PLAN -> crop -> step -> ADVANCE -> record -> result
                  ^                      ^                         |                   |
                  |                      +-- the frame's next step +                   |
                  +---------------------------------------------------- the next target +

    Each state begins with a pulse to one part, and ends on `answered`, which is any part's `done`.
    The swap runs beside them, and is left out for the target that is in the core already. A job
    begins only while the queue has room for all its results, and `head` moves when it ends.
    """

    def __init__(self, config: CoreConfig) -> None:
        self._slot_bytes = workspace.Slot.of(config).size
        super().__init__(
            {
                "workspace": In(MEMORY_ADDRESS_BITS),
                "asked": In(1),  # high from the host's command until `served`
                "served": Out(1),
                "frames": In(stream.Signature(CAMERA_FRAME)),
                "holding": Out(1),  # the frame that was last taken is being read
                "idle": Out(1),
                "forget": In(1),  # the memories no longer hold a target's words
                "head": Out(range(QUEUE_ENTRIES)),
                "taken": In(range(QUEUE_ENTRIES)),
                # To the parts
                "move": Out(Flow(MOVE)),
                "run": Out(Flow(Routine)),
                "crop": Out(1),
                "step": Out(1),
                "swap": Out(1),
                "source": Out(MEMORY_ADDRESS_BITS),
                "destination": Out(MEMORY_ADDRESS_BITS),
                "keep": Out(1),
                "offset": Out(MEMORY_ADDRESS_BITS),
                "counted": Out(COUNTED),
                # From them
                "answered": In(1),
                "job": In(JOB),
                "settled": In(1),
                "saturated": In(1),
                "swapped": In(1),
                "written": In(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, counted = Module(), self.counted
        targets, tail = Signal(MAX_TARGETS), Signal.like(self.head)
        resident, held, is_here = Signal.like(counted.slot), Signal(), Signal()
        free, has_room, left = Signal.like(self.head), Signal(), Signal()
        queue, entry, slots = (Signal(MEMORY_ADDRESS_BITS, reset_less=True) for _ in range(3))
        m.d.sync += [
            free.eq(self.taken - self.head - 1),
            has_room.eq(free >= MAX_TARGETS),
            is_here.eq(held & (resident == counted.slot)),
            queue.eq(self.workspace + workspace.QUEUE),
            entry.eq(queue + tail.shift_left(LINE_BYTES.bit_length() - 1)),
            slots.eq(self.workspace + workspace.SLOTS),
            counted.flags.eq(Cat(self.holding, self.saturated)),
            Cat(self.move.valid, self.run.valid, self.crop, self.step, self.swap).eq(0),
        ]
        m.d.comb += left.eq(targets.any())

        def move(then: str, address: Value, register: int, words: int, store: bool = False) -> None:
            fields = self.move.payload
            m.d.sync += [self.move.valid.eq(1), fields.store.eq(store), fields.address.eq(address)]
            m.d.sync += [fields.register.eq(register), fields.words.eq(words)]
            m.next = then

        def run(routine: Routine) -> None:
            m.d.sync += [self.run.valid.eq(1), self.run.payload.eq(routine)]
            m.next = routine.name

        def next_slot() -> None:
            m.d.sync += [targets.eq(targets[1:]), counted.slot.eq(counted.slot + 1)]
            m.d.sync += self.source.eq(self.source + self._slot_bytes)
            m.next = "CHOOSE"

        with m.FSM() as fsm:
            with m.State("IDLE"), m.If(has_room & (self.asked | self.frames.valid)):
                m.d.comb += self.frames.ready.eq(~self.asked)
                m.d.sync += [
                    self.holding.eq(~self.asked),
                    self.offset.eq(Mux(self.asked, 0, self.frames.p.offset)),
                    counted.frame.eq(self.frames.p.number),
                ]
                job = Mux(self.asked, workspace.HOST_JOB, workspace.CAMERA_JOB)
                move("JOB", self.workspace + job, JOB_ADDRESS, LINE_WORDS)
            with m.State("JOB"), m.If(self.answered):
                m.d.sync += [
                    targets.eq(self.job.targets),
                    counted.slot.eq(0),
                    self.source.eq(slots),
                ]
                with m.If(~self.holding):
                    m.d.sync += counted.frame.eq(self.job.number)
                m.next = "CHOOSE"
                with m.If(held & (self.job.targets == 0)):
                    m.next = "RELEASE"
            with m.State("RELEASE"):
                m.d.sync += [self.swap.eq(1), self.keep.eq(1), self.source.eq(self.destination)]
                m.d.sync += held.eq(0)
                m.next = "FINISH"
            with m.State("CHOOSE"):
                with m.If(targets[0]):
                    move("RECORD", self.source, RECORD_ADDRESS, workspace.RECORD_WORDS)
                with m.Elif(left):
                    next_slot()
                with m.Else():
                    m.next = "FINISH"
            with m.State("RECORD"), m.If(self.answered):
                m.d.sync += [self.swap.eq(~is_here), self.keep.eq(held)]
                run(Routine.BEGIN)
            with m.State("BEGIN"), m.If(self.answered):
                run(Routine.PLAN)
            with m.State("PLAN"), m.If(self.answered):
                m.d.sync += self.crop.eq(1)
                m.next = "CROP"
            with m.State("CROP"), m.If(self.answered):
                m.d.sync += self.step.eq(1)
                m.next = "STEP"
            with m.State("STEP"), m.If(self.answered):
                m.d.sync += [
                    held.eq(1),
                    resident.eq(counted.slot),
                    self.destination.eq(self.source),
                ]
                run(Routine.ADVANCE)
            with m.State("ADVANCE"), m.If(self.answered):
                with m.If(self.settled):
                    move("STORE", self.source, RECORD_ADDRESS, workspace.STATE_WORDS, store=True)
                with m.Else():
                    run(Routine.PLAN)
            with m.State("STORE"), m.If(self.answered):
                run(Routine.REPORT)
            with m.State("REPORT"), m.If(self.answered):
                m.d.sync += tail.eq(tail + 1)
                move("RESULT", entry, RESULT_ADDRESS, LINE_WORDS, store=True)
            with m.State("RESULT"), m.If(self.answered):
                m.next = "FLUSH"
            # The next swap may read what the last one wrote.
            with m.State("FLUSH"), m.If(self.written):
                next_slot()
            with m.State("FINISH"), m.If(self.swapped & ~self.swap & self.written):
                m.d.comb += self.served.eq(~self.holding)
                m.d.sync += [self.head.eq(tail), self.holding.eq(0), has_room.eq(0), free.eq(0)]
                m.next = "IDLE"
        with m.If(self.forget):
            m.d.sync += held.eq(0)
        m.d.comb += self.idle.eq(fsm.ongoing("IDLE"))
        self._count(m, fsm.ongoing("CHOOSE"), fsm.ongoing("ADVANCE") & self.answered)
        return m

    def _count(self, m: Module, begins_target: Value, ends_step: Value) -> None:
        counted, in_step, longer = self.counted, Signal.like(self.counted.step_cycles), Signal()
        m.d.sync += [
            counted.cycles.eq(Mux(self.idle, 0, counted.cycles + 1)),
            in_step.eq(Mux(begins_target | ends_step, 0, in_step + 1)),
            longer.eq(in_step > counted.step_cycles),
        ]
        with m.If(ends_step):
            m.d.sync += counted.steps.eq(counted.steps + 1)
            with m.If(longer):
                m.d.sync += counted.step_cycles.eq(in_step)
        with m.If(begins_target):
            m.d.sync += [counted.steps.eq(0), counted.step_cycles.eq(0)]
