"""Single-precision arithmetic, an operation a clock."""

from typing import Any, NamedTuple

from amaranth import Cat, Const, Module, Mux, Value, signed, unsigned
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.dataflow.graph import Op
from bandtrack_hw.lib.datapath import MERGE_LATENCY, Datapath, Flow, merge
from bandtrack_hw.lib.pipeline import Timed

FRACTION_BITS, BIAS = 23, 127
FLOAT = data.StructLayout({"fraction": FRACTION_BITS, "exponent": 8, "sign": 1})
OPERATION = data.StructLayout({"op": Op, "a": FLOAT, "b": FLOAT, "c": FLOAT})
# Before rounding. The mantissa's top bit is set, unless the number is 0.
_EXACT = data.StructLayout(
    {"sticky": 1, "guard": 1, "mantissa": FRACTION_BITS + 1, "exponent": signed(10), "sign": 1}
)
_ONE = BIAS << FRACTION_BITS
_TOO_LARGE = 255
_GREATEST = (_TOO_LARGE << FRACTION_BITS) - 1
_SUM_BITS = FRACTION_BITS + 5  # a carry, the leading one, and guard, round and sticky bits
_COMPARISONS = (Op.MIN, Op.MAX, Op.LESS, Op.EQUAL, Op.SELECT)
_ROUNDINGS = (Op.FLOOR, Op.CEIL, Op.ROUND)
_ROUNDING_LATENCY = 3
LATENCIES = {
    Op.ADD: 14,
    Op.SUBTRACT: 14,
    Op.MULTIPLY: 10,
    Op.DIVIDE: 33,
    **dict.fromkeys(_COMPARISONS, 3),
    **dict.fromkeys(_ROUNDINGS, 5),
}


class _Result(NamedTuple):
    valid: Value
    word: Value


class FloatUnit(wiring.Component):
    """`bandtrack.dataflow.single.OPERATIONS`, on the operands `a`, `b` and `c` in that order.

    A result leaves on `o` `LATENCIES[op]` clocks after its operation came, and no two may be due
    at once. Operands are normal numbers or +0, but SELECT passes any word unchanged.
    """

    def __init__(self) -> None:
        super().__init__({"i": In(Flow(OPERATION)), "o": Out(Flow(FLOAT.size))})

    def elaborate(self, platform: Any) -> Module:
        m, given = Module(), self.i.payload

        def run(unit: Any, *ops: Op, later: int) -> _Result:
            """A unit's result, `later` clocks before it is due."""
            p = Datapath(m, self.i.valid & given.op.matches(*ops))
            word, age = unit(p, given), LATENCIES[ops[0]] - later
            return _Result(p.valid(age), p.at(word, age))

        later = _ROUNDING_LATENCY + 2 * MERGE_LATENCY
        valid, exact = merge(
            m,
            run(_add, Op.ADD, Op.SUBTRACT, later=later),
            run(_multiply, Op.MULTIPLY, later=later),
            run(_divide, Op.DIVIDE, later=later),
        )
        p = Datapath(m, valid)
        valid, word = merge(
            m,
            _Result(p.valid(_ROUNDING_LATENCY), _round(p, _EXACT(exact)).value),
            run(_compare, *_COMPARISONS, later=MERGE_LATENCY),
            run(_to_whole, *_ROUNDINGS, later=MERGE_LATENCY),
        )
        m.d.comb += [self.o.valid.eq(valid), self.o.payload.eq(word)]
        return m


def _size(number: data.View) -> Value:
    return Cat(number.fraction, number.exponent)


def _mantissa(number: data.View) -> Value:
    return Cat(number.fraction, number.exponent.any())


def _exact(p: Datapath, sign: Timed, exponent: Timed, digits: Timed) -> Timed:
    """`digits` are the mantissa, the guard bit and at least one more."""
    rest = len(digits.value) - FRACTION_BITS - 2
    return p.wire(
        lambda s, e, d: Cat(d[:rest].any(), d[rest:], e, s),
        sign,
        p.fit(exponent, _EXACT["exponent"].shape),
        digits,
    )


