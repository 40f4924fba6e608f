"""Free-running pipelines in which each value knows its age, so that operands line themselves up."""

from collections.abc import Callable
from typing import NamedTuple

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib.memory import Memory

READ_LATENCY = 2  # a memory's own register, and one after it


class Timed(NamedTuple):
    """A value `age` clocks after the pipeline's input."""

    value: Value
    age: int = 0


class Pipeline:
    """Builds registered steps in `m`. Nothing stalls: a flag travels beside the data.

    Data registers have no reset, so that they can sit inside DSPs and shift registers. Those that
    end a delay or follow a memory do have one, which keeps them out: both are slow to give a word.
    """

    def __init__(self, m: Module) -> None:
        self._m = m
        self._delays: dict[tuple[int, bool], list[Value]] = {}
        self._ends: dict[int, Value] = {}

    def at(self, operand: Timed, age: int, *, flag: bool = False) -> Value:
        """`operand` delayed to `age`. A `flag` is cleared by reset: use it for valid bits."""
        if age < operand.age:
            raise ValueError(f"a value of age {operand.age} is not ready at age {age}")
        taps = self._delays.setdefault((id(operand.value), flag), [operand.value])
        clocks = age - operand.age
        plain = clocks if flag or clocks < 2 else clocks - 1
        while len(taps) <= plain:
            taps.append(self._register(taps[-1], flag))
        if plain == clocks:
            return taps[plain]
        if id(taps[plain]) not in self._ends:
            self._ends[id(taps[plain])] = self._register(taps[plain], True)
        return self._ends[id(taps[plain])]

    def wire(self, function: Callable[..., Value], *operands: Timed) -> Timed:
        """`function` of the operands, lined up, without a register."""
        age = max(operand.age for operand in operands)
        return Timed(function(*(self.at(operand, age) for operand in operands)), age)

    def step(self, function: Callable[..., Value], *operands: Timed) -> Timed:
        """The same with a register: one clock."""
        value, age = self.wire(function, *operands)
        return Timed(self._register(value), age + 1)

    def product(self, a: Timed, b: Timed) -> Timed:
        """a x b with the three registers of a DSP slice: three clocks."""
        age = max(a.age, b.age)
        left, right = (self._register(self.at(operand, age)) for operand in (a, b))
        return Timed(self._register(self._register(left * right)), age + 3)

    def total(self, *terms: Timed) -> Timed:
        """A sum, as a tree of two-input adders: a clock for each level."""
        if len(terms) == 1:
            return terms[0]
        half = len(terms) // 2
        return self.step(lambda a, b: a + b, self.total(*terms[:half]), self.total(*terms[half:]))

    def round_shift(self, operand: Timed, bits: int) -> Timed:
        """`bandtrack.fixed.arithmetic.round_shift`: one clock."""
        return self.step(lambda v: v.shift_right(bits) + (v[bits - 1] if bits else 0), operand)

    def saturate(self, operand: Timed, width: int) -> tuple[Timed, Timed]:
        """`bandtrack.fixed.arithmetic.saturate` of a signed value, and whether it clamped."""

        def over(value: Value) -> Value:
            top = value[width - 1 :]
            return top.any() & ~top.all()

        def clamp(value: Value) -> Value:
            limit = Mux(value[-1], 1 << width - 1, (1 << width - 1) - 1)
            return Mux(over(value), limit, value[:width]).as_signed()

        wide = Signal(signed(max(len(operand.value), width)))
        self._m.d.comb += wide.eq(operand.value)
        return self.step(clamp, Timed(wide, operand.age)), self.step(over, Timed(wide, operand.age))

    def quotient(self, dividend: Timed, divisor: Timed, bits: int) -> Timed:
        """dividend // divisor, both unsigned, where that is under 2**bits: a clock for each bit.

        Non-restoring, so that each stage is one adder.
        """
        width = len(divisor.value) + 1
        rest = self.wire(lambda n: Cat(n[bits:], Const(0, width))[:width], dividend)
        low = self.wire(lambda n: Cat(n, Const(0, bits))[:bits], dividend)

        def reduce(rest: Value, bit: Value, by: Value) -> Value:
            subtract = ~rest[-1]
            term = Mux(subtract, ~Cat(by, Const(0, 1)), by)
            return (Cat(subtract, bit, rest)[: width + 1] + Cat(Const(1, 1), term))[1 : width + 1]

        digits = []
        for place in reversed(range(bits)):
            while divisor.age < rest.age:
                divisor = self.step(lambda by: by, divisor)
            rest = self.step(reduce, rest, Timed(low.value[place], low.age), divisor)
            digits.append(Timed(~rest.value[-1], rest.age))
        return self.wire(Cat, *reversed(digits))

    def read(self, memory: Memory, address: Timed) -> Timed:
        """A word of `memory` through a new port and its output register: two clocks."""
        port = memory.read_port()
        self._m.d.comb += port.addr.eq(address.value)
        return Timed(self._register(Value.cast(port.data), True), address.age + READ_LATENCY)

    def _register(self, value: Value, reset: bool = False) -> Signal:
        register = Signal(value.shape(), name="stage", reset_less=not reset)
        self._m.d.sync += register.eq(value)
        return register


def delay(m: Module, value: Value, cycles: int = 1) -> Value:
    """`value` as it was `cycles` clocks ago, or zero after a reset, where ages are not tracked."""
    return Pipeline(m).at(Timed(value), cycles, flag=True)
