import numpy as np
import pytest
from amaranth import Module, Signal, signed, unsigned
from amaranth.sim import Simulator

from bandtrack.fixed.arithmetic import round_shift, saturate
from bandtrack_hw.lib.pipeline import Pipeline, Timed

RNG = np.random.default_rng(0)
SIGNED = RNG.integers(-512, 512, (2, 200))
DIVISORS = RNG.integers(1, 1024, 200)
DIVIDENDS = DIVISORS * RNG.integers(0, 128, 200) + RNG.integers(0, DIVISORS)


@pytest.mark.parametrize(
    ("shape", "inputs", "build", "expected"),
    [
        (signed(10), SIGNED, lambda p, a, b: p.product(a, b), SIGNED[0] * SIGNED[1]),
        (signed(10), SIGNED, lambda p, a, b: p.total(a, b, a), 2 * SIGNED[0] + SIGNED[1]),
        (signed(10), SIGNED, lambda p, a, b: p.round_shift(a, 3), round_shift(SIGNED[0], 3)),
        (signed(10), SIGNED, lambda p, a, b: p.saturate(a, 9)[0], saturate(SIGNED[0], 9)),
        (
            signed(10),
            SIGNED,
            lambda p, a, b: p.saturate(a, 9)[1],
            SIGNED[0] != saturate(SIGNED[0], 9),
        ),
        (
            unsigned(17),
            (DIVIDENDS, DIVISORS),
            lambda p, a, b: p.quotient(a, Timed(b.value[:10]), 7),
            DIVIDENDS // DIVISORS,
        ),
    ],
)
def test_each_operation_gives_its_result_at_its_stated_age(shape, inputs, build, expected):
    m, a, b = Module(), Signal(shape), Signal(shape)
    result = build(Pipeline(m), Timed(a), Timed(b))
    seen = []

    async def bench(ctx):
        for left, right in [*zip(*inputs, strict=True), *[(0, 1)] * result.age]:
            ctx.set(a, int(left))
            ctx.set(b, int(right))
            seen.append(ctx.get(result.value))
            await ctx.tick()

    simulator = Simulator(m)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    assert seen[result.age :] == expected.tolist()
