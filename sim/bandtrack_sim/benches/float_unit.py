"""The float unit against its model, and so against this machine's own IEEE arithmetic."""

import random
from typing import Any

import cocotb
import numpy as np

from bandtrack.dataflow.graph import Op
from bandtrack.dataflow.single import GREATEST, LEAST, OPERATIONS, single
from bandtrack_hw.control.float_unit import LATENCIES
from bandtrack_hw.control.unit import float_bits
from bandtrack_sim.bench import Bench, parameters

_OPERANDS = {Op.SELECT: 3, Op.FLOOR: 1, Op.CEIL: 1, Op.ROUND: 1}
_EDGES = (0, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 2**22 + 0.5, 2**23, 2**24 - 1, LEAST, GREATEST)


def _number(rng: random.Random, other: float) -> float:
    """An edge, a near neighbour of `other`, or few or many digits at a near or any scale."""
    digits = rng.choice((rng.getrandbits(24), rng.getrandbits(3), 2**24 - 1 - rng.getrandbits(2)))
    scale = rng.choice((rng.randint(-30, 2), rng.randint(-150, 104)))
    near = other * (1 + rng.randint(-3, 3) * 2.0 ** -rng.randint(20, 26))
    apart = other * 2.0 ** -rng.randint(22, 27)
    size = rng.choice((rng.choice(_EDGES), near, apart, *[digits * 2.0**scale] * 3))
    return single(size * rng.choice((1, -1)))


def _fields(value: float) -> dict[str, int]:
    bits = float_bits(value)
    return {"fraction": bits % 2**23, "exponent": bits >> 23 & 255, "sign": bits >> 31}


@cocotb.test()
async def every_operation_in_any_order(dut: Any) -> None:
    bench = await Bench.start(dut)
    rng, due = bench.random, dict[int, tuple[Op, list[float], float]]()
    count = parameters()["operations"]
    while count or due:
        op = rng.choice((*LATENCIES, *[Op.ADD, Op.MULTIPLY, Op.DIVIDE, Op.ROUND] * 2))
        starts = count > 0 and bench.cycle + LATENCIES[op] + 1 not in due
        a = _number(rng, 1.0)
        operands = [a, _number(rng, a), _number(rng, a)]
        bench["i.valid"] = starts
        bench["i.payload"] = {
            "op": op.value,
            **dict(zip("abc", map(_fields, operands), strict=True)),
        }
        if starts:
            result = single(OPERATIONS[op](*operands[: _OPERANDS.get(op, 2)]))
            due[bench.cycle + LATENCIES[op] + 1], count = (op, operands, result), count - 1
        await bench.tick()
        assert bench["o.valid"] == (bench.cycle in due), "a result is early or late"
        if bench.cycle in due:
            *given, expected = due.pop(bench.cycle)
            found = np.uint32(bench["o.payload"]).view(np.float32)
            assert bench["o.payload"] == float_bits(expected), f"{given}: {found}, not {expected}"
