"""The queue in which beats wait between a port and the core."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

from bandtrack_hw.lib.datapath import Flow


class BeatQueue(wiring.Component):
    """Holds `depth` beats, a power of two, and one more on `o`. The sender must not overfill it.

    `level` counts those that are not yet on `o`. `clear` empties it.
    """

    def __init__(self, bits: int, depth: int) -> None:
        self._bits, self._depth = bits, depth
        super().__init__(
            {
                "i": In(Flow(bits)),
                "o": Out(stream.Signature(bits)),
                "level": Out(range(depth + 1)),
                "clear": In(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # Block RAM is the scarcer resource, and slower to read.
        m.submodules.beats = beats = memory.Memory(
            shape=self._bits, depth=self._depth, init=[], attrs={"ram_style": "distributed"}
        )
        write, read = beats.write_port(), beats.read_port(domain="comb")
        level, stocked = self.level, Signal()
        front = Signal(self._bits, reset_less=True)
        advance = self.o.ready | ~self.o.valid
        push, pop = self.i.valid, stocked & advance
        m.d.comb += [write.data.eq(self.i.payload), write.en.eq(push), self.o.payload.eq(front)]
        with m.If(push):
            m.d.sync += write.addr.eq(write.addr + 1)
        with m.If(pop):
            m.d.sync += read.addr.eq(read.addr + 1)
        with m.If(push & ~pop):
            m.d.sync += [level.eq(level + 1), stocked.eq(1)]
        with m.Elif(pop & ~push):
            m.d.sync += [level.eq(level - 1), stocked.eq(level != 1)]
        with m.If(advance):
            m.d.sync += [self.o.valid.eq(stocked), front.eq(read.data)]
        with m.If(self.clear):
            m.d.sync += [s.eq(0) for s in (write.addr, read.addr, level, stocked, self.o.valid)]
        return m
