"""The template and the first sample, as maps of cells."""

from typing import Any

from amaranth import Cat, Module, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import TAPER
from bandtrack_hw.lib.datapath import Datapath, Flow
from bandtrack_hw.lib.lanes import by_lane, lane_words
from bandtrack_hw.lib.pipeline import READ_LATENCY, Timed
from bandtrack_hw.lib.ports import ports
from bandtrack_hw.lib.resting import resting
from bandtrack_hw.lib.swappable import Swappable


def compared_words(config: CoreConfig) -> data.StructLayout:
    """A cell's words in the sample, the template and the first sample."""
    word = lane_words(config)
    return data.StructLayout({"sample": word, "template": word, "first": word})


class Template(wiring.Component):
    """`bandtrack.fixed.admm.blend` on the template, which it keeps with the first sample.

    Both start as zeros. `goal` and `i` take turns, each with batches x grid x grid words on every
    lane, up to one a clock. The template moves towards `goal` by `template_rate` (TAPER, at most 1,
    so that nothing can overflow), with halves rounded up, and shows on `learnt` `learning_latency`
    clocks later. With `restart`, the goal also becomes the first sample. Each word on `i` leaves on
    `o` `latency` clocks later, beside the two that are kept for its place.

    `asleep` may be high while it has no work: see `resting`.
    """

    latency = READ_LATENCY
    learning_latency = 8

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        flow = Flow(lane_words(config))
        super().__init__(
            {
                **ports(config, "template_rate", "restart", "kept_template", "kept_first_centred"),
                "asleep": In(1),
                "goal": In(flow),
                "learnt": Out(flow),
                "i": In(flow),
                "o": Out(Flow(compared_words(config))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        outer, config = Module(), self.config
        templates = Swappable(outer, self.kept_template, config)
        firsts = Swappable(outer, self.kept_first_centred, config)
        m = resting(outer, self.asleep)
        template = Datapath(m, self.goal.valid | self.i.valid).load(templates, 0)

        p, goal = Datapath(m, self.goal.valid), Value.cast(self.goal.payload)
        moves = zip(by_lane(config, *template), by_lane(config, goal), strict=True)
        learnt = p.join(*(p.towards(*move, self.template_rate, TAPER.fraction) for move in moves))
        p.store(templates, learnt)
        p.emit(self.learnt, learnt, self.learning_latency)
        Datapath(m, self.goal.valid & self.restart).store(firsts, Timed(goal))

        p, sample = Datapath(m, self.i.valid), Timed(Value.cast(self.i.payload))
        p.emit(self.o, p.wire(Cat, sample, template, p.load(firsts, 0)), self.latency)
        return outer
