"""Traced functions against Python's own running of them, and the arithmetic against NumPy's."""

import math
from typing import NamedTuple

import numpy as np
import pytest

from bandtrack.dataflow.graph import Graph, Op
from bandtrack.dataflow.records import assemble, flatten, names
from bandtrack.dataflow.single import GREATEST, LEAST, OPERATIONS, Evaluator, single
from bandtrack.dataflow.tracing import trace


class Pair(NamedTuple):
    low: float
    high: float


class Outcome(NamedTuple):
    value: float
    pair: Pair | None = None


def early_returns(a, b, c):
    if a > 0:
        b = b * 2
        if b >= c:
            return Outcome(a % 3, Pair(min(a, b), max(a, b, c)))
        c -= 1
    elif not b or a < b <= c:
        return Outcome(abs(c))
    pair = Pair(*divmod(math.floor(c), 2)) if c != a and b else None
    return Outcome(pair.high if pair else round(b / 4), pair)


def loops(a, b, c):
    total = 0
    for limit in (3, 2, 1):
        if a > limit:
            total, a = total + math.ceil(b / limit), a - limit
    return Outcome(total + sum([x**2 for x in (a, -c)]))


def endless(a, b, c):
    while a:
        return b


@pytest.mark.parametrize("function", [early_returns, loops])
def test_a_graph_gives_what_its_function_does(function):
    graph = Graph()
    traced = trace(function, *map(graph.input, "abc"))
    evaluate = Evaluator(graph, list(flatten(Outcome, traced)), float)
    for numbers in (np.random.default_rng(0).integers(-8, 14, (400, 3)) / 2).tolist():
        found = assemble(Outcome, evaluate(dict(zip("abc", numbers, strict=True))))
        assert found == function(*numbers)


def test_what_cannot_be_traced_is_named():
    with pytest.raises(SyntaxError, match="cannot run `while a"):
        trace(endless, *map(Graph().input, "abc"))


def test_a_record_has_a_name_for_each_number():
    assert list(names(Outcome)) == ["value", "pair.present", "pair.value.low", "pair.value.high"]
    assert list(flatten(Outcome, Outcome(3.0))) == [3, 0, 0, 0]


@pytest.mark.parametrize(
    ("op", "ufunc"),
    [
        (Op.ADD, np.add),
        (Op.SUBTRACT, np.subtract),
        (Op.MULTIPLY, np.multiply),
        (Op.DIVIDE, np.divide),
    ],
)
def test_the_arithmetic_is_ieee_single_precision(op, ufunc):
    rng = np.random.default_rng(0)
    a, b = (rng.normal(size=(2, 3000)) * 2.0 ** rng.integers(-20, 20, (2, 3000))).astype("f4")
    found = [single(OPERATIONS[op](*both)) for both in zip(a.tolist(), b.tolist(), strict=True)]
    assert found == ufunc(a, b).tolist()


def test_there_is_no_denormal_and_no_infinity():
    assert single(LEAST / 2) == 0 and single(-GREATEST * 2) == -GREATEST
    assert [OPERATIONS[Op.DIVIDE](a, 0.0) for a in (-1.0, 0.0, 2.0)] == [-GREATEST, 0, GREATEST]
