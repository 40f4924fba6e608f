"""Walks the crop in memory order, and cuts it at the edges of words."""

from typing import Any, NamedTuple

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack_hw.fetch.layouts import CROP, TILE_LANES, lanes, span_layout
from bandtrack_hw.lib.pipeline import Pipeline, Timed
from bandtrack_hw.lib.stalling import outlet, stalling

# Clocks in which the loops' bounds are worked out from the crop.
_SETUP = 4


class _Loop(NamedTuple):
    offset: Signal
    first: Signal
    last: Signal


class Walk(wiring.Component):
    """After `start`, gives the span of each segment: by rows, then lines, then columns.

    Where every word holds two whole segments of neighbouring tiles, one span covers both.
    """

    def __init__(self, config: CoreConfig) -> None:
        self._lanes = lanes(config)
        super().__init__(
            {
                "crop": In(CROP),
                "start": In(1),
                "o": Out(stream.Signature(span_layout(config))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        crop, out = self.crop, outlet(m, self.o)
        setup = Pipeline(m)

        def steady(value: Value) -> Signal:
            return setup.at(Timed(value), 1)

        address, row_stride, line_stride, column_stride = (
            steady(Mux(crop.wide, crop[name][1:], crop[name]))
            for name in ("address", "row_stride", "line_stride", "column_stride")
        )
        half_bit = TILE_LANES.bit_length() - 1
        misfits = Cat(address[:half_bit], (row_stride | line_stride)[: half_bit + 1])
        fits = (crop.samples == TILE_LANES) & (column_stride == TILE_LANES) & ~misfits.any()
        paired = steady(fits & (self._lanes > TILE_LANES))
        # With pairs, the first tile may be a word's second half, and the last a first half.
        odd = paired & address[half_bit]
        reach = steady(crop.columns - ~odd)
        origin = steady(address ^ (odd.shift_left(half_bit)))
        length = steady(Mux(paired, 2 * TILE_LANES, crop.samples) - 1)

        inner = stalling(m, out.ready)
        p = Pipeline(inner)
        running = Signal()
        column = _loop(
            inner,
            running,
            1,
            steady(Mux(paired, reach[1:], reach)[: len(crop.columns)]),
            steady(Mux(paired, 2 * TILE_LANES, column_stride)),
        )
        line = _loop(inner, running, column.last, steady(crop.lines - 1), line_stride)
        ends_row = column.last & line.last
        row = _loop(inner, running, ends_row, steady(crop.rows - 1), row_stride)
        band = Signal.like(out.p.band, reset_less=True)
        with inner.If(~running | ends_row):
            inner.d.sync += band.eq(0)
        with inner.Elif(column.last):
            inner.d.sync += band.eq(band + crop.samples)
        with inner.If(p.at(Timed(self.start), _SETUP, flag=True)):
            inner.d.sync += running.eq(1)
        with inner.Elif(ends_row & row.last):
            inner.d.sync += running.eq(0)

        place = Signal.like(out.p.place)
        halves = Cat(~(column.first & odd), ~column.last | reach[0])
        m.d.comb += [
            place.halves.eq(Mux(paired, halves, 0)),
            place.top.eq(line.first),
            place.bottom.eq(line.last),
            place.ends_line.eq(column.last),
            place.ends_crop.eq(ends_row & row.last),
        ]
        lane_bits = len(out.p.low)
        first = p.total(*map(Timed, (origin, row.offset, line.offset, column.offset)))
        low = p.wire(lambda at: at[:lane_bits], first)
        end = p.step(lambda lane: lane + length, low)
        m.d.comb += [
            out.valid.eq(p.at(Timed(running), end.age, flag=True)),
            Cat(out.p.low, out.p.word).eq(p.at(first, end.age)),
            Cat(out.p.high, out.p.extra).eq(end.value),
            out.p.band.eq(p.step(lambda b, lane: b - lane, Timed(band), low).value),
            out.p.place.eq(p.at(Timed(place.as_value()), end.age)),
        ]
        return m


def _loop(m: Module, running: Value, count: Value | int, most: Value, stride: Value) -> _Loop:
    """Counts from 0 to `most` and round again, moving an offset by `stride` each time."""
    offset, left = (Signal.like(like, reset_less=True) for like in (stride, most))
    first, last = Signal(), Signal()
    with m.If(~running | (last & count)):
        m.d.sync += [offset.eq(0), left.eq(most), first.eq(1), last.eq(most == 0)]
    with m.Elif(count):
        m.d.sync += [offset.eq(offset + stride), left.eq(left - 1), first.eq(0), last.eq(left == 1)]
    return _Loop(offset, first, last)


class Cut(wiring.Component):
    """Cuts each span into spans of one word, at one a clock."""

    def __init__(self, config: CoreConfig) -> None:
        self._lanes = lanes(config)
        spans = stream.Signature(span_layout(config))
        super().__init__({"i": In(spans), "o": Out(spans)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        out = outlet(m, self.o)
        inner = stalling(m, out.ready)
        span, more = Signal.like(self.i.payload, reset_less=True), Signal()
        with inner.If(more):
            inner.d.sync += [
                span.word.eq(span.word + 1),
                span.extra.eq(span.extra - 1),
                span.low.eq(0),
                span.band.eq(span.band + self._lanes),
                more.eq(span.extra != 1),
            ]
        with inner.Else():
            inner.d.sync += [span.eq(self.i.payload), out.valid.eq(self.i.valid)]
            inner.d.sync += more.eq(self.i.valid & self.i.p.extra.any())
        m.d.comb += [
            self.i.ready.eq(out.ready & ~more),
            out.payload.eq(span),
            out.p.extra.eq(0),
            out.p.place.ends_segment.eq(1),
        ]
        with m.If(more):
            ends = out.p.place.ends_segment, out.p.place.ends_line, out.p.place.ends_crop
            m.d.comb += [out.p.high.eq(self._lanes - 1), Cat(ends).eq(0)]
        return m
