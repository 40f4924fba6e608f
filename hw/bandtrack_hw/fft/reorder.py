"""The buffers that put a pass's results in order."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bandtrack_hw.lib.datapath import Datapath, Flow, complex_word, ram, sweep
from bandtrack_hw.lib.pipeline import Timed


class Reorder(wiring.Component):
    """Permutes runs of 2**len(order) words, filling one buffer while it empties the other.

    Bit k of a word's old place is bit order[k] of its new one. A run leaves unbroken, and starts
    to do so `latency` clocks after its first word if it came unbroken.
    """

    def __init__(self, bits: int, order: Sequence[int]) -> None:
        self.order = order
        flow = Flow(complex_word(bits))
        super().__init__({"i": In(flow), "o": Out(flow)})

    @property
    def latency(self) -> int:
        return (1 << len(self.order)) + 2

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        words, word = 1 << len(self.order), Value.cast(self.i.payload)
        buffers = ram(m, "buffers", len(word), 2 * words)
        filling = Datapath(m, self.i.valid)
        filling.store(buffers, Timed(word))

        emptying = Datapath(m, sweep(m, filling.last(words), words))
        place = emptying.index(2 * words).value
        address = Cat(*(place[bit] for bit in self.order), place[-1])
        emptying.emit(self.o, emptying.read(buffers, Timed(address)))
        return m
