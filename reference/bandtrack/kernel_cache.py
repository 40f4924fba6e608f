"""Compiled kernels on disk. One that is stale, damaged or cannot be saved is compiled again.

Numba's own cache watches only a kernel's file, though it compiles in the values of imported
constants and the code of the kernels that are called.
"""

import hashlib
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from enum import EnumMeta
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher
from numba.core.serialize import dumps

from bandtrack import cache_file

# Their versions stand for their contents.
_LIBRARIES = {"numba", "numpy", *sys.stdlib_module_names}


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """Numba chooses the folder, and turns compiled code into data and back."""

    def __init__(self, dispatcher: Any) -> None:
        super().__init__(dispatcher.py_func)
        self._cache_file = _Files(dispatcher, Path(self.cache_path), self._impl.filename_base)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # numba makes the folder again first
            super().save_overload(signature, compiled)


class _Files:
    """A file for each signature and processor. With no index to share, runs need no lock."""

    def __init__(self, dispatcher: Any, folder: Path, stem: str) -> None:
        self._dispatcher, self._folder, self._stem = dispatcher, folder, stem
        self.versions_in_memory: set[str] = set()

    def load(self, key: Any) -> Any:
        self.versions_in_memory.add(_version(self._dispatcher))
        data = cache_file.read(self._path(key), self._recipe(key))
        return None if data is None else pickle.loads(data)

    def save(self, key: Any, compiled: Any) -> None:
        cache_file.write(self._path(key), dumps(compiled), self._recipe(key))

    def flush(self) -> None:
        """Numba calls this before `recompile`. No file is ever stale, so all may stay."""

    def _path(self, key: Any) -> Path:
        signature, processor, _ = key
        return self._folder / f"{self._stem}.{_digest(signature, processor)[:16]}.kernel"

    def _recipe(self, key: Any) -> str:
        fields = [list(_field_names(kind)) for kind in key[0]]
        return _digest(_version(self._dispatcher), fields, numba.__version__, np.__version__)


def enable_cache(dispatcher: Any) -> None:
    """Cache beside the source, or else in the user's cache folder, or else not at all."""
    with suppress(RuntimeError):  # how numba says that it found no folder to write in
        dispatcher._cache = _KernelCache(dispatcher)


def _version(dispatcher: Any) -> str:
    return _digest(*_describe(dispatcher, (), ()))


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _describe(value: Any, names: tuple[str, ...], within: tuple[Any, ...]) -> Iterator[object]:
    """All of `value` that numba may compile into code that mentions `names`.

    `within` has the functions and modules that led here, which ends a cycle.
    """
    if any(value is outer for outer in within):
        yield value.__name__
    elif isinstance(value, Dispatcher):
        yield from _describe_kernel(value, within)
    elif isinstance(value, FunctionType) and not _is_library(value.__module__):
        yield from _describe_function(value, within)
    elif isinstance(value, ModuleType) and not _is_library(value.__name__):
        yield from _describe_members(vars(value), names, (*within, value))
    elif isinstance(value, FunctionType | ModuleType):
        yield value.__name__
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames, value.co_argcount
        yield from _describe(value.co_consts, names, within)
    elif isinstance(value, tuple):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _describe(item, names, within)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.strides, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, EnumMeta):
        yield dict(value.__members__)
    elif isinstance(value, type):
        yield value, getattr(value, "_fields", None), getattr(value, "_field_defaults", None)
    else:
        yield type(value), sorted(value, key=repr) if isinstance(value, set | frozenset) else value


def _describe_kernel(kernel: Any, within: tuple[Any, ...]) -> Iterator[object]:
    options = tuple(sorted(kernel.targetoptions.items()))
    version = _digest(*_describe((options, kernel.py_func), (), (*within, kernel)))
    yield version
    files = getattr(kernel._cache, "_cache_file", None)
    if within and isinstance(files, _Files):
        # A program may set a constant after a callee was compiled. Callers then get the old code.
        yield sorted(files.versions_in_memory - {_digest(version)})


def _describe_function(function: FunctionType, within: tuple[Any, ...]) -> Iterator[object]:
    names, within = tuple(_names(function.__code__)), (*within, function)
    closure = tuple(cell.cell_contents for cell in function.__closure__ or ())
    yield from _describe((function.__code__, function.__defaults__, closure), names, within)
    yield from _describe_members(function.__globals__, names, within)


def _describe_members(
    members: dict[str, Any], names: tuple[str, ...], within: tuple[Any, ...]
) -> Iterator[object]:
    for name in names:
        if name in members:
            yield name
            yield from _describe(members[name], names, within)


def _names(code: CodeType) -> Iterator[str]:
    """The globals and attributes that `code` and its inner functions mention."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _field_names(kind: Any) -> Iterator[str]:
    """A named tuple's type does not show them, yet code reads its fields by their places."""
    yield from getattr(kind, "fields", ())
    for member in getattr(kind, "types", ()):
        yield from _field_names(member)


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES
