"""The correlation of a filter with a sample, in the frequency domain."""

from typing import Any

from amaranth import Module, Mux, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack_hw.lib.datapath import Datapath, Flow, complex_word, parts, ram


class Correlate(wiring.Component):
    """`bandtrack.fixed.correlate.correlate`: the sum over pairs of conj(filter) x sample.

    `i` has pairs x grid x grid words of each, up to one a clock. Each product is rounded by `shift`
    bits, with halves going up; by default, to the response's format. The sums are wide enough for
    any words. One leaves on `o` `latency` clocks after each word of the last pair.
    """

    latency = 7

    def __init__(self, config: CoreConfig, shift: int | None = None) -> None:
        self.config = config
        usual = config.filter_fraction + config.sample_fraction - config.response_fraction
        self.shift = usual if shift is None else shift
        greatest = config.pairs << (2 * config.word_bits - 1 - self.shift)
        self.sum_bits = greatest.bit_length() + 1
        word = complex_word(config.word_bits)
        super().__init__(
            {
                "i": In(Flow(data.StructLayout({"filter": word, "sample": word}))),
                "o": Out(Flow(complex_word(self.sum_bits))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        p = Datapath(m, self.i.valid)
        cells, pairs = self.config.grid**2, self.config.pairs
        pair = p.wire(lambda n: n[cells.bit_length() - 1 :], p.index(pairs * cells))
        later = p.step(lambda n: n != 0, pair)
        last = p.step(lambda n: n == pairs - 1, pair)

        operands = self.i.payload
        products = p.multiply(parts(operands.filter), parts(operands.sample), conjugate=True)
        totals = []
        for name, product in zip(("real", "imaginary"), products, strict=True):
            term = p.round_shift(product, self.shift)
            sums = ram(m, f"{name}_sums", self.sum_bits, cells)
            so_far = p.step(lambda on, v: Mux(on, v, 0).as_signed(), later, p.load(sums, 2))
            totals.append(p.fit(p.total(so_far, term), signed(self.sum_bits)))
            p.store(sums, totals[-1])

        m.d.sync += self.o.valid.eq(p.valid(self.latency - 1) & p.at(last, self.latency - 1))
        m.d.comb += self.o.payload.eq(p.at(p.join(totals), self.latency))
        return m
