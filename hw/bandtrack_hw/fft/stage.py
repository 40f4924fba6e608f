"""One radix-2 stage of the FFT."""

import operator
from typing import Any

from amaranth import Cat, Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from bandtrack.arrays import Ints
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.fft import twiddles
from bandtrack_hw.lib.datapath import Complex, Datapath, Flow, complex_word, parts
from bandtrack_hw.lib.pipeline import Timed

# Runs no longer than this are turned by 1 and -i alone, which needs no multiplier.
_TRIVIAL_SPAN = 4


def twiddle_memory(m: Module, turns: Ints, bits: int) -> Memory:
    """A read-only memory of the words of a complex array."""
    mask = (1 << bits) - 1
    words = [real & mask | (imaginary & mask) << bits for real, imaginary in turns.T.tolist()]
    memory = m.submodules.twiddles = Memory(shape=2 * bits, depth=len(words), init=words)
    return memory


class Stage(wiring.Component):
    """For each unbroken run of `span` words: the sums of its halves, then their turned differences.

    With `halve`, results are divided by two. They are rounded with halves to even, and saturated.
    A word enters on every clock, and the first of a run leaves `latency` clocks after it came.
    """

    def __init__(self, config: CoreConfig, span: int, halve: bool) -> None:
        self.config, self.span, self.halve = config, span, halve
        flow = Flow(complex_word(config.word_bits))
        super().__init__({"i": In(flow), "o": Out(flow), "clamped": Out(1)})

    @property
    def latency(self) -> int:
        arithmetic = 6 if self.span > _TRIVIAL_SPAN else (self.span == _TRIVIAL_SPAN) + self.halve
        return self.span // 2 + 3 + arithmetic

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        p = Datapath(m, self.i.valid)
        half, shift = self.span // 2, int(self.halve)

        # Ages count from the first word of a pair, so its partner is new when it is `half` old.
        word = Value.cast(self.i.payload)
        early, late = parts(p.at(Timed(word), half), half), parts(word, half)
        sums = p.join(p.each(operator.add, early, late))
        differences = p.join(p.each(operator.sub, early, late))
        # A difference leaves in the place of the pair's second word.
        differences = Timed(p.at(differences, sums.age + half), sums.age)
        place = p.index(self.span, sums.age)
        chosen = p.step(lambda n, a, b: Mux(n[-1], a, b), place, differences, sums)
        result = parts(*chosen)

        if self.span > _TRIVIAL_SPAN:
            result = p.multiply(result, self._twiddle(m, p, chosen.age))
            shift += self.config.twiddle_fraction
        elif self.span == _TRIVIAL_SPAN:
            quarter = p.step(lambda n: n.all(), place)
            turned = (result[1], p.wire(operator.neg, result[0]))
            result = [p.step(Mux, quarter, *both) for both in zip(turned, result, strict=True)]
        rounded = [_round_to_even(p, part, shift) for part in result]
        p.emit(self.o, p.join(p.clamp(rounded, self.config.word_bits)), self.latency)
        m.d.comb += self.clamped.eq(p.clamped())
        return m

    def _twiddle(self, m: Module, p: Datapath, age: int) -> Complex:
        half = self.span // 2
        turns = twiddles(self.span, self.config.twiddle_fraction)[:, [0] * half + [*range(half)]]
        turns[1] = -turns[1]
        return parts(*p.load(twiddle_memory(m, turns, self.config.twiddle_bits), age - 2))


def _round_to_even(p: Datapath, part: Timed, bits: int) -> Timed:
    if bits == 0:
        return part
    whole = p.wire(lambda v: Cat(v[bits:], v[-1]), part)
    # Looking at many dropped bits takes a clock of its own.
    decide = p.wire if bits == 1 else p.step
    up = decide(lambda v: v[bits - 1] & Cat(v[: bits - 1], v[bits]).any(), part)
    # Verilator 5.006 miscompiles a signed sum with such a bit, so this one is unsigned.
    return p.step(lambda v, bit: (v + bit)[: len(v)].as_signed(), whole, up)
