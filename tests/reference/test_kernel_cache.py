"""Each run imports the kernels afresh, as a new process would, and so has only the disk's cache."""

import os
import subprocess
import sys
from importlib import import_module, invalidate_caches

import numba
import pytest

SOURCES = {
    "settings": """
from enum import IntEnum
from typing import NamedTuple
import numpy as np

GAIN = 2
OFFSET = 10
UNUSED = 0
TABLE = np.zeros(5000)
TABLE[2500] = 100

class Role(IntEnum):
    EDGE = 1000

class Pair(NamedTuple):
    first: int; second: int
""",
    "callee": """
from bandtrack.jit import kernel
from settings import GAIN

@kernel
def scaled(value, extra=0):
    return GAIN * value + extra
""",
    "caller": """
import settings
from bandtrack.jit import kernel
from callee import scaled
from settings import TABLE, Role

@kernel
def total(pair):
    def inner():
        return settings.OFFSET
    return scaled(pair.first) + inner() + TABLE[2500] + Role.EDGE.value
""",
}
TOTAL = 1116


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name, text in SOURCES.items():
        (tmp_path / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    yield tmp_path
    forget()


def forget():
    for name in SOURCES:
        sys.modules.pop(name, None)
    invalidate_caches()


def run():
    """The kernel's answer, and whether it came from the cache."""
    forget()
    caller = import_module("caller")
    return caller.total(caller.settings.Pair(3, 4)), bool(caller.total.stats.cache_hits)


def edit(folder, name, old, new):
    path = folder / f"{name}.py"
    path.write_text(path.read_text().replace(old, new))


def test_each_edit_that_reaches_a_kernel_is_seen(folder):
    expected = TOTAL
    assert run() == (expected, False)
    for name, old, new, change in [
        ("settings", "GAIN = 2", "GAIN = 3", 3),
        ("settings", "OFFSET = 10", "OFFSET = 20", 10),
        ("settings", "] = 100", "] = 200", 100),
        ("settings", "EDGE = 1000", "EDGE = 2000", 1000),
        ("settings", "first: int; second: int", "second: int; first: int", 3),
        ("callee", "extra=0", "extra=5", 5),
        ("callee", "+ extra", "- extra", -10),
    ]:
        edit(folder, name, old, new)
        expected += change
        assert run() == (expected, False), new
    assert run() == (expected, True)


def test_other_edits_compile_nothing_even_in_another_process(folder):
    run()
    edit(folder, "settings", "UNUSED = 0", "UNUSED = 1")
    edit(folder, "callee", "+ extra", "+ extra  # a comment")
    program = "from caller import *; print(total(settings.Pair(3, 4)), len(total.stats.cache_hits))"
    variables = {**os.environ, "NUMBA_CACHE_DIR": ""}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=folder, env=variables)
    assert list(map(float, printed.split())) == [TOTAL, 1]


def test_a_constant_set_after_its_kernel_ran_misleads_no_later_run(folder):
    caller, callee = import_module("caller"), import_module("callee")
    callee.scaled(3)
    callee.GAIN = 3
    assert caller.total(caller.settings.Pair(3, 4)) == TOTAL
    edit(folder, "settings", "GAIN = 2", "GAIN = 3")
    assert run() == (TOTAL + 3, False)


def test_each_signature_keeps_its_own_code(folder):
    for hits in 0, 2:
        forget()
        scaled = import_module("callee").scaled
        assert (scaled(3), scaled(0.25), len(scaled.stats.cache_hits)) == (6, 0.5, hits)


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-99], lambda data: data[:999] + bytes(99) + data[1098:]],
    ids=["empty", "cut", "overwritten"],
)
def test_a_damaged_cache_is_rebuilt(folder, damage):
    run()
    for path in folder.glob("__pycache__/*"):
        path.write_bytes(damage(path.read_bytes()))
    assert [run(), run()] == [(TOTAL, False), (TOTAL, True)]


def test_kernels_run_where_nothing_can_be_written(folder):
    # A file in a folder's place stops root too.
    for name in "__pycache__", "cache", "Library":
        (folder / name).touch()
    assert [run(), run()] == [(TOTAL, False)] * 2


def test_kernels_run_when_the_folder_is_lost_after_import(folder):
    scaled = import_module("callee").scaled
    (folder / "__pycache__").rmdir()
    (folder / "__pycache__").touch()
    assert scaled(3) == 6
