"""Cuts read requests into AXI bursts, and checks each against the buffer's bounds."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from bandtrack_hw.axi.signatures import MEMORY_ADDRESS_BITS
from bandtrack_hw.lib.formal import implies, invariant
from bandtrack_hw.lib.skid import Skid

# Bursts end at multiples of 16 beats. That is AXI3's longest, which the Zynq-7000 needs, and no
# such burst can cross 4 KB.
BURST_BITS = 4
BURST_BEATS = 1 << BURST_BITS
REQUEST = data.StructLayout({"address": MEMORY_ADDRESS_BITS, "beats": 16})
# `length` is one less than the beats, as in AXI.
BURST = data.StructLayout({"address": MEMORY_ADDRESS_BITS, "length": BURST_BITS, "allowed": 1})


class BurstSplitter(wiring.Component):
    """Requests in, bursts out, one a clock. A burst wholly in [`base`, `limit`) is `allowed`.

    `empty` is high when no request is inside.
    """

    def __init__(self, bus_bits: int) -> None:
        self._byte_bits = (bus_bits // 8).bit_length() - 1
        super().__init__(
            {
                "i": In(stream.Signature(REQUEST)),
                "o": Out(stream.Signature(BURST)),
                "base": In(MEMORY_ADDRESS_BITS),
                "limit": In(MEMORY_ADDRESS_BITS),
                "empty": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.entry = entry = Skid(REQUEST)
        wiring.connect(m, wiring.flipped(self.i), entry.i)
        low = self._byte_bits
        advance = self.o.ready | ~self.o.valid

        # A request's first beat, and its last counted from the start of the first's burst.
        measured = Signal()
        first = Signal(MEMORY_ADDRESS_BITS - low, reset_less=True)
        span = Signal(len(entry.o.p.beats) + 1, reset_less=True)

        # The burst in hand. The page has a spare bit, so that no address wraps round to 0.
        cutting, final = Signal(), Signal(reset_less=True)
        page = Signal(len(first) - BURST_BITS + 1, reset_less=True)
        start, stop = (Signal(BURST_BITS, name=n, reset_less=True) for n in ("start", "stop"))
        pages_left = Signal(len(span) - BURST_BITS, reset_less=True)

        load = ~cutting | (advance & final)
        m.d.comb += entry.o.ready.eq(load | ~measured)
        with m.If(entry.o.ready):
            beat = entry.o.p.address[low:]
            m.d.sync += [
                measured.eq(entry.o.valid & entry.o.p.beats.any()),
                first.eq(beat),
                span.eq(entry.o.p.beats + (beat[:BURST_BITS] - 1)),
            ]
        with m.If(load):
            m.d.sync += [
                cutting.eq(measured),
                Cat(start, page).eq(first),
                Cat(stop, pages_left).eq(span),
                final.eq(span[BURST_BITS:] == 0),
            ]
        with m.Elif(advance):
            m.d.sync += [
                start.eq(0),
                page.eq(page + 1),
                pages_left.eq(pages_left - 1),
                final.eq(pages_left == 1),
            ]

        # The bounds are compared in a stage of their own.
        cut, compared = Signal(), Signal()
        head = Signal(len(first) + 1, reset_less=True)
        tail = Signal(BURST_BITS, reset_less=True)
        above, below = Signal(reset_less=True), Signal(reset_less=True)
        address = Signal(MEMORY_ADDRESS_BITS, reset_less=True)
        length = Signal(BURST_BITS, reset_less=True)
        with m.If(advance):
            m.d.sync += [
                cut.eq(cutting),
                head.eq(Cat(start, page)),
                tail.eq(Mux(final, stop, BURST_BEATS - 1)),
                compared.eq(cut),
                above.eq(head << low >= self.base),
                below.eq(Cat(tail, head[BURST_BITS:]) < self.limit[low:]),
                address.eq(head << low),
                length.eq(tail - head[:BURST_BITS]),
            ]
        m.d.comb += [
            self.o.valid.eq(compared),
            self.o.p.address.eq(address),
            self.o.p.length.eq(length),
            self.o.p.allowed.eq(above & below),
            self.empty.eq(~Cat(entry.o.valid, measured, cutting, cut, compared).any()),
        ]
        invariant(
            m,
            platform,
            implies(measured, span >= first[:BURST_BITS]),
            implies(cutting & final, stop >= start),
            implies(cutting, final == (pages_left == 0)),
            implies(cut, tail >= head[:BURST_BITS]),
            implies(self.o.valid & self.o.p.allowed, self.is_lawful(self.o.payload)),
        )
        return m

    def is_lawful(self, burst: data.View) -> Value:
        """Whether `burst` keeps to the bounds and to its page. Only proofs use this."""
        low = self._byte_bits
        first = burst.address[low:]
        return Cat(
            burst.address[:low] == 0,
            burst.address >= self.base,
            first + burst.length < self.limit[low:],
            first[:BURST_BITS] + burst.length < BURST_BEATS,
        ).all()
