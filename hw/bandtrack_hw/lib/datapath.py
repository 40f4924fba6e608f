"""What the blocks that work on maps of complex words share: their ports and their arithmetic."""

import operator
from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Shape, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory

from bandtrack_hw.lib.pipeline import Pipeline, Timed

# The real part, then the imaginary part.
Complex = Sequence[Timed]

# The most unsigned bits that either input of a DSP slice takes.
_SPLIT = 17
MERGE_LATENCY = 1


def complex_word(bits: int) -> data.ArrayLayout:
    return data.ArrayLayout(signed(bits), 2)


class Flow(wiring.Signature):
    """A stream that cannot be stalled: `payload` is taken on each clock with `valid` high."""

    def __init__(self, shape: Any) -> None:
        super().__init__({"valid": wiring.Out(1), "payload": wiring.Out(shape)})


def parts(word: Value, age: int = 0) -> Complex:
    """The halves of a complex word."""
    bits = Value.cast(word)
    half = len(bits) // 2
    return Timed(bits[:half].as_signed(), age), Timed(bits[half:].as_signed(), age)


class Datapath(Pipeline):
    """A pipeline for one flow, whose words enter at age 0 on the clocks with `valid` high."""

    clamp_latency = 1

    def __init__(self, m: Module, valid: Value) -> None:
        super().__init__(m)
        self._valid = Timed(valid)
        self._clamps: list[Value] = []

    def valid(self, age: int) -> Value:
        return self.at(self._valid, age, flag=True)

    def index(self, words: int, age: int = 0) -> Timed:
        """The place of the word of this age in its run of `words`."""
        return Timed(counter(self._m, self.valid(age), words), age)

    def last(self, words: int, age: int = 0) -> Value:
        """High with the last word of each run of `words`."""
        return self.valid(age) & (self.index(words, age).value == words - 1)

    def fit(self, operand: Timed, shape: Shape) -> Timed:
        """A value that is known to fit `shape`, without the bits that it never uses."""
        fitted = Signal(shape)
        self._m.d.comb += fitted.eq(operand.value)
        return Timed(fitted, operand.age)

    def join(self, *words: Complex) -> Timed:
        """The bits of a complex word, or of one for each lane."""
        return self.wire(Cat, *(part for word in words for part in word))

    def wide_product(self, wide: Timed, b: Timed) -> Timed:
        """A product whose signed first factor needs two DSP slices: four clocks."""
        low = self.product(Timed(wide.value[:_SPLIT], wide.age), b)
        high = self.product(Timed(wide.value.shift_right(_SPLIT), wide.age), b)
        return self.step(
            lambda hi, lo: Cat(lo[:_SPLIT], hi + lo.shift_right(_SPLIT)).as_signed(), high, low
        )

    def multiply(self, a: Complex, b: Complex, conjugate: bool = False) -> Complex:
        """The exact product a x b, or conj(a) x b: four clocks."""
        real, imaginary = (
            (operator.add, operator.sub) if conjugate else (operator.sub, operator.add)
        )
        return (
            self.step(real, self.product(a[0], b[0]), self.product(a[1], b[1])),
            self.step(imaginary, self.product(a[0], b[1]), self.product(a[1], b[0])),
        )

    def scale(self, word: Complex, factor: Timed, shift: int) -> Complex:
        """word x factor, rounded by `shift` bits: four clocks."""
        return [self.round_shift(self.product(part, factor), shift) for part in word]

    def dot(self, a: Complex, b: Complex) -> Timed:
        """The real parts' product plus the imaginary parts': four clocks."""
        return self.total(*map(self.product, a, b))

    def towards(self, start: Complex, end: Complex, share: Value, fraction: int) -> Complex:
        """`start` moved by a `share`, of at most 1, of the way to `end`: six clocks."""
        gap = self.each(operator.sub, end, start)
        move = self.scale(gap, Timed(share, gap[0].age), fraction)
        return [self.fit(v, start[0].value.shape()) for v in self.each(operator.add, start, move)]

    def rounded_sum(self, term: Timed, shift: int, most: int, last: Value) -> Timed:
        """The sum of a run of at most `most` terms, rounded by `shift` bits: three clocks.

        `last` is high with a run's last term, and the sum holds until the next run's. Whole parts
        and fractions are summed apart, because one carry chain would be too long.
        """
        m, valid, sums = self._m, self.valid(term.age), []
        for part in (term.value.shift_right(shift), term.value[:shift]):
            running = Signal(Shape(len(part) + (most - 1).bit_length(), part.shape().signed))
            final, more = Signal.like(running), running + part
            with m.If(last):
                m.d.sync += [final.eq(more), running.eq(0)]
            with m.Elif(valid):
                m.d.sync += running.eq(more)
            sums.append(Timed(final, term.age + 1))
        return self.total(sums[0], self.round_shift(sums[1], shift))

    def each(self, function: Any, a: Complex, b: Complex) -> Complex:
        """`function` of the real parts and of the imaginary parts: one clock."""
        return [self.step(function, *both) for both in zip(a, b, strict=True)]

    def clamp(self, word: Complex, bits: int) -> Complex:
        """Saturate both parts, and note it for `clamped`: one clock."""
        (real, real_over), (imaginary, imaginary_over) = (self.saturate(x, bits) for x in word)
        over = self.wire(operator.or_, real_over, imaginary_over)
        self._clamps.append(over.value & self.valid(over.age))
        return real, imaginary

    def clamped(self) -> Value:
        """High on the clocks in which a valid word leaves a `clamp` that changed it."""
        return Cat(self._clamps).any()

    def store(self, memory: Memory, word: Timed) -> None:
        """Write the flow's words to `memory` in order, through a new port."""
        port = memory.write_port()
        self._m.d.comb += [
            port.addr.eq(self.index(memory.depth, word.age).value),
            port.data.eq(word.value),
            port.en.eq(self.valid(word.age)),
        ]

    def load(self, memory: Memory, age: int) -> Timed:
        """The words of `memory` in order, the address being given at `age`: two clocks."""
        return self.read(memory, self.index(memory.depth, age))

    def emit(self, flow: wiring.PureInterface, word: Timed, age: int | None = None) -> None:
        """Drive `flow` with `word`, at once or delayed to `age`."""
        age = word.age if age is None else age
        self._m.d.comb += [flow.valid.eq(self.valid(age)), flow.payload.eq(self.at(word, age))]


