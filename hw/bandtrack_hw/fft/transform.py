"""Two passes of stages, with a transposition between them."""

from itertools import pairwise
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack_hw.fft.reorder import Reorder
from bandtrack_hw.fft.stage import Stage
from bandtrack_hw.lib.datapath import Datapath, Flow, complex_word
from bandtrack_hw.lib.lanes import lane_words
from bandtrack_hw.lib.pipeline import Timed

# More maps than are ever inside at once, even on the smallest grid.
_MAPS_INSIDE = 4


def directed_word(config: CoreConfig) -> data.StructLayout:
    """A complex word, and the direction of the transform that it enters or has left."""
    return data.StructLayout({"word": complex_word(config.word_bits), "inverse": 1})


def directed_words(config: CoreConfig) -> data.StructLayout:
    """The same for all the lanes, whose transforms keep in step."""
    return data.StructLayout({"words": lane_words(config), "inverse": 1})


class Transform(wiring.Component):
    """`bandtrack.fixed.fft.transform`: `fft2` or `ifft2` with `norm="ortho"`, then transposed.

    Maps of grid x grid words enter and leave in raster order, a word a clock. `inverse` is the
    same throughout a map, and leaves with it. Pauses may come between rows, but not within one.
    Any words are safe: each stage rounds halves to even and saturates, which pulses `clamped`.

    A map leaves unbroken, `latency` clocks after it entered if it had no pauses. Each pass takes
    4 (log2(grid) - 2) multipliers, and the transposition holds two maps.
    """

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        flow = Flow(directed_word(config))
        super().__init__({"i": In(flow), "o": Out(flow), "clamped": Out(1)})

        bits = config.grid.bit_length() - 1
        stages = [Stage(config, config.grid >> n % bits, n % 2 == 0) for n in range(2 * bits)]
        low, high = range(bits), range(bits, 2 * bits)
        self._stages = stages
        self._chain: dict[str, Any] = {
            **{f"row_{n}": stage for n, stage in enumerate(stages[:bits])},
            "transpose": Reorder(config.word_bits, [*reversed(high), *low]),
            **{f"column_{n}": stage for n, stage in enumerate(stages[bits:])},
            "unscramble": Reorder(config.word_bits, [*reversed(low)]),
        }

    @property
    def latency(self) -> int:
        return 2 + sum(int(link.latency) for link in self._chain.values())

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        for name, link in self._chain.items():
            m.submodules[name] = link
        links = list(self._chain.values())
        for before, after in pairwise(links):
            wiring.connect(m, before.o, after.i)
        m.d.sync += self.clamped.eq(Cat(stage.clamped for stage in self._stages).any())

        entering, leaving = Datapath(m, self.i.valid), Datapath(m, links[-1].o.valid)
        cells = self.config.grid**2
        newest, oldest = (
            p.index(_MAPS_INSIDE * cells).value[cells.bit_length() - 1 :]
            for p in (entering, leaving)
        )
        directions = Signal(_MAPS_INSIDE)
        with m.If(self.i.valid):
            m.d.sync += directions.bit_select(newest, 1).eq(self.i.payload.inverse)

        entering.emit(links[0].i, _swap(entering, self.i.payload.word, self.i.payload.inverse))
        inverse = directions.bit_select(oldest, 1)
        word = _swap(leaving, links[-1].o.payload, inverse)
        leaving.emit(self.o, leaving.wire(Cat, word, Timed(inverse)))
        return m


def _swap(p: Datapath, word: Any, inverse: Value) -> Timed:
    """Exchanging the parts before and after a forward transform makes it the inverse, exactly."""
    return p.step(Mux, Timed(inverse), Timed(Cat(word[1], word[0])), Timed(Value.cast(word)))
