"""The box filter on the likelihood channel."""

from typing import Any

from amaranth import Module, Mux
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import BOX_FILTER, BOX_WEIGHT
from bandtrack.pipeline.layout import ChannelRoles, Slot
from bandtrack_hw.lib.datapath import Datapath, Flow
from bandtrack_hw.lib.lanes import by_lane, holds, lane_words, map_words
from bandtrack_hw.lib.ports import ports
from bandtrack_hw.lib.tables import table


class BoxFilter(wiring.Component):
    """`bandtrack.fixed.admm.add_box_filter`: adds `box_weight` x `box_filter` on the likelihood.

    `i` and `o` are batches x grid x grid words on every lane, up to one a clock, `latency` clocks
    apart. Halves are rounded up. Any words are safe: the sum saturates, which pulses `clamped`.
    """

    latency = 8

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        flow = Flow(lane_words(config))
        super().__init__(
            {
                **ports(config, "box_weight", "box_filter"),
                "i": In(flow),
                "o": Out(flow),
                "clamped": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        p, config = Datapath(m, self.i.valid), self.config
        slot = Slot.of(ChannelRoles.of(config.channels).likelihood)
        lane = slot.pair % config.lanes
        here = holds(config, p.index(map_words(config), 1), lane, [slot.pair])
        weight = p.step(lambda on: Mux(on, self.box_weight, 0), here)
        box = p.product(p.load(table(m, self.box_filter), 0), weight)
        box = p.round_shift(box, BOX_FILTER.fraction + BOX_WEIGHT.fraction - config.filter_fraction)
        words = by_lane(config, self.i.payload)
        word = list(words[lane])
        word[slot.part] = p.total(word[slot.part], box)
        words[lane] = p.clamp(word, config.word_bits)
        p.emit(self.o, p.join(*words), self.latency)
        m.d.comb += self.clamped.eq(p.clamped())
        return m
