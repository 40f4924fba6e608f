"""The model, and its move towards each sample."""

from typing import Any

from amaranth import Module, Mux, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import TAPER
from bandtrack_hw.lib.datapath import Datapath, Flow
from bandtrack_hw.lib.lanes import by_lane, lane_words
from bandtrack_hw.lib.pipeline import Timed
from bandtrack_hw.lib.ports import ports
from bandtrack_hw.lib.resting import resting
from bandtrack_hw.lib.swappable import Swappable
from bandtrack_hw.taps import tap


class Blend(wiring.Component):
    """`bandtrack.fixed.admm.anchored` and `blend` on `first` and `model`, which start as zeros.

    `i` is a sample of batches x grid x grid words on every lane, up to one a clock. `goal` is its
    mixture with the first sample, `goal_latency` clocks later, and `o` the new model without its
    guard bits, after `latency`. With `restart`, the sample also becomes the first one.
    `anchor` and `rate` (TAPER) are at most 1, so nothing can overflow. Halves are rounded up.

    `asleep` may be high while it has no work: see `resting`.
    """

    goal_latency = 9
    latency = 16

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        flow = Flow(lane_words(config))
        super().__init__(
            {
                **ports(config, "anchor", "rate", "restart", "kept_first", "kept_model"),
                "asleep": In(1),
                "i": In(flow),
                "goal": Out(flow),
                "o": Out(flow),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        p, config = Datapath(resting(m, self.asleep), self.i.valid), self.config
        bits, guard = config.word_bits, config.guard_bits

        firsts = Swappable(m, self.kept_first, config)
        sample = Timed(Value.cast(self.i.payload))
        first = p.step(lambda new, old: Mux(self.restart, new, old), sample, p.load(firsts, 0))
        p.store(firsts, first)
        news, olds = by_lane(config, p.at(sample, first.age), first.age), by_lane(config, *first)
        goals = [
            p.towards(new, old, self.anchor, TAPER.fraction)
            for new, old in zip(news, olds, strict=True)
        ]
        p.emit(self.goal, p.join(*goals), self.goal_latency)

        kept = Swappable(m, self.kept_model, config)
        models = []
        before = by_lane(config, *p.load(kept, goals[0][0].age - 2))
        for model, goal in zip(before, goals, strict=True):
            guarded = [p.wire(lambda v: v.shift_left(guard), part) for part in goal]
            models.append(p.towards(model, guarded, self.rate, TAPER.fraction))
        p.store(kept, p.join(*models))
        rounded = [[p.fit(p.round_shift(v, guard), signed(bits)) for v in word] for word in models]
        p.emit(self.o, p.join(*rounded), self.latency)

        for name, words in (("first", olds), ("model", models)):
            for real, imaginary in words:
                tap(platform, name, p.valid(real.age), real.value, imaginary.value)
        return m
