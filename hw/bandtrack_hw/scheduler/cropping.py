"""Where a step's crop lies in memory."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bandtrack_hw.axi.signatures import MEMORY_ADDRESS_BITS
from bandtrack_hw.control.routines import JOB, SPAN
from bandtrack_hw.fetch import CROP
from bandtrack_hw.lib.pipeline import Pipeline, Timed, delay

_FACTOR_BITS = SPAN["start"].width


class Cropping(wiring.Component):
    """The `crop` that takes `rows` and `columns` of the job's frame, `offset` bytes further on.

    It is ready when `done` pulses, `latency` clocks after `start`, and holds while they do. Its
    four products take a bit a clock.
    """

    latency = _FACTOR_BITS + 4

    def __init__(self) -> None:
        super().__init__(
            {
                "job": In(JOB),
                "offset": In(MEMORY_ADDRESS_BITS),
                "rows": In(SPAN),
                "columns": In(SPAN),
                "start": In(1),
                "done": Out(1),
                "crop": Out(CROP),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, job, crop = Module(), self.job, self.crop
        turns = Signal(_FACTOR_BITS)
        m.d.sync += turns.eq(Mux(self.start, -1, turns[1:]))

        def product(stride: Value, factor: Value) -> Timed:
            total = Signal(MEMORY_ADDRESS_BITS, reset_less=True)
            bits = Signal(_FACTOR_BITS, reset_less=True)
            with m.If(self.start):
                m.d.sync += [total.eq(0), bits.eq(factor)]
            with m.Elif(turns[0]):
                m.d.sync += [
                    total.eq(Cat(0, total) + Mux(bits[-1], stride, 0)),
                    bits.eq(Cat(0, bits)),
                ]
            return Timed(total)

        address = Pipeline(m).total(
            Timed(job.address),
            Timed(self.offset),
            product(job.row_stride, self.rows.start),
            product(job.column_stride, self.columns.start),
        )
        m.d.comb += [
            crop.address.eq(address.value),
            crop.rows.eq(self.rows.pixels),
            crop.columns.eq(self.columns.pixels),
            crop.row_stride.eq(product(job.row_stride, self.rows.stride).value),
            crop.column_stride.eq(product(job.column_stride, self.columns.stride).value),
            *(crop[name].eq(job[name]) for name in ("lines", "samples", "wide", "line_stride")),
            self.done.eq(delay(m, self.start, self.latency)),
        ]
        return m
