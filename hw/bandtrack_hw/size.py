"""The scale filter: how far the sample is stretched against the model, along each axis."""

import operator
from typing import Any

from amaranth import Module, Mux, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import EMPHASIS, MOMENT, MOMENT_WEIGHT
from bandtrack_hw.admm.template import compared_words
from bandtrack_hw.lib.datapath import Datapath, Flow, parts
from bandtrack_hw.lib.pipeline import Timed
from bandtrack_hw.lib.ports import ports
from bandtrack_hw.lib.tables import TableSignature, shape, table

WEIGHTS = ("flow_weight_x", "flow_weight_y", "inertia_x", "inertia_y")
MOMENTS = ("stretch_x", "stretch_y", "inertia")


class Moments(wiring.Component):
    """`bandtrack.fixed.size.moments` of the sample on `i`, against the template beside it.

    Both are pairs x grid x grid words in raster order, up to one a clock; any words are safe.
    The sample may pause only between maps. `latency` clocks after its last word, `o` is valid for
    one clock, and the next sample may begin. The moments (MOMENT, rounded with halves going up,
    and saturated) then hold until that one has ended.
    """

    latency = 19

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        super().__init__(
            {
                **ports(config, *WEIGHTS),
                "emphasis": In(TableSignature(EMPHASIS, config.pairs)),
                "i": In(Flow(compared_words(config))),
                "o": Out(Flow(data.StructLayout(dict.fromkeys(MOMENTS, shape(MOMENT))))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, grid = self.config, self.config.grid
        words, bits = config.pairs * grid**2, grid.bit_length() - 1

        # A cell is worked on when the one below it arrives, so ages count from that one.
        p = Datapath(m, self.i.valid)

        def earlier(word: Timed, clocks: int) -> Timed:
            return Timed(p.at(word, word.age + clocks), word.age)

        def dot(a: Timed, b: Timed) -> Timed:
            return p.dot(parts(*a), parts(*b))

        sample, template = (Timed(Value.cast(self.i.payload[n])) for n in ("sample", "template"))
        below = [sample, template, dot(sample, template)]
        beside = {"x": [earlier(v, grid - 1) for v in below], "y": below}
        sample, template, overlap = (earlier(v, 1) for v in beside["x"])

        place = p.index(words, template.age)
        above = p.step(lambda n: (n[: 2 * bits] - grid)[: 2 * bits], place)
        counts = p.step(lambda n: ~n[:bits].all() & n[bits : 2 * bits].any(), place)
        emphasis = p.read(table(m, self.emphasis), p.wire(lambda n: n[2 * bits :], place))
        emphasis = p.step(lambda on, v: Mux(on, v, 0), counts, emphasis)

        def weighted(products: Timed, name: str) -> Timed:
            word, _ = p.saturate(p.round_shift(products, config.sample_fraction), config.word_bits)
            weight = p.product(p.read(table(m, getattr(self, name)), above), emphasis)
            return p.product(word, weight)

        terms, energies = [], []
        for axis in "xy":
            # Multiplied out, the flow and the energy share their products.
            next_sample, next_template, next_overlap = beside[axis]
            forward, backward = dot(next_sample, template), dot(next_template, sample)
            terms.append(weighted(p.step(operator.sub, forward, backward), f"flow_weight_{axis}"))
            energy = p.step(
                operator.sub, p.total(overlap, next_overlap), p.total(forward, backward)
            )
            energies.append(weighted(energy, f"inertia_{axis}"))
        terms.append(p.total(*energies))

        end = p.last(words, self.latency - 1)
        m.d.sync += self.o.valid.eq(end)
        for name, term in zip(MOMENTS, terms, strict=True):
            total = p.rounded_sum(term, MOMENT_WEIGHT.fraction, words, p.last(words, term.age))
            moment = p.at(p.saturate(total, MOMENT.width)[0], self.latency - 1)
            with m.If(end):
                m.d.sync += self.o.payload[name].eq(moment)
        return m