def counter(m: Module, advance: Value, places: int) -> Signal:
    """Counts the clocks on which `advance` is high, modulo `places`."""
    count = Signal(range(places))
    with m.If(advance):
        m.d.sync += count.eq(count + 1)
        if places & (places - 1):
            with m.If(count == places - 1):
                m.d.sync += count.eq(0)
    return count


def ram(m: Module, name: str, bits: int, depth: int) -> Memory:
    """A memory that starts as zeros."""
    memory = m.submodules[name] = Memory(shape=bits, depth=depth, init=[])
    return memory


def sweep(m: Module, start: Value, words: int) -> Signal:
    """A flag that is high for the `words` clocks after `start`."""
    running = Signal()
    with m.If(Datapath(m, running).last(words)):
        m.d.sync += running.eq(0)
    with m.If(start):
        m.d.sync += running.eq(1)
    return running


def merge(m: Module, *sources: tuple[Value, Value]) -> tuple[Signal, Signal]:
    """Valid and payload of whichever source is valid, a clock later. Sources take turns."""
    valid = Signal()
    payload = Signal(max(len(Value.cast(word)) for _, word in sources), reset_less=True)
    m.d.sync += [valid.eq(Cat(flag for flag, _ in sources).any()), payload.eq(sources[0][1])]
    for flag, word in sources[1:]:
        with m.If(flag):
            m.d.sync += payload.eq(word)
    return valid, payload
