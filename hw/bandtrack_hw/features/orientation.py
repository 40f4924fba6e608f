"""Histograms of gradient orientation, and each plane's sum, over cells."""

from typing import Any, NamedTuple

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.features.projection import PLANE_SUM_BITS
from bandtrack.pipeline.layout import BINS, CELL, GRADIENT_CUES, PLANES
from bandtrack_hw.features.cells import PIXEL, pixels, raster, row_words, store
from bandtrack_hw.lib.datapath import Flow
from bandtrack_hw.lib.pipeline import Pipeline, Timed

BIN_BITS = PLANE_SUM_BITS + 1  # diagonals count 3/2; a field's four bins together fit too
HISTOGRAMS = data.ArrayLayout(BIN_BITS, GRADIENT_CUES)
CELL_SUMS = data.StructLayout(
    {"bins": HISTOGRAMS, "planes": data.ArrayLayout(PLANE_SUM_BITS, PLANES)}
)
_LEVEL_BITS = PIXEL.size // PLANES
_CELL_BITS = CELL.bit_length() - 1


class _Cross(NamedTuple):
    """Each plane's level at a pixel and at its four neighbours."""

    left: list[Timed]
    centre: list[Timed]
    right: list[Timed]
    above: list[Timed]
    below: list[Timed]


class Orientation(wiring.Component):
    """`bandtrack.fixed.features.orientation`: both `orientation` and `plane_sums`.

    `i` takes patches in raster order, at up to `patch_lanes` pixels a clock and with no pause
    needed between them. `o` gives cells in raster order, with bin b of field f at
    `bins[f * BINS + b]`. A cell leaves `latency` clocks after the last pixel that it depends on.
    Any levels are safe, and nothing overflows. The only rounding is the model's, downwards, in the
    two halvings.
    """

    def __init__(self, config: CoreConfig) -> None:
        self._config, self.latency = config, 9 + config.patch_lanes
        super().__init__({"i": In(Flow(pixels(config))), "o": Out(Flow(CELL_SUMS))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        p = Pipeline(m)
        row, column = (Timed(count) for count in raster(m, self.i.valid, self._config))
        valid = Timed(self.i.valid)
        lanes = [_terms(p, cross) for cross in self._crosses(m, p, valid, column)]
        terms = [p.total(*each) for each in zip(*lanes, strict=True)]

        # The centres are a pixel behind the input, and the border takes another.
        lag = 2 // self._config.patch_lanes
        inside = p.step(lambda v, y, x: v & y[1:].any() & x[lag - 1 :].any(), valid, row, column)
        y = p.step(lambda n: (n - 2)[: len(n) - 1], row)
        x = p.step(lambda n: (n - lag)[: len(n) - 1], column)
        sums, complete = self._cell_sums(m, p, terms, valid, inside, y, x)
        for index in range(GRADIENT_CUES):
            diagonal = index % BINS % 2
            length = sums[index] + sums[index][1:] if diagonal else sums[index]
            m.d.sync += self.o.payload.bins[index].eq(length)
        m.d.sync += [self.o.payload.planes.eq(Cat(sums[GRADIENT_CUES:])), self.o.valid.eq(complete)]
        return m

    def _crosses(self, m: Module, p: Pipeline, valid: Timed, column: Timed) -> list[_Cross]:
        """For each pixel on `i`, the cross around the one that is above it and to its left."""
        word, age, layout = Timed(self.i.payload.as_value()), 2, pixels(self._config)
        arrived = p.at(valid, age, flag=True)
        older = Signal(data.ArrayLayout(layout, 2))
        newest = layout(p.at(word, age))
        newer = Cat(newest, older[0])
        lines = store(m, row_words(self._config), arrived, p.at(column, age), newer)
        m.d.comb += older.eq(p.read(lines, column).value)

        def extended(given: Any, back: int) -> list[list[Timed]]:
            """The `back` pixels that came before a row's word, and then its own."""
            row = list(given)
            for _ in range(back):
                row.insert(0, Signal(PIXEL, reset_less=True))
                with m.If(arrived):
                    m.d.sync += row[0].eq(row[layout.length])
            return [[Timed(level, age) for level in pixel] for pixel in row]

        middle, above, below = extended(older[0], 2), extended(older[1], 1), extended(newest, 1)
        return [
            _Cross(middle[k], middle[k + 1], middle[k + 2], above[k], below[k])
            for k in range(layout.length)
        ]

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
        across = _CELL_BITS - (self._config.patch_lanes - 1).bit_length()
        sums = [Signal(PLANE_SUM_BITS, reset_less=True) for _ in terms]
        counted = p.at(valid, age, flag=True) & p.at(inside, age)
        opens = p.at(p.step(lambda x: x[:across] == 0, x), age)
        closes = p.at(p.step(lambda x: x[:across].all(), x), age)
        last_row = p.at(p.step(lambda y: y[:_CELL_BITS].all(), y), age)
        first_row = p.at(p.step(lambda y: y[:_CELL_BITS] == 0, y), age - 1)
        cell = p.wire(lambda x: x[across:], x)

        closed, complete = Signal(), Signal()
        m.d.sync += [closed.eq(counted & closes), complete.eq(counted & closes & last_row)]
        grid = self._config.grid
        partial = store(m, grid, closed, p.at(cell, age + 1), Cat(sums)).read_port()
        m.d.comb += partial.addr.eq(p.at(cell, age - 2))
        carried = Signal.like(partial.data, reset_less=True)
        m.d.sync += carried.eq(Mux(first_row, 0, partial.data))
        for index, (total, term) in enumerate(zip(sums, terms, strict=True)):
            so_far = Mux(opens, carried.word_select(index, PLANE_SUM_BITS), total)
            addend = p.at(term, age)
            with m.If(counted):
                m.d.sync += total.eq(so_far + addend)
        return sums, complete


def _terms(p: Pipeline, cross: _Cross) -> list[Timed]:
    """What a pixel adds to each bin of each field, and then to each plane's sum."""
    left, centre, right, above, below = cross
    across = [_difference(p, right[k], left[k]) for k in range(PLANES)]
    down = [_difference(p, below[k], above[k]) for k in range(PLANES)]
    votes = []
    for (first, first_sign), (second, second_sign) in zip(across, down, strict=True):
        votes += _votes(p, first, second, p.step(lambda a, b: a == b, first_sign, second_sign))
    slope, falling = _difference(p, centre[-1], centre[0])
    spatial = p.step(lambda a, b: Mux(a > b, a, b), across[1][0], down[1][0])
    votes += _votes(p, spatial, p.wire(lambda v: v[1:], slope), p.wire(lambda v: ~v, falling))
    return [*votes, *centre]


def _difference(p: Pipeline, a: Timed, b: Timed) -> tuple[Timed, Timed]:
    """The size of a - b, and whether it is negative."""
    signed = p.step(lambda a, b: a - b, a, b)
    size = p.step(lambda d: (Mux(d[-1], ~d, d) + d[-1])[:_LEVEL_BITS], signed)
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
