"""Moves jobs, records and results between the workspace and the control unit's registers."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bandtrack_firmware.register_map import WORD_BITS
from bandtrack_hw.axi.signatures import MEMORY_ADDRESS_BITS
from bandtrack_hw.control.microcode import REGISTERS
from bandtrack_hw.control.unit import ADDRESS, WRITE, ControlUnit
from bandtrack_hw.lib.datapath import Datapath, Flow
from bandtrack_hw.lib.pipeline import delay
from bandtrack_hw.scheduler.traffic import traffic_signature

MOVE = data.StructLayout(
    {"store": 1, "address": MEMORY_ADDRESS_BITS, "register": ADDRESS, "words": range(REGISTERS)}
)
_SETTLING = 6  # clocks from the last word until it is in its register, or with the writer


class Transfer(wiring.Component):
    """On `move`, loads or stores that many `words`, a whole number of beats, at one a clock.

    `done` pulses when the next may begin. `write`, `address` and `word` join the `ControlUnit`.
    """

    def __init__(self, bus_bits: int) -> None:
        self._bus_bits = bus_bits
        super().__init__(
            {
                "move": In(Flow(MOVE)),
                "done": Out(1),
                "memory": Out(traffic_signature(bus_bits)),
                "write": Out(Flow(WRITE)),
                "address": Out(range(REGISTERS)),
                "word": In(WORD_BITS),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, memory, move = Module(), self.memory, self.move.payload
        beat_words = self._bus_bits // WORD_BITS
        lane_bits = beat_words.bit_length() - 1
        for request, wanted in ((memory.read, ~move.store), (memory.write, move.store)):
            m.d.comb += [
                request.valid.eq(self.move.valid & wanted),
                request.payload.address.eq(move.address),
                request.payload.beats.eq(move.words[lane_bits:]),
            ]

        loading, storing = Signal(), Signal()
        register, left = (
            Signal.like(like, reset_less=True) for like in (move.register, move.words)
        )
        lane = register[:lane_bits]
        loads, stores = loading & memory.loaded.valid, storing & memory.room
        ends = (loads | stores) & (left == 1)
        with m.If(loads | stores):
            m.d.sync += [register.eq(register + 1), left.eq(left - 1)]
        with m.If(ends):
            m.d.sync += Cat(loading, storing).eq(0)
        with m.If(self.move.valid):
            m.d.sync += [loading.eq(~move.store), storing.eq(move.store)]
            m.d.sync += [register.eq(move.register), left.eq(move.words)]

        word = memory.loaded.payload.word_select(lane, WORD_BITS)
        m.d.sync += [self.write.valid.eq(loads), self.write.payload.eq(Cat(register, word))]
        p, beat = Datapath(m, stores), memory.stored.payload
        with m.If(p.valid(ControlUnit.read_latency)):
            m.d.sync += beat.eq(Cat(beat[WORD_BITS:], self.word))
        m.d.sync += memory.stored.valid.eq(p.last(beat_words, ControlUnit.read_latency))
        m.d.comb += [
            memory.loaded.ready.eq(loading & lane.all()),
            self.address.eq(register),
            self.done.eq(delay(m, ends, _SETTLING)),
        ]
        return m
