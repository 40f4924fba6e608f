"""How much the centred sample looks like the template, and like the first frame's sample."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Cat, Const, Module, Mux, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import PRODUCT, PRODUCT_EXPONENT, READING_WORDS, TAPER
from bandtrack.fixed.similarity import GROUPS, PRODUCTS
from bandtrack.pipeline.layout import ChannelRoles, Slot
from bandtrack_hw.admm.template import compared_words
from bandtrack_hw.lib.datapath import Complex, Datapath, Flow, parts
from bandtrack_hw.lib.lanes import holds, map_words, summing_latency
from bandtrack_hw.lib.pipeline import Timed
from bandtrack_hw.lib.ports import ports
from bandtrack_hw.lib.resting import resting
from bandtrack_hw.lib.tables import shape, table

_OF_A_GROUP = (*PRODUCTS, "exponent")
SIMILARITIES = tuple(f"{group}_{name}" for group in GROUPS for name in _OF_A_GROUP)


class Similarity(wiring.Component):
    """`bandtrack.fixed.similarity.similarity`: four inner products for each group of channels.

    `i` is batches x grid x grid words of each of the three maps on every lane, up to one a clock.
    `support` (TAPER) is at most 1, and any words are safe. Weighted words and sums are rounded with
    halves going up, and mantissas (PRODUCT) down. `latency` clocks after the last word, `o` is
    valid for one clock. It then holds until the next sample's gradient channels are in.

    `asleep` may be high while it has no work: see `resting`.
    """

    def __init__(self, config: CoreConfig) -> None:
        self.config, self.latency = config, 19 + summing_latency(config)
        readings = {name: shape(READING_WORDS[name].form) for name in SIMILARITIES}
        super().__init__(
            {
                **ports(config, "support"),
                "asleep": In(1),
                "i": In(Flow(compared_words(config))),
                "o": Out(Flow(data.StructLayout(readings))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        outer, config = Module(), self.config
        m = resting(outer, self.asleep)
        p = Datapath(m, self.i.valid)
        support = p.load(table(outer, self.support), 0)
        lanes = [self._terms(p, lane, support) for lane in range(config.lanes)]

        boundary = Slot.of(ChannelRoles.of(config.channels).colours.start).pair
        groups = dict(zip(GROUPS, (range(boundary), range(boundary, config.pairs)), strict=True))
        # Groups that follow one another share the sums. Those that meet in a batch cannot.
        apart = [{name: pairs} for name, pairs in groups.items()]
        for sharing in apart if boundary % config.lanes else [groups]:
            ready = self._sum(m, p, lanes, sharing)
        m.d.sync += self.o.valid.eq(ready)
        return outer

    def _sum(
        self, m: Module, p: Datapath, lanes: list[list[Timed]], groups: dict[str, range]
    ) -> Value:
        """Sets the readings of `groups`, one after another. Returns a pulse as it sets the last."""
        config, words = self.config, map_words(self.config)
        pairs = [pair for group in groups.values() for pair in group]
        place, counted = p.index(words, lanes[0][0].age - 1), []
        for lane in sorted({pair % config.lanes for pair in pairs}):
            terms, ours = lanes[lane], holds(config, place, lane, pairs)
            if not isinstance(ours.value, Const):
                ours = p.step(lambda on: on, ours)
                terms = [p.wire(lambda on, v: Mux(on, v, 0), ours, term) for term in terms]
            counted.append(terms)
        totals = [p.total(*terms) for terms in zip(*counted, strict=True)]

        age, ends = totals[0].age, []
        for group in groups.values():
            stop = (group[-1] // config.lanes + 1) * config.grid**2
            last = p.at(p.step(lambda n, end=stop: n == end - 1, place), age)
            ends.append(Timed(last & p.valid(age), age))
        either = Cat(end.value for end in ends).any()
        sums = [p.rounded_sum(total, config.sample_fraction, words, either) for total in totals]

        readings = [p.at(word, self.latency - 1) for word in _shared_exponent(p, sums)]
        ready = [p.at(end, self.latency - 1, flag=True) for end in ends]
        for name, is_ready in zip(groups, ready, strict=True):
            with m.If(is_ready):
                for reading, word in zip(_OF_A_GROUP, readings, strict=True):
                    m.d.sync += self.o.payload[f"{name}_{reading}"].eq(word)
        return ready[-1]

    def _terms(self, p: Datapath, lane: int, support: Timed) -> list[Timed]:
        """What a lane's word adds to each of `PRODUCTS`."""
        config, weights = self.config, [support, support]
        slot = Slot.of(ChannelRoles.of(config.channels).likelihood)
        if lane == slot.pair % config.lanes:
            here = holds(config, p.index(map_words(config), 1), lane, [slot.pair])
            left_out = p.step(lambda on: on, here)
            weights[slot.part] = p.step(lambda out, v: Mux(out, 0, v), left_out, support)

        def weigh(word: Complex) -> Complex:
            rounded = (p.round_shift(v, TAPER.fraction) for v in map(p.product, word, weights))
            return [p.fit(part, signed(config.word_bits)) for part in rounded]

        sample, template, first = (
            parts(self.i.payload[n][lane]) for n in ("sample", "template", "first")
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
