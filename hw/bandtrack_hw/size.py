"""The scale filter: how far the sample is stretched against the model, along each axis."""

import operator
from typing import Any

from amaranth import Module, Mux
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import EMPHASIS, MOMENT, MOMENT_WEIGHT
from bandtrack_hw.admm.template import compared_words
from bandtrack_hw.lib.datapath import Datapath, Flow, parts
from bandtrack_hw.lib.lanes import batch_of, look_up, map_words, summing_latency
from bandtrack_hw.lib.pipeline import Timed
from bandtrack_hw.lib.ports import ports
from bandtrack_hw.lib.resting import resting
from bandtrack_hw.lib.tables import TableSignature, shape, table

WEIGHTS = ("flow_weight_x", "flow_weight_y", "inertia_x", "inertia_y")
MOMENTS = ("stretch_x", "stretch_y", "inertia")


class Moments(wiring.Component):
    """`bandtrack.fixed.size.moments` of the sample on `i`, against the template beside it.

    Both are batches x grid x grid words on every lane, in raster order, up to one a clock; any
    words are safe. The sample may pause only between maps. `latency` clocks after its last word,
    `o` is valid for one clock, and the next sample may begin. The moments (MOMENT, rounded with
    halves going up, and saturated) then hold until that one has ended.

    `asleep` may be high while it has no work: see `resting`.
    """

    def __init__(self, config: CoreConfig) -> None:
        self.config, self.latency = config, 19 + summing_latency(config)
        super().__init__(
            {
                **ports(config, *WEIGHTS),
                "emphasis": In(TableSignature(EMPHASIS, config.pairs)),
                "asleep": In(1),
                "i": In(Flow(compared_words(config))),
                "o": Out(Flow(data.StructLayout(dict.fromkeys(MOMENTS, shape(MOMENT))))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        outer, config, grid = Module(), self.config, self.config.grid
        m = resting(outer, self.asleep)
        words, bits = map_words(config), grid.bit_length() - 1

        # A cell is worked on when the one below it arrives, so ages count from that one.
        p = Datapath(m, self.i.valid)
        place = p.index(words)
        above = p.step(lambda n: (n[: 2 * bits] - grid)[: 2 * bits], place)
        counts = p.step(lambda n: ~n[:bits].all() & n[bits : 2 * bits].any(), place)
        weights = {name: p.read(table(outer, getattr(self, name)), above) for name in WEIGHTS}

        lanes, emphases = [], table(outer, self.emphasis)
        for lane in range(config.lanes):
            pair = look_up(batch_of(config, place.value), range(lane, config.pairs, config.lanes))
            emphasis = p.step(lambda on, v: Mux(on, v, 0), counts, p.read(emphases, Timed(pair)))
            own = {name: p.product(weight, emphasis) for name, weight in weights.items()}
            lanes.append(self._terms(p, lane, own))

        end = p.last(words, self.latency - 1)
        m.d.sync += self.o.valid.eq(end)
        for name, *terms in zip(MOMENTS, *lanes, strict=True):
            term = p.total(*terms)
            total = p.rounded_sum(term, MOMENT_WEIGHT.fraction, words, p.last(words, term.age))
            moment = p.at(p.saturate(total, MOMENT.width)[0], self.latency - 1)
            with m.If(end):
                m.d.sync += self.o.payload[name].eq(moment)
        return outer

    def _terms(self, p: Datapath, lane: int, weights: dict[str, Timed]) -> list[Timed]:
        """What a lane's word adds to each of `MOMENTS`."""
        config = self.config

        def earlier(word: Timed, clocks: int) -> Timed:
            return Timed(p.at(word, word.age + clocks), word.age)

        def dot(a: Timed, b: Timed) -> Timed:
            return p.dot(parts(*a), parts(*b))

        def weighted(products: Timed, name: str) -> Timed:
            word, _ = p.saturate(p.round_shift(products, config.sample_fraction), config.word_bits)
            return p.product(word, weights[name])

        given = self.i.payload
        sample, template = (Timed(given[name][lane].as_value()) for name in ("sample", "template"))
        below = [sample, template, dot(sample, template)]
        beside = {"x": [earlier(v, config.grid - 1) for v in below], "y": below}
        sample, template, overlap = (earlier(v, 1) for v in beside["x"])

        stretches, energies = [], []
        for axis in "xy":
            # Multiplied out, the flow and the energy share their products.
            next_sample, next_template, next_overlap = beside[axis]
            forward, backward = dot(next_sample, template), dot(next_template, sample)
            flow = p.step(operator.sub, forward, backward)
            stretches.append(weighted(flow, f"flow_weight_{axis}"))
            energy = p.step(
                operator.sub, p.total(overlap, next_overlap), p.total(forward, backward)
            )
            energies.append(weighted(energy, f"inertia_{axis}"))
        return [*stretches, p.total(*energies)]
