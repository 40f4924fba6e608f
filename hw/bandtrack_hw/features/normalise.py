"""Gradient histograms as shares of the gradient energy around them."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import CUE, FLOOR
from bandtrack.pipeline.layout import BINS, BLUR_BITS, FIELDS, GRADIENT_CUES
from bandtrack_hw.features.cells import QUEUE_LATENCY, cell_clocks, queue, store
from bandtrack_hw.features.orientation import BIN_BITS, HISTOGRAMS
from bandtrack_hw.lib.datapath import Flow, counter
from bandtrack_hw.lib.pipeline import Pipeline, Timed
from bandtrack_hw.lib.ports import ports

SHARES = data.ArrayLayout(CUE.width, GRADIENT_CUES)
# A row's blur reads the rows on both sides of it, while the next one arrives.
ROWS_KEPT = 4
# A cell has a quarter of the blur's weight, so no share reaches 4.
_SHARE_BITS = CUE.fraction + 2


class Normalise(wiring.Component):
    """`bandtrack.fixed.features.normalise`, with `patch_lanes` dividers of a bin a clock.

    `i` and `o` carry cells in raster order. A row leaves once the next is in, at a cell every
    `cell_clocks`; the first of them `latency` clocks after the last of that next row. So rows must
    end at least grid x `cell_clocks` apart, as a patch's do, and a frame must have left before the
    next begins. A field's bins add up to under 2**BIN_BITS, and `floor` (FLOOR) is at least 1.
    Shares (CUE) are rounded down and held to `clip`.
    """

    def __init__(self, config: CoreConfig) -> None:
        self._grid, self._lanes, self._slots = config.grid, config.patch_lanes, cell_clocks(config)
        self._slot_bits = self._slots.bit_length() - 1
        self.latency = 23 + self._lanes + 2 * self._slots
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
        slot = Timed(place[: self._slot_bits])
        ends = Timed(busy & slot.value.all())
        divisors = self._divisors(m, p, kept, place, ends)

        # The queue moves on just as the cell's last bin is taken.
        pop = p.at(ends, divisors.age + 1 - QUEUE_LATENCY, flag=True)
        cell = queue(m, ROWS_KEPT * self._grid, self.i.valid, self.i.payload.as_value(), pop)
        turn = Signal(self._slot_bits, reset_less=True)
        m.d.sync += turn.eq(p.at(slot, divisors.age - 1))
        width, lanes = len(divisors.value) // FIELDS, self._lanes
        divisor = p.step(lambda d: d.word_select(turn // (BINS // lanes), width), divisors)
        fresh = []
        for lane in range(lanes):
            own = HISTOGRAMS(cell)[lane::lanes]
            fresh.append(
                self._share(p, p.step(own.__getitem__, Timed(turn, divisors.age)), divisor)
            )

        shares = self.o.payload.as_value()
        m.d.sync += shares.eq(Cat(shares[lanes * CUE.width :], *(share.value for share in fresh)))
        m.d.comb += self.o.valid.eq(p.at(ends, fresh[0].age + 1, flag=True))
        return m

    def _share(self, p: Pipeline, bin_: Timed, divisor: Timed) -> Timed:
        scaled = p.wire(lambda v: v.shift_left(CUE.fraction + BLUR_BITS), bin_)
        share = p.quotient(scaled, divisor, _SHARE_BITS)
        over = p.step(lambda v: v > self.clip, share)
        return p.step(lambda over, v: Mux(over, self.clip, v[: CUE.width]), over, share)

    def _walk(self, m: Module, arrived: Value, arrivals: Value) -> tuple[Value, Signal]:
        """Whether a row is under way, and Cat(slot, column, row) within the frame."""
        side_bits = self._grid.bit_length() - 1
        owed = Signal(2)
        busy = owed.any()
        place = counter(m, busy, self._slots * self._grid**2)
        leaving = Signal()
        m.d.sync += leaving.eq(place[: self._slot_bits + side_bits] == self._slots * self._grid - 2)
        # Each row frees the one above it, and the last frees itself too.
        row, row_ends = arrivals[side_bits:], arrived & arrivals[:side_bits].all()
        freed = Signal(2)
        m.d.sync += freed.eq(Mux(row_ends, Mux(row.all(), 2, row.any()), 0))
        m.d.sync += owed.eq(owed + freed - leaving)
        return busy, place

    def _divisors(self, m: Module, p: Pipeline, kept: Memory, place: Value, ends: Timed) -> Timed:
        """Each field's blurred total plus the floor, held for the clocks that divide by it.

        (1 2 1) is (1 1) twice, so the blur is 16 plain terms: one for each lane and slot.
        """
        side_bits = self._grid.bit_length() - 1
        slot, cell = place[: self._slot_bits], place[self._slot_bits :]
        x, reads = _neighbour(p, cell[:side_bits], slot[:2]), []
        for lane in range(self._lanes):
            y = _neighbour(p, cell[side_bits:], Cat(slot, Const(lane, 1))[2:4])
            totals, age = p.read(kept, p.wire(Cat, x, y))
            reads.append([Timed(totals.word_select(f, BIN_BITS), age) for f in range(FIELDS)])
        terms = [p.total(*field) for field in zip(*reads, strict=True)]
        age = terms[0].age
        opens = p.at(p.step(lambda n: n == 0, Timed(slot)), age)
        sums = [Signal(FLOOR.width + 1, reset_less=True) for _ in range(FIELDS)]
        for total, term in zip(sums, terms, strict=True):
            m.d.sync += total.eq(Mux(opens, self.floor, total) + term.value)
        held = Signal(len(Cat(sums)), reset_less=True)
        with m.If(p.at(ends, age + 1, flag=True)):
            m.d.sync += held.eq(Cat(sums))
        return Timed(held, age + 1 + self._slots)


def _total(p: Pipeline, bins: list[Timed]) -> Timed:
    return p.wire(lambda total: total[:BIN_BITS], p.total(*bins))


def _neighbour(p: Pipeline, index: Value, taps: Value) -> Timed:
    """`index`, less one, plus both bits of `taps`; held to the grid."""
    back = p.step(lambda n: ~taps.any() & n.any(), Timed(index))
    on = p.step(lambda n: taps.all() & ~n.all(), Timed(index))
    move = p.wire(lambda back, on: Cat(back | on, back).as_signed(), back, on)
    return p.step(lambda n, move: (n + move)[: len(n)], Timed(index), move)
