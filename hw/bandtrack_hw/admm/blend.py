"""The model, and its move towards each sample."""

from typing import Any

from amaranth import Module, Mux, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import TAPER
from bandtrack_hw.lib.datapath import Datapath, Flow, complex_word, parts
from bandtrack_hw.lib.pipeline import Timed
from bandtrack_hw.lib.ports import ports
from bandtrack_hw.lib.swappable import Swappable
from bandtrack_hw.taps import tap


class Blend(wiring.Component):
    """`bandtrack.fixed.admm.anchored` and `blend` on `first` and `model`, which start as zeros.

    `i` is a sample of pairs x grid x grid words, up to one a clock. `goal` is its mixture with the
    first sample, `goal_latency` clocks later, and `o` the new model without its guard bits, after
    `latency`. With `restart`, the sample also becomes the first one.
    `anchor` and `rate` (TAPER) are at most 1, so nothing can overflow. Halves are rounded up.
    """

    goal_latency = 9
    latency = 16

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        flow = Flow(complex_word(config.word_bits))
        super().__init__(
            {
                **ports(config, "anchor", "rate", "restart", "kept_first", "kept_model"),
                "i": In(flow),
                "goal": Out(flow),
                "o": Out(flow),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        p, config = Datapath(m, self.i.valid), self.config
        bits, guard = config.word_bits, config.guard_bits

        firsts = Swappable(m, self.kept_first)
        sample = Timed(Value.cast(self.i.payload))
        first = p.step(lambda new, old: Mux(self.restart, new, old), sample, p.load(firsts, 0))
        p.store(firsts, first)
        tap(platform, "first", p.valid(first.age), *(part.value for part in parts(*first)))
        new = parts(p.at(sample, first.age), first.age)
        goal = p.towards(new, parts(*first), self.anchor, TAPER.fraction)
        p.emit(self.goal, p.join(goal), self.goal_latency)
        goal = [p.wire(lambda v: v.shift_left(guard), part) for part in goal]

        models = Swappable(m, self.kept_model)
        model = p.towards(parts(*p.load(models, goal[0].age - 2)), goal, self.rate, TAPER.fraction)
        p.store(models, p.join(model))
        tap(platform, "model", p.valid(model[0].age), *(part.value for part in model))
        rounded = [p.fit(p.round_shift(part, guard), signed(bits)) for part in model]
        p.emit(self.o, p.join(rounded), self.latency)
        return m
