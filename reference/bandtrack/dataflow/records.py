"""Nested records of numbers, taken apart and put together by their type annotations."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

PRESENT = "present"  # the flag that a field of type `X | None` has before its own numbers


@dataclass(frozen=True)
class Maybe:
    """`value`, or None, where it is not known yet which."""

    present: Any
    value: Any


def names(kind: Any, path: tuple[str, ...] = ()) -> Iterator[str]:
    """The dotted name of each number in a record of this type, in order."""
    if not _fields(kind):
        yield ".".join(path)
    for name, part in _fields(kind).items():
        yield from names(part, (*path, name))


def flatten(kind: Any, record: Any) -> Iterator[Any]:
    """Its numbers, in that order. Those of an absent part are 0."""
    fields = _fields(kind)
    if not fields:
        yield 0 if record is None else record
    if isinstance(kind, UnionType) and not isinstance(record, Maybe):
        record = Maybe(record is not None, record)
    for place, (name, part) in enumerate(fields.items()):
        value = record[place] if isinstance(record, tuple) else record and getattr(record, name)
        yield from flatten(part, value)


def assemble(kind: Any, numbers: Iterable[Any]) -> Any:
    """The inverse of `flatten`. A float becomes the int, bool or enum that its field has."""
    return _assemble(kind, iter(numbers).__next__)


def _assemble(kind: Any, take: Callable[[], Any]) -> Any:
    parts = [_assemble(part, take) for part in _fields(kind).values()]
    if not parts:
        number = take()
        return kind(number) if isinstance(number, float) else number
    if isinstance(kind, UnionType):
        present, value = parts
        return (value if present else None) if isinstance(present, bool) else Maybe(*parts)
    return tuple(parts) if get_origin(kind) is tuple else kind(*parts)


@cache
def _fields(kind: Any) -> dict[str, Any]:
    if isinstance(kind, UnionType):
        return {PRESENT: bool, "value": get_args(kind)[0]}
    if get_origin(kind) is tuple:
        return {str(place): part for place, part in enumerate(get_args(kind))}
    return {} if issubclass(kind, float | int) else get_type_hints(kind)
