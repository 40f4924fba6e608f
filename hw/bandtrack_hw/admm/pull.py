"""The box filter on the likelihood channel."""

from typing import Any

from amaranth import Module, Mux
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import PULL, PULL_SHAPE
from bandtrack_hw.lib.datapath import Datapath, Flow, complex_word, parts
from bandtrack_hw.lib.tables import TableSignature, shape, table


class Pull(wiring.Component):
    """`bandtrack.fixed.admm.add_pull`: adds `pull` x `pull_shape` to a filter's last channel.

    `i` and `o` are pairs x grid x grid words, up to one a clock, `latency` clocks apart. Halves are
    rounded up. Any words are safe: the sum saturates, which pulses `clamped`.
    """

    latency = 8

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        flow = Flow(complex_word(config.word_bits))
        super().__init__(
            {
                "pull": In(shape(PULL)),
                "pull_shape": In(TableSignature(PULL_SHAPE, config.grid**2)),
                "i": In(flow),
                "o": Out(flow),
                "clamped": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        p, config = Datapath(m, self.i.valid), self.config
        cells, last = config.grid**2, config.pairs - 1
        place = p.index(config.pairs * cells, 1)
        pull = p.step(lambda n: Mux(n[cells.bit_length() - 1 :] == last, self.pull, 0), place)
        box = p.product(p.load(table(m, self.pull_shape), 0), pull)
        box = p.round_shift(box, PULL_SHAPE.fraction + PULL.fraction - config.filter_fraction)
        real, imaginary = parts(self.i.payload)
        pulled = p.clamp((real, p.total(imaginary, box)), config.word_bits)
        p.emit(self.o, p.join(pulled), self.latency)
        m.d.comb += self.clamped.eq(p.clamped())
        return m
