"""The control unit's arithmetic, bit for bit: IEEE 754 single precision, rounded to nearest even.

It has only normal numbers and +0. A result under the least of those is 0, and one over the greatest
is the greatest, as is any other number over 0.
"""

import math
import operator
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from bandtrack.dataflow.graph import Graph, Node, Op

LEAST, GREATEST = float(np.finfo(np.float32).tiny), float(np.finfo(np.float32).max)


def single(value: float) -> float:
    """A double has over twice the digits, so its sum, product or quotient may be rounded again."""
    return (
        0.0 if -LEAST < value < LEAST else float(np.float32(min(max(value, -GREATEST), GREATEST)))
    )


OPERATIONS: dict[Op, Callable[..., float]] = {
    Op.ADD: operator.add,
    Op.SUBTRACT: operator.sub,
    Op.MULTIPLY: operator.mul,
    Op.DIVIDE: lambda a, b: a / b if b else a and math.copysign(GREATEST, a),
    Op.MIN: min,
    Op.MAX: max,
    Op.LESS: lambda a, b: float(a < b),
    Op.EQUAL: lambda a, b: float(a == b),
    Op.SELECT: lambda test, yes, no: yes if test else no,
    Op.FLOOR: lambda a: float(math.floor(a)),
    Op.CEIL: lambda a: float(math.ceil(a)),
    Op.ROUND: lambda a: float(round(a)),
}
_INEXACT = (Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE)


class Evaluator:
    """Computes `outputs` from the graph's inputs, by name, with `rounded` after each operation."""

    def __init__(
        self,
        graph: Graph,
        outputs: Sequence[Node | float],
        rounded: Callable[[float], float] = single,
    ) -> None:
        wanted = list(map(graph.number, outputs))
        nodes = graph.needed(wanted)
        self._rounded, self._outputs = rounded, [node.index for node in wanted]
        self._constants = {n.index: rounded(n.value) for n in nodes if n.op is Op.CONSTANT}
        self._inputs = [(n.index, n.value) for n in nodes if n.op is Op.INPUT]
        self._steps = [
            (n.index, OPERATIONS[n.op], [operand.index for operand in n.operands], n.op in _INEXACT)
            for n in nodes
            if n.operands
        ]

    def __call__(self, inputs: Mapping[str, float]) -> list[float]:
        rounded = self._rounded
        values = self._constants | {i: rounded(float(inputs[name])) for i, name in self._inputs}
        for index, operation, operands, inexact in self._steps:
            value = operation(*[values[operand] for operand in operands])
            values[index] = rounded(value) if inexact else value
        return [values[index] for index in self._outputs]
