"""A register stage for a stream."""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out


class Skid(wiring.Component):
    """Passes `i` to `o` a clock later, one item a clock, with no logic path from side to side.

    While `i` is not ready, a second item waits in `spare`.
    """

    def __init__(self, shape: Any) -> None:
        super().__init__({"i": In(stream.Signature(shape)), "o": Out(stream.Signature(shape))})
        self.spare = Signal(len(Value.cast(self.i.payload)), reset_less=True)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        payload = Value.cast(self.i.payload)
        spare, front = self.spare, Signal(len(payload), name="front", reset_less=True)
        full = Signal()
        m.d.comb += [self.i.ready.eq(~full), Value.cast(self.o.payload).eq(front)]
        with m.If(~full):
            m.d.sync += [spare.eq(payload), full.eq(self.i.valid)]
        with m.If(self.o.ready | ~self.o.valid):
            m.d.sync += [
                front.eq(Mux(full, spare, payload)),
                self.o.valid.eq(full | self.i.valid),
                full.eq(0),
            ]
        return m
