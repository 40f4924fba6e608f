"""Runs a pure function on numbers that are not known yet, and so builds its graph.

Both sides of a branch are run, and their values are selected. The function, and those
that it calls, may use assignment, `if`, `return`, `for` over a known sequence, operators,
`min`, `max`, `abs`, rounding, tuples, frozen records and None.
"""

import ast
import builtins
import inspect
import operator
import textwrap
from collections import ChainMap
from collections.abc import Callable, Iterator, MutableMapping
from dataclasses import is_dataclass
from functools import cache, reduce
from types import FunctionType, MethodType
from typing import Any

from bandtrack.dataflow.graph import Node, Op
from bandtrack.dataflow.records import Maybe

_Scope = MutableMapping[str, Any]
# A scope has these beside its variables: whether the function has returned, and with what.
_RETURNED, _VALUE = "<returned>", "<value>"


def trace(function: Any, *arguments: Any, **keywords: Any) -> Any:
    """Call `function`, whose arguments may hold nodes."""
    if function in (min, max):
        values = arguments if len(arguments) > 1 else arguments[0]
        return reduce(lambda a, b: _extreme(function, a, b), values)
    if isinstance(function, MethodType):
        function, arguments = function.__func__, (function.__self__, *arguments)
    if not _has_source(function):
        return function(*arguments, **keywords)
    given = inspect.signature(function).bind(*arguments, **keywords)
    given.apply_defaults()
    scope = ChainMap(
        {**given.arguments, _RETURNED: False},
        function.__globals__,
        vars(builtins),
    )
    _run(_body(function), scope)
    return scope[_VALUE]


def _has_source(function: Any) -> bool:
    """A named tuple's own methods need no tracing."""
    return isinstance(function, FunctionType) and function.__module__ != "collections"


@cache
def _body(function: FunctionType) -> list[ast.stmt]:
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    assert isinstance(definition, ast.FunctionDef)
    return definition.body


def _run(statements: list[ast.stmt], scope: ChainMap[str, Any]) -> None:
    for statement in statements:
        if scope[_RETURNED] is True:
            return
        match statement:
            case ast.Expr(ast.Constant()):
                pass
            case ast.Assign(targets, ast.expr() as value):
                result = _evaluate(value, scope)
                for target in targets:
                    _assign(target, result, scope)
            case ast.AugAssign(ast.Name(name), op, value):
                scope[name] = _OPERATORS[type(op)](scope[name], _evaluate(value, scope))
            case ast.Return(ast.expr() as value):
                result = _evaluate(value, scope)
                scope[_VALUE] = select(scope[_RETURNED], scope.get(_VALUE, result), result)
                scope[_RETURNED] = True
            case ast.For(target, sequence, body, []):
                for item in _evaluate(sequence, scope):
                    _assign(target, item, scope)
                    _run(body, scope)
            case ast.If(test, body, orelse):
                _branch(_truth(_evaluate(test, scope)), body, orelse, scope)
            case _:
                raise _unsupported(statement)


def _branch(
    test: Any, body: list[ast.stmt], orelse: list[ast.stmt], scope: ChainMap[str, Any]
) -> None:
    if not isinstance(test, Node):
        return _run(body if test else orelse, scope)
    yes, no = scope.new_child(), scope.new_child()
    _run(body, yes)
    _run(orelse, no)
    for name in {**yes.maps[0], **no.maps[0]}:
        # The variables of a side that has returned are never read again.
        lasting = name in (_RETURNED, _VALUE)
        values = [s[name] for s in (yes, no) if name in s and (lasting or s[_RETURNED] is not True)]
        if values:
            scope[name] = select(test, values[0], values[-1])


def _assign(target: ast.expr, value: Any, scope: _Scope) -> None:
    match target:
        case ast.Name(name):
            scope[name] = value
        case ast.Tuple(parts):
            for part, item in zip(parts, value, strict=True):
                _assign(part, item, scope)
        case _:
            raise _unsupported(target)


