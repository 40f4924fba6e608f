"""The correlation of a filter with a sample, in the frequency domain."""

from typing import Any

from amaranth import Module, Mux, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack_hw.lib.datapath import Datapath, Flow, complex_word, ram
from bandtrack_hw.lib.lanes import batch_of, by_lane, lane_words, map_words, summing_latency
from bandtrack_hw.lib.pipeline import Timed


class Correlate(wiring.Component):
    """`bandtrack.fixed.correlate.correlate`: the sum over pairs of conj(filter) x sample.

    `i` has batches x grid x grid words of each on every lane, up to one a clock. Each product is
    rounded by `shift` bits, with halves going up; by default, to the response's format. The sums
    are wide enough for any words. One leaves on `o` `latency` clocks after each word of the last
    batch.
    """

    def __init__(self, config: CoreConfig, shift: int | None = None) -> None:
        self.config, self.latency = config, 7 + summing_latency(config)
        usual = config.filter_fraction + config.sample_fraction - config.response_fraction
        self.shift = usual if shift is None else shift
        greatest = config.pairs << (2 * config.word_bits - 1 - self.shift)
        self.sum_bits = greatest.bit_length() + 1
        word = lane_words(config)
        super().__init__(
            {
                "i": In(Flow(data.StructLayout({"filter": word, "sample": word}))),
                "o": Out(Flow(complex_word(self.sum_bits))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        p, config, operands = Datapath(m, self.i.valid), self.config, self.i.payload
        filters, samples = by_lane(config, operands.filter), by_lane(config, operands.sample)
        products = [p.multiply(f, s, conjugate=True) for f, s in zip(filters, samples, strict=True)]
        totals = [
            p.total(*(p.round_shift(product, self.shift) for product in part))
            for part in zip(*products, strict=True)
        ]
        valid = p.valid(self.latency - 1)
        if config.batches > 1:
            batch = Timed(batch_of(config, p.index(map_words(config)).value))
            later = p.step(lambda n: n != 0, batch)
            names = ("real_sums", "imaginary_sums")
            totals = [self._gather(m, p, later, *both) for both in zip(names, totals, strict=True)]
            valid &= p.at(p.step(lambda n: n == config.batches - 1, batch), self.latency - 1)

        m.d.sync += self.o.valid.eq(valid)
        word = p.join([p.fit(total, signed(self.sum_bits)) for total in totals])
        m.d.comb += self.o.payload.eq(p.at(word, self.latency))
        return m

    def _gather(self, m: Module, p: Datapath, later: Timed, name: str, term: Timed) -> Timed:
        """`term`, plus the sum of the batches before it if it is of a `later` one."""
        sums = ram(m, name, self.sum_bits, self.config.grid**2)
        before = p.load(sums, term.age - 3)
        so_far = p.step(lambda on, v: Mux(on, v, 0).as_signed(), later, before)
        total = p.fit(p.total(so_far, term), signed(self.sum_bits))
        p.store(sums, total)
        return total