def _add(p: Datapath, given: data.View) -> Timed:
    a, b = given.a, given.b
    b_sign = b.sign ^ (given.op == Op.SUBTRACT)
    swap = p.step(lambda v: v, Timed(_size(a) < _size(b)))
    subtract = p.step(lambda v: v, Timed(a.sign ^ b_sign))

    def ordered(of_a: Value, of_b: Value) -> Timed:
        return p.step(Mux, swap, Timed(of_b), Timed(of_a))

    sign, exponent = ordered(a.sign, b_sign), ordered(a.exponent, b.exponent)
    large, small = ordered(_mantissa(a), _mantissa(b)), ordered(_mantissa(b), _mantissa(a))
    gap = ordered((a.exponent - b.exponent)[:8], (b.exponent - a.exponent)[:8])

    # Anything that is shifted 32 places or more is too small to count.
    below = 32
    small = p.step(
        lambda v, n: Mux(n[5:], 0, v.shift_left(below) >> Cat(0, 0, 0, n[3:5])), small, gap
    )
    small = p.step(lambda v, n: v >> n[:3], small, gap)
    small = p.step(
        lambda v, minus: Cat(v[: below - 2].any(), v[below - 2 :], 0) ^ minus.replicate(_SUM_BITS),
        small,
        subtract,
    )
    total = p.step(
        lambda x, y, c: (Cat(c, 0, 0, 0, x) + Cat(1, y))[1:][:_SUM_BITS], large, small, subtract
    )

    def shifted_up(value: Value, places: Value, unit: int) -> Value:
        return (value << places.shift_left(unit.bit_length() - 1))[:_SUM_BITS]

    def leading_zeros(value: Value, unit: int, most: int) -> Value:
        """In whole units."""
        count = Const(0, 2)
        for units in range(1, most + 1):
            count = Mux(value[-units * unit :].any(), count, units)
        return count[:2]

    exponent = p.step(lambda e: e + 1, exponent)
    for unit, most in ((16, 1), (4, 3), (1, 3)):
        zeros = p.wire(lambda v, u=unit, n=most: leading_zeros(v, u, n), total)
        total = p.step(lambda v, n, u=unit: shifted_up(v, n, u), total, zeros)
        exponent = p.step(
            lambda e, n, u=unit: e - n.shift_left(u.bit_length() - 1), exponent, zeros
        )
    return _exact(p, sign, exponent, total)


def _multiply(p: Datapath, given: data.View) -> Timed:
    a, b = given.a, given.b
    product = p.wide_product(Timed(_mantissa(a)), Timed(_mantissa(b)))
    exponent = p.step(lambda e: e - BIAS, p.total(Timed(a.exponent), Timed(b.exponent)))
    product = p.fit(product, unsigned(2 * (FRACTION_BITS + 1)))
    return _normalised(p, Timed(a.sign ^ b.sign), exponent, product)


def _divide(p: Datapath, given: data.View) -> Timed:
    """No quotient lies half-way between two numbers, so its remainder need not be known."""
    a, b, bits = given.a, given.b, FRACTION_BITS + 3
    dividend = p.step(lambda v: v.shift_left(bits - 1), Timed(_mantissa(a)))
    quotient = p.quotient(dividend, p.step(lambda v: v, Timed(_mantissa(b))), bits)
    exponent = p.step(lambda e: e + BIAS - 1, p.step(lambda e: e, Timed(a.exponent - b.exponent)))
    none, endless = (p.step(lambda e: e == 0, Timed(number.exponent)) for number in (a, b))
    exponent = p.step(lambda n, i, e: Mux(n, -1, Mux(i, _TOO_LARGE, e)), none, endless, exponent)
    digits = p.wire(lambda q, i: Cat(1, 1, q[:-1], q[-1] | i), quotient, endless)
    return _normalised(p, Timed(a.sign ^ b.sign), exponent, digits)


