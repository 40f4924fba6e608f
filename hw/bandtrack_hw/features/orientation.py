"""Histograms of gradient orientation, and each plane's sum, over cells."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.features.projection import PLANE_SUM_BITS
from bandtrack.pipeline.layout import BINS, CELL, GRADIENT_CUES, PLANES, patch_side
from bandtrack_hw.features.cells import PIXEL, raster, store
from bandtrack_hw.lib.datapath import Flow
from bandtrack_hw.lib.pipeline import Pipeline, Timed

BIN_BITS = PLANE_SUM_BITS + 1  # diagonals count 3/2; a field's four bins together fit too
HISTOGRAMS = data.ArrayLayout(BIN_BITS, GRADIENT_CUES)
CELL_SUMS = data.StructLayout(
    {"bins": HISTOGRAMS, "planes": data.ArrayLayout(PLANE_SUM_BITS, PLANES)}
)
_LEVEL_BITS = PIXEL.size // PLANES
_CELL_BITS = CELL.bit_length() - 1


class Orientation(wiring.Component):
    """`bandtrack.fixed.features.orientation`: both `orientation` and `plane_sums`.

    `i` takes patches in raster order, at up to a pixel a clock and with no pause needed between
    them. `o` gives cells in raster order, with bin b of field f at `bins[f * BINS + b]`. A cell
    leaves `latency` clocks after the last pixel that it depends on. Any levels are safe, and
    nothing overflows. The only rounding is the model's, downwards, in the two halvings.
    """

    latency = 10

    def __init__(self, config: CoreConfig) -> None:
        self._grid = config.grid
        super().__init__({"i": In(Flow(PIXEL)), "o": Out(Flow(CELL_SUMS))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        p = Pipeline(m)
        row, column = (Timed(count) for count in raster(m, self.i.valid, self._grid))
        valid = Timed(self.i.valid)
        left, centre, right, above, below = self._neighbours(m, p, valid, column)

        across = [_difference(p, right[k], left[k]) for k in range(PLANES)]
        down = [_difference(p, below[k], above[k]) for k in range(PLANES)]
        votes = []
        for (first, first_sign), (second, second_sign) in zip(across, down, strict=True):
            votes += _votes(p, first, second, p.step(lambda a, b: a == b, first_sign, second_sign))
        slope, falling = _difference(p, centre[-1], centre[0])
        spatial = p.step(lambda a, b: Mux(a > b, a, b), across[1][0], down[1][0])
        votes += _votes(p, spatial, p.wire(lambda v: v[1:], slope), p.wire(lambda v: ~v, falling))

        # The window's centre is a pixel behind the input, and the border takes another.
        inside = p.step(lambda v, y, x: v & y[1:].any() & x[1:].any(), valid, row, column)
        y, x = (p.step(lambda n: (n - 2)[: len(n) - 1], count) for count in (row, column))
        sums, complete = self._cell_sums(m, p, [*votes, *centre], valid, inside, y, x)
        for index in range(GRADIENT_CUES):
            diagonal = index % BINS % 2
            length = sums[index] + sums[index][1:] if diagonal else sums[index]
            m.d.sync += self.o.payload.bins[index].eq(length)
        m.d.sync += [self.o.payload.planes.eq(Cat(sums[GRADIENT_CUES:])), self.o.valid.eq(complete)]
        return m

    def _neighbours(self, m: Module, p: Pipeline, valid: Timed, column: Timed) -> list[list[Timed]]:
        """Each plane's level to the left of, at, right of, above and below the window's centre."""
        pixel, age = Timed(self.i.payload.as_value()), 2
        arrived = p.at(valid, age, flag=True)
        older = Signal(2 * PIXEL.size)
        newer = Cat(p.at(pixel, age), older[: PIXEL.size])
        lines = store(m, patch_side(self._grid), arrived, p.at(column, age), newer)
        m.d.comb += older.eq(p.read(lines, column).value)

        def behind(value: Value) -> Value:
            register = Signal(PIXEL.size, reset_less=True)
            with m.If(arrived):
                m.d.sync += register.eq(value)
            return register

        right = older[: PIXEL.size]
        centre = behind(right)
        pixels = behind(centre), centre, right, behind(older[PIXEL.size :]), behind(newer)
        return [[Timed(level, age) for level in PIXEL(each)] for each in pixels]

    def _cell_sums(
        self,
        m: Module,
        p: Pipeline,
        terms: list[Timed],
        valid: Timed,
        inside: Timed,
        y: Timed,
        x: Timed,
    ) -> tuple[list[Signal], Value]:
        """Running sums of `terms`, and when they are a whole cell's.

        The sums wait in a memory from one row of a cell to its next.
        """
        age = max(term.age for term in terms)
        sums = [Signal(PLANE_SUM_BITS, reset_less=True) for _ in terms]
        counted = p.at(valid, age, flag=True) & p.at(inside, age)
        opens = p.at(p.step(lambda x: x[:_CELL_BITS] == 0, x), age)
        closes = p.at(p.step(lambda x: x[:_CELL_BITS].all(), x), age)
        last_row = p.at(p.step(lambda y: y[:_CELL_BITS].all(), y), age)
        first_row = p.at(p.step(lambda y: y[:_CELL_BITS] == 0, y), age - 1)
        cell = p.wire(lambda x: x[_CELL_BITS:], x)

        closed, complete = Signal(), Signal()
        m.d.sync += [closed.eq(counted & closes), complete.eq(counted & closes & last_row)]
        partial = store(m, self._grid, closed, p.at(cell, age + 1), Cat(sums)).read_port()
        m.d.comb += partial.addr.eq(p.at(cell, age - 2))
        carried = Signal.like(partial.data, reset_less=True)
        m.d.sync += carried.eq(Mux(first_row, 0, partial.data))
        for index, (total, term) in enumerate(zip(sums, terms, strict=True)):
            so_far = Mux(opens, carried.word_select(index, PLANE_SUM_BITS), total)
            addend = p.at(term, age)
            with m.If(counted):
                m.d.sync += total.eq(so_far + addend)
        return sums, complete


def _difference(p: Pipeline, a: Timed, b: Timed) -> tuple[Timed, Timed]:
    """The size of a - b, and whether it is negative."""
    signed = p.step(lambda a, b: a - b, a, b)
    size = p.step(lambda d: ((d ^ d[-1].replicate(len(d))) + d[-1])[:_LEVEL_BITS], signed)
    return size, p.wire(lambda d: d[-1], signed)


def _votes(p: Pipeline, first: Timed, second: Timed, agree: Timed) -> list[Timed]:
    """A vector's lengths along the first axis, the diagonal, the second axis and the other one."""
    excess, second_wins = _difference(p, first, second)
    shared = p.step(Mux, second_wins, first, second)
    return [
        p.step(lambda no, v: Mux(no, 0, v), second_wins, excess),
        p.step(lambda yes, v: Mux(yes, v, 0), agree, shared),
        p.step(lambda yes, v: Mux(yes, v, 0), second_wins, excess),
        p.step(lambda no, v: Mux(no, 0, v), agree, shared),
    ]
