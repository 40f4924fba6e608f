"""Gradient histograms as shares of the gradient energy around them."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import CUE, FLOOR
from bandtrack.pipeline.layout import BINS, BLUR_BITS, FIELDS, GRADIENT_CUES
from bandtrack_hw.features.cells import QUEUE_LATENCY, queue, store
from bandtrack_hw.features.orientation import BIN_BITS, HISTOGRAMS
from bandtrack_hw.lib.datapath import Flow, counter
from bandtrack_hw.lib.pipeline import Pipeline, Timed
from bandtrack_hw.lib.ports import ports

SHARES = data.ArrayLayout(CUE.width, GRADIENT_CUES)
# A row's blur reads the rows on both sides of it, while the next one arrives.
ROWS_KEPT = 4
_SLOT_BITS = GRADIENT_CUES.bit_length() - 1
# A cell has a quarter of the blur's weight, so no share reaches 4.
_SHARE_BITS = CUE.fraction + 2


class Normalise(wiring.Component):
    """`bandtrack.fixed.features.normalise`, with one divider that takes a bin a clock.

    `i` and `o` carry cells in raster order. A row leaves once the next is in, at a cell every
    GRADIENT_CUES clocks; the first of them `latency` clocks after the last of that next row. So
    rows must end at least grid x GRADIENT_CUES clocks apart, as a patch's do, and a frame must
    have left before the next begins. A field's bins add up to under 2**BIN_BITS, and `floor`
    (FLOOR) is at least 1. Shares (CUE) are rounded down and held to `clip`.
    """

    latency = 56

    def __init__(self, config: CoreConfig) -> None:
        self._grid = config.grid
        super().__init__(
            {
                "i": In(Flow(HISTOGRAMS)),
                "o": Out(Flow(SHARES)),
                **ports(config, "floor", "clip"),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        p = Pipeline(m)
        bins = [Timed(value) for value in self.i.payload]
        totals = p.wire(Cat, *(_total(p, bins[f * BINS : (f + 1) * BINS]) for f in range(FIELDS)))
        arrived = p.at(Timed(self.i.valid), totals.age, flag=True)
        arrivals = counter(m, arrived, self._grid**2)
        kept = store(m, ROWS_KEPT * self._grid, arrived, arrivals, totals.value)

        busy, place = self._walk(m, arrived, arrivals)
        slot = Timed(place[:_SLOT_BITS])
        ends = Timed(busy & slot.value.all())
        divisors = self._divisors(m, p, kept, place, ends)

        # The queue moves on just as the cell's last bin is taken.
        pop = p.at(ends, divisors.age + 1 - QUEUE_LATENCY, flag=True)
        cell = queue(m, ROWS_KEPT * self._grid, self.i.valid, self.i.payload.as_value(), pop)
        turn = Signal(_SLOT_BITS, reset_less=True)
        m.d.sync += turn.eq(p.at(slot, divisors.age - 1))
        bin_ = p.step(lambda n: HISTOGRAMS(cell)[n], Timed(turn, divisors.age))
        width = len(divisors.value) // FIELDS
        divisor = p.step(lambda d: d.word_select(turn // BINS, width), divisors)
        scaled = p.wire(lambda v: v.shift_left(CUE.fraction + BLUR_BITS), bin_)
        share = p.quotient(scaled, divisor, _SHARE_BITS)
        over = p.step(lambda v: v > self.clip, share)
        share = p.step(lambda over, v: Mux(over, self.clip, v[: CUE.width]), over, share)

        shares = self.o.payload.as_value()
        m.d.sync += shares.eq(Cat(shares[CUE.width :], share.value))
        m.d.comb += self.o.valid.eq(p.at(ends, share.age + 1, flag=True))
        return m

    def _walk(self, m: Module, arrived: Value, arrivals: Value) -> tuple[Value, Signal]:
        """Whether a row is under way, and Cat(slot, column, row) within the frame."""
        side_bits = self._grid.bit_length() - 1
        owed = Signal(2)
        busy = owed.any()
        place = counter(m, busy, GRADIENT_CUES * self._grid**2)
        leaving = Signal()
        m.d.sync += leaving.eq(place[: _SLOT_BITS + side_bits] == GRADIENT_CUES * self._grid - 2)
        # Each row frees the one above it, and the last frees itself too.
        row, row_ends = arrivals[side_bits:], arrived & arrivals[:side_bits].all()
        freed = Signal(2)
        m.d.sync += freed.eq(Mux(row_ends, Mux(row.all(), 2, row.any()), 0))
        m.d.sync += owed.eq(owed + freed - leaving)
        return busy, place

    def _divisors(self, m: Module, p: Pipeline, kept: Memory, place: Value, ends: Timed) -> Timed:
        """Each field's blurred total plus the floor, held for the clocks that divide by it.

        (1 2 1) is (1 1) twice, so the blur is 16 plain terms: one for each slot of a cell.
        """
        side_bits = self._grid.bit_length() - 1
        slot, cell = place[:_SLOT_BITS], place[_SLOT_BITS:]
        x = _neighbour(p, cell[:side_bits], slot[:2])
        y = _neighbour(p, cell[side_bits:], slot[2:])
        totals = p.read(kept, p.wire(Cat, x, y))
        opens = p.at(p.step(lambda n: n == 0, Timed(slot)), totals.age)
        sums = [Signal(FLOOR.width + 1, reset_less=True) for _ in range(FIELDS)]
        for field, total in enumerate(sums):
            term = totals.value.word_select(field, BIN_BITS)
            m.d.sync += total.eq(Mux(opens, self.floor, total) + term)
        held = Signal(len(Cat(sums)), reset_less=True)
        with m.If(p.at(ends, totals.age + 1, flag=True)):
            m.d.sync += held.eq(Cat(sums))
        return Timed(held, totals.age + 1 + GRADIENT_CUES)


def _total(p: Pipeline, bins: list[Timed]) -> Timed:
    return p.wire(lambda total: total[:BIN_BITS], p.total(*bins))


def _neighbour(p: Pipeline, index: Value, taps: Value) -> Timed:
    """`index`, less one, plus both bits of `taps`; held to the grid."""
    back = p.step(lambda n: ~taps.any() & n.any(), Timed(index))
    on = p.step(lambda n: taps.all() & ~n.all(), Timed(index))
    move = p.wire(lambda back, on: Cat(back | on, back).as_signed(), back, on)
    return p.step(lambda n, move: (n + move)[: len(n)], Timed(index), move)
