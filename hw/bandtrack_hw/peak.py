"""The response's peak, to a fraction of a cell, and the highest of its other peaks."""

import operator
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed, unsigned
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import SHIFT
from bandtrack.pipeline.layout import rival_distance
from bandtrack_hw.lib.datapath import Datapath, Flow, ram, sweep
from bandtrack_hw.lib.pipeline import Timed
from bandtrack_hw.lib.ports import ports
from bandtrack_hw.lib.resting import resting
from bandtrack_hw.lib.tables import shape, table

# Row and column steps from the greatest cell: its column, then its row.
_CROSS = ((-1, 0), (0, 0), (1, 0), (0, -1), (0, 0), (0, 1))


def _cell(config: CoreConfig) -> data.StructLayout:
    """A place in raster order."""
    return data.StructLayout({"column": range(config.grid), "row": range(config.grid)})


class PeakFinder(wiring.Component):
    """`bandtrack.fixed.peak.peak`: the first greatest response x prior, refined by two parabolas.

    `i` is a response of grid x grid words in raster order, up to one a clock; any words are safe.
    `latency` clocks after the last, `o` is valid for one clock, and the next response may begin.
    Its shifts (SHIFT) and height then hold until the next response has ended, and its cell until
    that begins. `anywhere` leaves the prior out. With `restart` the peak is the first cell.

    `asleep` may be high while it has no work: see `resting`.
    """

    latency = 29

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        word = signed(config.word_bits)
        found = data.StructLayout(
            {"y": shape(SHIFT), "x": shape(SHIFT), "height": word, "cell": _cell(config)}
        )
        super().__init__(
            {
                **ports(config, "prior", "anywhere", "restart"),
                "asleep": In(1),
                "i": In(Flow(word)),
                "o": Out(Flow(found)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        outer = Module()
        m = resting(outer, self.asleep)
        config, found = self.config, self.o.payload
        response = ram(m, "response", config.word_bits, config.grid**2)
        greatest, searched = self._search(m, response, table(outer, self.prior))
        bits = len(greatest) // 2
        column, row = greatest[:bits], greatest[bits:]
        m.d.comb += found.cell.eq(greatest)

        p = Datapath(m, sweep(m, searched, len(_CROSS)))
        steps = Cat(Const(step, bits) for both in _CROSS for step in reversed(both))
        step = p.step(lambda n: steps.word_select(n, 2 * bits), p.index(len(_CROSS)))
        address = p.step(lambda s: Cat((column + s[:bits])[:bits], (row + s[bits:])[:bits]), step)
        word = p.wire(lambda v: v.as_signed(), p.read(response, address))
        before, top = (Timed(p.at(word, word.age + clocks), word.age) for clocks in (2, 1))
        offset = self._vertex(p, before, top, word)

        with m.If(p.last(len(_CROSS), top.age)):
            m.d.sync += found.height.eq(top.value)
        line = p.index(len(_CROSS), offset.age).value
        for shift, whole, end in ((found.y, row, 2), (found.x, column, 5)):
            with m.If(line == end):
                m.d.sync += shift.eq(whole.as_signed().shift_left(SHIFT.fraction) + offset.value)
        m.d.sync += self.o.valid.eq(line == len(_CROSS) - 1)
        return outer

    def _search(self, m: Module, response: Any, priors: Any) -> tuple[Signal, Value]:
        """The place of the greatest word, and a pulse as it becomes final."""
        p = Datapath(m, self.i.valid)
        word = Timed(self.i.payload)
        p.store(response, word)
        prior = p.wire(lambda v: Mux(self.anywhere, 1, v), p.load(priors, 0))
        score = p.product(word, prior)
        # With the sign turned over, the comparison is a bare carry chain.
        score = p.step(lambda v: Mux(self.restart, 0, Cat(v[:-1], ~v[-1])), score)
        place = p.index(response.depth, score.age).value
        best, greatest = Signal.like(score.value, reset_less=True), Signal.like(place)
        first = p.step(lambda n: n == 0, p.index(response.depth, score.age - 1)).value
        with m.If(p.valid(score.age) & (first | (best - score.value)[-1])):
            m.d.sync += [best.eq(score.value), greatest.eq(place)]
        return greatest, p.last(response.depth, score.age)

    def _vertex(self, p: Datapath, before: Timed, top: Timed, after: Timed) -> Timed:
        """How far the top of the parabola is from the middle word."""
        bend = p.total(p.step(operator.sub, top, before), p.step(operator.sub, top, after))
        slope = p.step(operator.sub, after, before)
        steepness = p.step(abs, slope)
        curved = p.step(lambda b: (b > 0) & ~self.restart, bend)
        bend = p.fit(bend, unsigned(self.config.word_bits + 1))
        held = p.step(Mux, p.step(operator.lt, steepness, bend), steepness, bend)
        dividend = p.step(lambda h, b: h.shift_left(SHIFT.fraction) + b, held, bend)
        size = p.quotient(dividend, p.wire(lambda b: b.shift_left(1), bend), SHIFT.fraction)
        size = p.step(lambda on, v: Mux(on, v, 0), curved, size)
        return p.step(lambda s, v: Mux(s, -v, v), p.wire(lambda s: s[-1], slope), size)


class RivalFinder(wiring.Component):
    """`bandtrack.fixed.peak.rival`: the greatest response that is far from the peak.

    `i` is a response of grid x grid words in raster order, up to one a clock; any words are safe.
    `cell` is then valid for one clock, and holds while the response is read again. `latency` clocks
    later `o` is valid for one clock, and it holds until the next `cell`.
    """

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        flow = Flow(signed(config.word_bits))
        super().__init__({"i": In(flow), "cell": In(Flow(_cell(config))), "o": Out(flow)})

    @property
    def latency(self) -> int:
        return self.config.grid**2 + 4

    def elaborate(self, platform: Any) -> Module:
        m, config = Module(), self.config
        cells, distance, peak = config.grid**2, rival_distance(config.grid), self.cell.payload
        response = ram(m, "response", config.word_bits, cells)
        Datapath(m, self.i.valid).store(response, Timed(self.i.payload))

        p = Datapath(m, sweep(m, self.cell.valid, cells))
        place = p.index(cells)
        here, bits = _cell(config)(place.value), len(peak.row)
        apart = [
            p.step(lambda n, k=k: (n - peak[k])[:bits], Timed(here[k])) for k in ("row", "column")
        ]
        far = [p.step(lambda n: (n > distance) & (n < config.grid - distance), n) for n in apart]
        counts = p.step(operator.or_, *far)
        word = p.step(lambda v: v.as_signed(), p.read(response, place))

        best, counted = self.o.payload, p.valid(word.age) & p.at(counts, word.age)
        with m.If(self.cell.valid):
            m.d.sync += best.eq(-1 << config.word_bits - 1)
        with m.Elif(counted & (best - word.value)[-1]):
            m.d.sync += best.eq(word.value)
        m.d.sync += self.o.valid.eq(p.last(cells, word.age))
        return m
