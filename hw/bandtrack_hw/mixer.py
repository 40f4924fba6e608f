"""From the pieces of a crop to three values for each pixel: two bands and a weighted sum."""

from typing import Any

from amaranth import Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import MIX, SAMPLE
from bandtrack.pipeline.geometry import max_crop
from bandtrack_hw.fetch import TILE_LANES, lanes, piece_layout
from bandtrack_hw.lib.pipeline import Pipeline, Timed
from bandtrack_hw.lib.skid import Skid
from bandtrack_hw.lib.stalling import outlet, stalling
from bandtrack_hw.lib.tables import TableSignature, table

# A column's sums are back in memory 2**2 clocks after they were asked for.
_TURNAROUND_BITS = 2


def values_layout(config: CoreConfig) -> data.StructLayout:
    mixed = signed(SAMPLE.width + MIX.width + (config.max_bands - 1).bit_length())
    return data.StructLayout({"first": SAMPLE.width, "second": SAMPLE.width, "mixed": mixed})


class Mixer(wiring.Component):
    """Takes `Fetch.o`, and gives each pixel's exact values in raster order.

    A tile's lines come a row apart, so their sums wait in a memory with a place for each column.
    Each group of four lanes has sums of its own, since it may be a tile of its own. It takes a
    piece a clock, but pauses for three clocks after a line of four columns or fewer.
    """

    def __init__(self, config: CoreConfig) -> None:
        self._config = config
        self._values = values_layout(config)
        self._groups = lanes(config) // TILE_LANES
        pixel = data.StructLayout({"values": self._values, "last": 1})
        super().__init__(
            {
                "picks": In(data.ArrayLayout(range(config.max_bands), 2)),
                "mix": In(TableSignature(MIX, config.max_bands)),
                "i": In(stream.Signature(piece_layout(config))),
                "o": Out(stream.Signature(pixel)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        groups = data.ArrayLayout(self._values, self._groups)
        m.submodules.sums = sums = Skid(
            data.StructLayout({"groups": groups, "halves": 2, "last": 1})
        )
        self._accumulate(m, sums.i)
        if self._groups == 1:
            m.d.comb += [
                self.o.valid.eq(sums.o.valid),
                self.o.p.values.eq(sums.o.p.groups[0]),
                self.o.p.last.eq(sums.o.p.last),
                sums.o.ready.eq(self.o.ready),
            ]
        else:
            self._separate(m, sums.o)
        return m

    def _accumulate(self, m: Module, out: stream.Interface) -> None:
        inner = stalling(m, out.ready)
        p = Pipeline(inner)
        place = self.i.p.place
        column = Signal(range(max_crop(self._config.grid)))
        pause = Signal((1 << _TURNAROUND_BITS) - 1)
        taken = self.i.valid & ~pause[0]
        ended = Timed(taken & place.ends_segment)
        m.d.comb += self.i.ready.eq(out.ready & ~pause[0])
        inner.d.sync += pause.eq(pause[1:])
        with inner.If(ended.value):
            inner.d.sync += column.eq(Mux(place.ends_line, 0, column + 1))
            with inner.If(place.ends_line & ~column[_TURNAROUND_BITS:].any()):
                inner.d.sync += pause.eq(-1)

        terms = self._terms(m, p, out.ready)
        age = terms.age
        segment, total = (Signal.like(out.p.groups, reset_less=True) for _ in range(2))
        continues, unfinished = Signal(), ~p.at(ended, age, flag=True)
        with inner.If(p.at(Timed(taken), age, flag=True)):
            inner.d.sync += continues.eq(unfinished)
            inner.d.sync += _sum(segment, terms.value, segment, continues)

        inner.submodules.columns = columns = Memory(
            shape=len(total.as_value()), depth=1 << len(column), init=[]
        )
        index = Timed(column)
        above = p.read(columns, Timed(p.at(index, age - 1), age - 1))
        inner.d.sync += _sum(total, segment, above.value, ~p.at(Timed(place.top), age + 1))
        write, complete = columns.write_port(), p.at(ended, age + 2, flag=True)
        m.d.comb += [
            write.addr.eq(p.at(index, age + 2)),
            write.data.eq(total),
            write.en.eq(complete),
            out.valid.eq(complete & p.at(Timed(place.bottom), age + 2)),
            out.p.groups.eq(total),
            out.p.halves.eq(p.at(Timed(place.halves), age + 2)),
            out.p.last.eq(p.at(Timed(place.ends_crop), age + 2)),
        ]

    def _terms(self, m: Module, p: Pipeline, advance: Value) -> Timed:
        """What each group of lanes adds to its sums."""
        weights = table(m, self.mix)
        samples = [Timed(sample) for sample in self.i.p.samples]
        bands = [Timed(band) for band in self.i.p.bands]
        products = []
        for sample, band in zip(samples, bands, strict=True):
            # The table is outside the stalling part, so that it can be written at any time.
            port = weights.read_port()
            m.d.comb += [port.addr.eq(band.value), port.en.eq(advance)]
            # A lane outside the piece holds zero, but may point past the end of the table.
            weight = Mux(p.at(Timed(band.value < weights.depth), 1), port.data, 0)
            products.append(p.product(sample, Timed(weight, 1)))

        def picked(group: slice, pick: Value) -> Timed:
            terms = [
                p.step(lambda s, b: Mux(b == pick, s, 0), sample, band)
                for sample, band in zip(samples[group], bands[group], strict=True)
            ]
            return p.step(lambda a, b, c, d: a | b | c | d, *terms)

        terms = Signal(data.ArrayLayout(self._values, self._groups))
        for index, term in enumerate(terms):
            group = slice(index * TILE_LANES, (index + 1) * TILE_LANES)
            mixed = p.total(*products[group])
            m.d.comb += [
                term.first.eq(p.at(picked(group, self.picks[0]), mixed.age)),
                term.second.eq(p.at(picked(group, self.picks[1]), mixed.age)),
                term.mixed.eq(mixed.value),
            ]
        return Timed(terms, mixed.age)

    def _separate(self, m: Module, sums: stream.Interface) -> None:
        """Adds the two groups, or sends them in turn. A row waits here, so the bus need not."""
        depth = 1 << (max_crop(self._config.grid) // 2).bit_length()
        width = len(sums.payload.as_value())
        m.submodules.row = row = SyncFIFOBuffered(width=width, depth=depth + 1)
        out = outlet(m, self.o)
        inner = stalling(m, out.ready)
        word, valid, later = Signal.like(sums.payload, reset_less=True), Signal(), Signal()
        more = valid & word.halves.all() & ~later
        m.d.comb += [
            row.w_data.eq(sums.payload),
            row.w_en.eq(sums.valid),
            sums.ready.eq(row.w_rdy),
            row.r_en.eq(out.ready & ~more),
        ]
        inner.d.sync += later.eq(more)
        with inner.If(~more):
            inner.d.sync += [word.eq(row.r_data), valid.eq(row.r_rdy)]

        p = Pipeline(inner)
        wanted = ~word.halves[1] | more, ~word.halves[0] | later
        low, high = (
            self._values(p.at(Timed(Mux(want, group.as_value(), 0)), 1))
            for want, group in zip(wanted, word.groups, strict=True)
        )
        m.d.comb += [
            out.valid.eq(p.at(Timed(valid), 2, flag=True)),
            out.p.last.eq(p.at(Timed(word.last & ~more), 2)),
        ]
        for name in self._values.members:
            m.d.comb += out.p.values[name].eq(p.at(Timed(low[name] + high[name], 1), 2))


def _sum(target: data.View, term: Any, earlier: Any, keep: Value) -> list[Any]:
    """Statements that make `target` the sum of `term` and, if `keep`, `earlier`, field by field."""
    layout = target.shape()
    kept = layout(Mux(keep, Value.cast(earlier), 0))
    return [
        target[group][name].eq(term[group][name] + kept[group][name])
        for group in range(layout.length)
        for name in layout.elem_shape.members
    ]
