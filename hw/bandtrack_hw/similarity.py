"""How much the centred sample looks like the template, and like the first frame's sample."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Const, Module, Mux, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import PRODUCT, PRODUCT_EXPONENT, READING_WORDS, TAPER
from bandtrack.fixed.similarity import GROUPS, PRODUCTS
from bandtrack.pipeline.layout import ChannelRoles, Slot
from bandtrack_hw.admm.template import compared_words
from bandtrack_hw.lib.datapath import Complex, Datapath, Flow, parts
from bandtrack_hw.lib.pipeline import Timed
from bandtrack_hw.lib.ports import ports
from bandtrack_hw.lib.tables import shape, table

_OF_A_GROUP = (*PRODUCTS, "exponent")
SIMILARITIES = tuple(f"{group}_{name}" for group in GROUPS for name in _OF_A_GROUP)


class Similarity(wiring.Component):
    """`bandtrack.fixed.similarity.similarity`: four inner products for each group of channels.

    `i` is pairs x grid x grid words of each of the three maps, up to one a clock. `support` (TAPER)
    is at most 1, and any words are safe. Weighted words and sums are rounded with halves going up,
    and mantissas (PRODUCT) down. `latency` clocks after the last word, `o` is valid for one clock.
    It then holds until the next sample's gradient channels are in.
    """

    latency = 19

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        readings = {name: shape(READING_WORDS[name].form) for name in SIMILARITIES}
        super().__init__(
            {
                **ports(config, "support"),
                "i": In(Flow(compared_words(config))),
                "o": Out(Flow(data.StructLayout(readings))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, config = Module(), self.config
        p, cells = Datapath(m, self.i.valid), config.grid**2
        words, terms = config.pairs * cells, self._terms(m, p)

        # The groups follow one another, so they share the sums.
        gradient_words = Slot.of(ChannelRoles.of(config.channels).colours.start).pair * cells
        place = p.index(words, terms[0].age - 1)
        ends = [p.step(lambda n, end=end: n == end - 1, place) for end in (gradient_words, words)]
        ends = [Timed(end.value & p.valid(end.age), end.age) for end in ends]
        either = ends[0].value | ends[1].value
        sums = [p.rounded_sum(term, config.sample_fraction, words, either) for term in terms]

        readings = [p.at(word, self.latency - 1) for word in _shared_exponent(p, sums)]
        ready = [p.at(end, self.latency - 1, flag=True) for end in ends]
        for group, is_ready in zip(GROUPS, ready, strict=True):
            with m.If(is_ready):
                for name, word in zip(_OF_A_GROUP, readings, strict=True):
                    m.d.sync += self.o.payload[f"{group}_{name}"].eq(word)
        m.d.sync += self.o.valid.eq(ready[-1])
        return m

    def _terms(self, m: Module, p: Datapath) -> list[Timed]:
        """What a word adds to each of `PRODUCTS`."""
        config, cells = self.config, self.config.grid**2
        slot = Slot.of(ChannelRoles.of(config.channels).likelihood)
        support = p.load(table(m, self.support), 0)
        place = p.index(config.pairs * cells, 1)
        left_out = p.step(lambda n: n[cells.bit_length() - 1 :] == slot.pair, place)
        weights = [support, support]
        weights[slot.part] = p.step(lambda out, v: Mux(out, 0, v), left_out, support)

        def weigh(word: Complex) -> Complex:
            rounded = (p.round_shift(v, TAPER.fraction) for v in map(p.product, word, weights))
            return [p.fit(part, signed(config.word_bits)) for part in rounded]

        sample, template, first = (
            parts(self.i.payload[n]) for n in ("sample", "template", "first")
        )
        weighted = weigh(sample)
        return [
            *(p.dot(weighted, other) for other in (sample, template, first)),
            p.dot(weigh(template), template),
        ]


def _shared_exponent(p: Datapath, sums: list[Timed]) -> list[Timed]:
    """The mantissas, and then their exponent. The sums stay as they are meanwhile."""

    def excess(total: Value) -> Value:
        high = total[PRODUCT.width - 1 : -1]
        return high ^ total[-1].replicate(len(high))

    def bit_length(bits: Value) -> Value:
        length: Value = Const(0, PRODUCT_EXPONENT.width)
        for place, bit in enumerate(bits):
            length = Mux(bit, place + 1, length)
        return length

    exponent = p.step(bit_length, p.step(lambda *all_: reduce(or_, map(excess, all_)), *sums))
    mantissas = []
    for total in sums:
        # In two steps, since a whole barrel shifter would be too deep.
        coarse = p.step(lambda e, v=total.value: v >> e[2:].shift_left(2), exponent)
        mantissas.append(p.fit(p.step(lambda v, e: v >> e[:2], coarse, exponent), shape(PRODUCT)))
    return [*mantissas, exponent]
