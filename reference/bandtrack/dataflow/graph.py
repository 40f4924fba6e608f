"""A graph of operations on numbers, built by Python's own operators."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any


class Op(Enum):
    """A comparison gives 0 or 1, and any number but 0 is true."""

    CONSTANT = auto()
    INPUT = auto()
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    MIN = auto()
    MAX = auto()
    LESS = auto()
    EQUAL = auto()
    SELECT = auto()  # the second operand if the first is true, or else the third
    FLOOR = auto()
    CEIL = auto()
    ROUND = auto()  # halves go to even


class Graph:
    """Its nodes come after their operands, and none is made twice."""

    def __init__(self) -> None:
        self._nodes: dict[tuple[Any, ...], Node] = {}

    def input(self, name: str) -> Node:
        return self._node(Op.INPUT, (), name)

    def number(self, value: Node | float) -> Node:
        return value if isinstance(value, Node) else self._node(Op.CONSTANT, (), float(value))

    def apply(self, op: Op, *operands: Node | float) -> Node:
        return self._node(op, tuple(map(self.number, operands)), None)

    def needed(self, outputs: Iterable[Node]) -> list[Node]:
        """The nodes on which `outputs` depend, in order."""
        live = {node.index for node in outputs}
        for node in reversed(self._nodes.values()):
            if node.index in live:
                live.update(operand.index for operand in node.operands)
        return [node for node in self._nodes.values() if node.index in live]

    def _node(self, op: Op, operands: tuple[Node, ...], value: Any) -> Node:
        key = (op, value, *(operand.index for operand in operands))
        return self._nodes.setdefault(key, Node(self, len(self._nodes), op, operands, value))


@dataclass(frozen=True, eq=False)
class Node:
    """A number that is not known yet. `value` is a constant's own, or an input's name."""

    graph: Graph = field(repr=False)
    index: int
    op: Op
    operands: tuple[Node, ...] = field(repr=False)
    value: Any

    def __add__(self, other: Node | float) -> Node:
        return self if _is(other, 0) else self.graph.apply(Op.ADD, self, other)

    def __sub__(self, other: Node | float) -> Node:
        return self if _is(other, 0) else self.graph.apply(Op.SUBTRACT, self, other)

    def __rsub__(self, other: float) -> Node:
        return self.graph.apply(Op.SUBTRACT, other, self)

    def __mul__(self, other: Node | float) -> Node | float:
        if _is(other, 0):
            return 0.0
        return self if _is(other, 1) else self.graph.apply(Op.MULTIPLY, self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Node | float) -> Node | float:
        if not isinstance(other, Node) and math.frexp(other)[0] == 0.5:
            return self * (1 / other)  # as exact, and quicker
        return self.graph.apply(Op.DIVIDE, self, other)

    def __rtruediv__(self, other: float) -> Node:
        return self.graph.apply(Op.DIVIDE, other, self)

    def __floordiv__(self, other: Node | float) -> Node:
        return self.graph.apply(Op.FLOOR, self / other)

    def __mod__(self, other: Node | float) -> Node:
        return self - self // other * other

    def __divmod__(self, other: Node | float) -> tuple[Node, Node]:
        return self // other, self % other

    def __pow__(self, power: int) -> Node | float:
        if power != 2:
            raise TypeError("the only power is the square")
        return self * self

    def __neg__(self) -> Node:
        return 0 - self

    def __abs__(self) -> Node:
        return self.graph.apply(Op.MAX, self, -self)

    def __floor__(self) -> Node:
        return self.graph.apply(Op.FLOOR, self)

    def __ceil__(self) -> Node:
        return self.graph.apply(Op.CEIL, self)

    def __round__(self) -> Node:
        return self.graph.apply(Op.ROUND, self)

    def __lt__(self, other: Node | float) -> Node:
        return self.graph.apply(Op.LESS, self, other)

    def __gt__(self, other: Node | float) -> Node:
        return self.graph.apply(Op.LESS, other, self)

    def __le__(self, other: Node | float) -> Node:
        return (self > other).equals(0)

    def __ge__(self, other: Node | float) -> Node:
        return (self < other).equals(0)

    def equals(self, other: Node | float) -> Node:
        return self.graph.apply(Op.EQUAL, self, other)

    def __bool__(self) -> bool:
        raise TypeError("this number is not known yet, so only traced code may branch on it")


def _is(operand: Node | float, constant: float) -> bool:
    return not isinstance(operand, Node) and operand == constant