def _normalised(p: Datapath, sign: Timed, exponent: Timed, digits: Timed) -> Timed:
    """`digits` have two bits before the point, and one of them is set."""
    exponent = p.step(lambda e, v: e + v[-1], exponent, digits)
    return _exact(p, sign, exponent, p.step(lambda v: Mux(v[-1], v, Cat(0, v[:-1])), digits))


def _round(p: Datapath, exact: data.View) -> Timed:
    up = p.step(lambda v: v, Timed(exact.guard & (exact.sticky | exact.mantissa[0])))
    zero = p.step(lambda e: (e <= 0) | ~exact.mantissa[-1], Timed(exact.exponent))
    over = p.step(lambda e: e >= _TOO_LARGE, Timed(exact.exponent))
    size = p.total(Timed(Cat(exact.mantissa[:-1], exact.exponent[:8])), up)

    def pack(sign: Value, zero: Value, over: Value, size: Value) -> Value:
        held = Mux(over | size[FRACTION_BITS:-1].all(), _GREATEST, size[:-1])
        return Mux(zero, 0, Cat(held, sign))

    return p.step(pack, Timed(exact.sign), zero, over, size)


def _compare(p: Datapath, given: data.View) -> Timed:
    a, b, c = given.a, given.b, given.c
    smaller, same, true = (
        p.step(lambda v: v, Timed(flag))
        for flag in (_size(a) < _size(b), a.as_value() == b.as_value(), a.exponent.any())
    )
    less = p.wire(
        lambda x, y, smaller, same: Mux(x ^ y, x, (smaller ^ x) & ~same),
        *(Timed(a.sign), Timed(b.sign), smaller, same),
    )

    def either(of: dict[Op, Value | int], otherwise: Value | int) -> Timed:
        for op, value in of.items():
            otherwise = Mux(given.op == op, value, otherwise)
        return p.step(lambda v: v, Timed(otherwise))

    a, b, c = (number.as_value() for number in (a, b, c))
    yes = either({Op.MIN: a, Op.LESS: _ONE, Op.EQUAL: _ONE}, b)
    no = either({Op.MIN: b, Op.MAX: a, Op.SELECT: c}, 0)
    selects, equates = (p.step(lambda v: v, Timed(given.op == op)) for op in (Op.SELECT, Op.EQUAL))
    test = p.wire(Mux, selects, true, p.wire(Mux, equates, same, less))
    return p.step(Mux, test, yes, no)


def _to_whole(p: Datapath, given: data.View) -> Timed:
    a, op = given.a, given.op
    size, nearest = Timed(_size(a)), p.step(lambda v: v, Timed(op == Op.ROUND))
    outwards = p.step(lambda v: v, Timed(Mux(a.sign, op == Op.FLOOR, op == Op.CEIL)))
    # The bits that stand for less than 1.
    mask = p.step(
        lambda e: Cat(e < BIAS + FRACTION_BITS - n for n in range(FRACTION_BITS)), Timed(a.exponent)
    )
    odd = p.step(lambda v, low, on: on & (v[1:] & (low ^ low[1:])).any(), size, mask, nearest)
    added = p.step(lambda low, out, on: Mux(on, low[1:], Mux(out, low, 0)), mask, outwards, nearest)
    raised = p.step(lambda v, more, c: (Cat(c, v) + Cat(1, more))[1:-1], size, added, odd)

    small = p.step(lambda e: e < BIAS, Timed(a.exponent))
    over_half = p.step(lambda v: v > _ONE - (1 << FRACTION_BITS), size)
    some = p.step(lambda e: e.any(), Timed(a.exponent))
    to_one = p.step(
        lambda on, half, out, some: Mux(on, half, out & some), nearest, over_half, outwards, some
    )

    def pack(sign: Value, small: Value, to_one: Value, size: Value, low: Value) -> Value:
        whole = Cat(size[:FRACTION_BITS] & ~low, size[FRACTION_BITS:], sign)
        return Mux(small, Mux(to_one, Cat(Const(_ONE, len(size)), sign), 0), whole)

    return p.step(pack, Timed(a.sign), small, to_one, raised, mask)
