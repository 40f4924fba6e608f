"""Exchanges one target's tables and learnt memories for another's."""

from typing import Any

from amaranth import Array, Cat, Const, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import Format
from bandtrack_firmware.workspace import Slot
from bandtrack_hw.axi.signatures import MEMORY_ADDRESS_BITS
from bandtrack_hw.lib.datapath import Datapath
from bandtrack_hw.lib.pipeline import Timed, delay
from bandtrack_hw.lib.swappable import SwapSignature
from bandtrack_hw.lib.tables import TableSignature
from bandtrack_hw.scheduler.traffic import traffic_signature

# Clocks from a group's last beat until its last row is in the memories.
_SETTLING = SwapSignature.latency + 8


class Swap(wiring.Component):
    """After `start`, loads the `workspace.Slot` at `source`, group by group, a beat a clock.

    With `keep`, the learnt words that it replaces go to the slot at `destination`, which may be the
    same. All three are steady meanwhile. Bit n of `in_place` is low from the clock after `start`
    until group n is whole. There is a port for each table and memory, by its name.
    """

    def __init__(self, config: CoreConfig) -> None:
        self._slot, self._bus_bits = Slot.of(config), config.bus_bits
        groups = len(self._slot.groups)
        self.memories = {
            name: Out(
                SwapSignature(bits, depth) if learnt else TableSignature(Format(bits, 0), depth)
            )
            for members, learnt, *_ in self._slot.groups
            for name, (bits, depth) in members.items()
        }
        super().__init__(
            {
                "start": In(1),
                "source": In(MEMORY_ADDRESS_BITS),
                "destination": In(MEMORY_ADDRESS_BITS),
                "keep": In(1),
                "in_place": Out(groups, init=(1 << groups) - 1),
                "memory": Out(traffic_signature(config.bus_bits)),
                **self.memories,
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, memory, groups = Module(), self.memory, self._slot.groups
        row_beats = self._slot.row_bits // self._bus_bits
        group = Signal(range(len(groups)))
        count, final = (Signal(range(max(g.rows for g in groups) * row_beats)) for _ in range(2))
        streaming, last, storing = Signal(), Signal(), Signal()
        m.d.comb += memory.loaded.ready.eq(streaming & (memory.room | ~storing))
        taken = memory.loaded.valid & memory.loaded.ready
        with m.If(taken):
            m.d.sync += [count.eq(count + 1), last.eq(count == final), streaming.eq(~last)]

        def of_group(figure: Any) -> Value:
            return Value.cast(Array(figure(each) for each in groups)[group])

        offset, settled = Signal(range(self._slot.size)), delay(m, taken & last, _SETTLING)
        with m.FSM():
            with m.State("IDLE"), m.If(self.start):
                m.d.sync += [group.eq(0), self.in_place.eq(0)]
                m.next = "LOOK_UP"
            with m.State("LOOK_UP"):
                m.d.sync += [
                    offset.eq(of_group(lambda each: each.offset)),
                    final.eq(of_group(lambda each: each.rows * row_beats - 2)),
                    storing.eq(self.keep & of_group(lambda each: each.learnt)),
                ]
                m.next = "REQUEST"
            with m.State("REQUEST"):
                m.d.comb += [memory.read.valid.eq(1), memory.write.valid.eq(storing)]
                m.d.sync += [count.eq(0), last.eq(0), streaming.eq(1)]
                m.next = "STREAM"
            with m.State("STREAM"), m.If(settled):
                m.d.sync += [group.eq(group + 1), self.in_place.eq(Cat(1, self.in_place))]
                with m.If(group == len(groups) - 1):
                    m.next = "IDLE"
                with m.Else():
                    m.next = "LOOK_UP"
        for request, slot in ((memory.read, self.source), (memory.write, self.destination)):
            m.d.comb += [
                request.payload.address.eq(slot + offset),
                request.payload.beats.eq(final + 2),
            ]
        self._exchange(m, Datapath(m, taken), Timed(count), group, storing)
        return m

    def _exchange(self, m: Module, p: Datapath, count: Timed, group: Value, storing: Value) -> None:
        """Each beat reads its row's old words, and the row's last then writes the new ones."""
        bits, row_bits = self._bus_bits, self._slot.row_bits
        beat_bits = (row_bits // bits).bit_length() - 1
        beat, row = (
            Timed(count.value[:beat_bits] if beat_bits else Const(0)),
            Timed(count.value[beat_bits:]),
        )
        new, loaded = Signal(row_bits, reset_less=True), p.at(Timed(self.memory.loaded.payload), 1)
        with m.If(p.valid(1)):
            m.d.sync += new.eq(Cat(new[bits:], loaded))
        complete = p.valid(1) & p.at(Timed(beat.value == (1 << beat_bits) - 1), 1)

        old, age = Signal(row_bits, reset_less=True), 1 + SwapSignature.latency
        for number, (members, learnt, *_) in enumerate(self._slot.groups):
            ports, chosen = [getattr(self, name) for name in members], group == number
            m.d.comb += Cat(port.data for port in ports).eq(new)
            for port in ports:
                inside = p.step(lambda n, depth=port.signature.depth: n < depth, row).value
                m.d.sync += port.en.eq(complete & chosen & inside)
                m.d.comb += port.addr.eq(p.at(row, 2))
                if learnt:
                    m.d.sync += port.reading.eq(p.valid(0) & chosen)
                    m.d.comb += port.read_addr.eq(p.at(row, 1))
            if learnt:
                with m.If(chosen):
                    m.d.sync += old.eq(Cat(port.read_data for port in ports))
        m.d.comb += [
            self.memory.stored.valid.eq(p.valid(age + 1) & storing),
            self.memory.stored.payload.eq(old.word_select(p.at(beat, age + 1), bits)),
        ]