def _evaluate(expression: ast.expr, scope: ChainMap[str, Any]) -> Any:
    def of(part: ast.expr) -> Any:
        return _evaluate(part, scope)

    match expression:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return scope[name]
        case ast.Tuple(parts):
            return tuple(map(of, parts))
        case ast.Attribute(owner, name):
            return _attribute(of(owner), name)
        case ast.Subscript(owner, key):
            return of(owner)[of(key)]
        case ast.UnaryOp(op, operand):
            return _OPERATORS[type(op)](of(operand))
        case ast.BinOp(left, op, right):
            return _OPERATORS[type(op)](of(left), of(right))
        case ast.Compare(first, ops, others):
            values = [of(first), *map(of, others)]
            return reduce(
                _both, (_OPERATORS[type(op)](*values[i : i + 2]) for i, op in enumerate(ops))
            )
        case ast.BoolOp(op, operands):
            return reduce(_OPERATORS[type(op)], map(of, operands))
        case ast.IfExp(test, yes, no):
            chosen = _truth(of(test))
            return (
                select(chosen, of(yes), of(no))
                if isinstance(chosen, Node)
                else of(yes if chosen else no)
            )
        case ast.ListComp(item, [loop]) | ast.GeneratorExp(item, [loop]) if not loop.ifs:
            return [_evaluate(item, inner) for inner in _turns(loop, scope)]
        case ast.DictComp(key, item, [loop]) if not loop.ifs:
            return {_evaluate(key, inner): _evaluate(item, inner) for inner in _turns(loop, scope)}
        case ast.Call(function, given, named):
            arguments: list[Any] = []
            for part in given:
                arguments += of(part.value) if isinstance(part, ast.Starred) else [of(part)]
            keywords: dict[str, Any] = {}
            for word in named:
                keywords |= {word.arg: of(word.value)} if word.arg else of(word.value)
            return trace(of(function), *arguments, **keywords)
    raise _unsupported(expression)


def _turns(loop: ast.comprehension, scope: ChainMap[str, Any]) -> Iterator[ChainMap[str, Any]]:
    for item in _evaluate(loop.iter, scope):
        inner = scope.new_child()
        _assign(loop.target, item, inner)
        yield inner


def _attribute(owner: Any, name: str) -> Any:
    owner = owner.value if isinstance(owner, Maybe) else owner
    declared = getattr(type(owner), name, None)
    return trace(declared.fget, owner) if isinstance(declared, property) else getattr(owner, name)


def _unsupported(code: ast.AST) -> SyntaxError:
    return SyntaxError(f"the control unit cannot run `{ast.unparse(code)}`")


def select(test: Any, yes: Any, no: Any) -> Any:
    """`yes if test else no`, for numbers and for records of them."""
    if not isinstance(test, Node) or yes is no:
        return yes if yes is no or test else no
    if any(side is None or isinstance(side, Maybe) for side in (yes, no)):
        values = [getattr(side, "value", side) for side in (yes, no) if side is not None]
        return Maybe(select(test, _truth(yes), _truth(no)), select(test, values[0], values[-1]))
    if isinstance(yes, tuple):
        parts = [select(test, *both) for both in zip(yes, no, strict=True)]
        return tuple(parts) if type(yes) is tuple else type(yes)(*parts)
    if is_dataclass(yes) and not isinstance(yes, Node | type):
        return type(yes)(*select(test, tuple(vars(yes).values()), tuple(vars(no).values())))
    return yes if yes == no else test.graph.apply(Op.SELECT, test, yes, no)


def _truth(value: Any) -> Any:
    if isinstance(value, Maybe):
        return value.present
    return value if isinstance(value, Node) else bool(value)


def _extreme(function: Any, a: Any, b: Any) -> Any:
    for node in (a, b):
        if isinstance(node, Node):
            return node.graph.apply(Op.MIN if function is min else Op.MAX, a, b)
    return function(a, b)


def _equal(a: Any, b: Any) -> Any:
    if b is None:
        return _not(a) if isinstance(a, Maybe) else a is None
    return a.equals(b) if isinstance(a, Node) else b.equals(a) if isinstance(b, Node) else a == b


def _not(value: Any) -> Any:
    return _equal(_truth(value), 0)


def _both(a: Any, b: Any) -> Any:
    return select(_truth(a), b, False)


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.USub: operator.neg,
    ast.Not: _not,
    ast.And: _both,
    ast.Or: lambda a, b: select(_truth(a), a, b),
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: _equal,
    ast.Is: _equal,
    ast.NotEq: lambda a, b: _not(_equal(a, b)),
    ast.IsNot: lambda a, b: _not(_equal(a, b)),
}
