"""Builds a design and the harness into a shared library with Verilator, once."""

from __future__ import annotations

import hashlib
import platform
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import filelock

from bandtrack import cache_file
from bandtrack.errors import BandtrackError
from bandtrack_boards.cache import cache_folder
from bandtrack_boards.design import Design
from bandtrack_hw.tools import require_amaranth, require_programs

_HARNESS = Path(__file__).with_name("harness.cpp")
_LIBRARY = "simulator.so"
_PURPOSE = "simulating the core"
_COMMAND = (
    *("verilator", "--cc", "--exe", "--build", "-j", "0", "--prefix", "Vtop", "-Mdir", "."),
    *("-O3", "--x-assign", "fast", "--x-initial", "0", "-Wno-fatal", "-Wno-lint"),
    # With it, Verilator 5.006 drops the zero of $signed({1'b0, a & b}), and so adds -1 for 1.
    "-fno-const-bit-op-tree",
    *("-CFLAGS", "-std=c++17 -fPIC -fvisibility=hidden"),
    # Without its own C++ runtime, a library from conda's compiler loads only in conda's Python.
    *("-LDFLAGS", "-shared -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL"),
    # On functions this long, -O2 takes four times as long to compile.
    *("-MAKEFLAGS", "OPT_FAST=-O1 OPT_GLOBAL=-O1"),
    *("-o", _LIBRARY, "top.v", _HARNESS.name),
)


def simulator_library(design: Design) -> Path:
    """The library of `design`, from the cache if it is there. Two processes may ask at once.

    A small index file leads from the design's fingerprint to the library, which is named by its
    Verilog. So a warm start needs no Amaranth, and an edit that leaves the Verilog alone costs no
    compiling.
    """
    folder, name = cache_folder("simulators"), f"{_key(design.fingerprint)}.index"
    if library := _look_up(folder / name):
        return library
    index = cache_file.writable(folder) / name
    if library := _look_up(index):
        return library
    require_amaranth(_PURPOSE)
    require_programs(_PURPOSE, "verilator", "g++", "make")
    print("note: building the simulator, which takes a minute or two, once", file=sys.stderr)
    with ExitStack() as held:
        # The lock only spares a second process the same work.
        with suppress(OSError):
            held.enter_context(filelock.FileLock(index.with_suffix(".lock")))
        return _look_up(index) or _build(design, index)


def _build(design: Design, index: Path) -> Path:
    from bandtrack_hw.axi.top import top_verilog
    from bandtrack_hw.lib.resting import GatedClocks
    from bandtrack_hw.verilog import without_zeroing

    verilog = top_verilog(design.core(), GatedClocks())
    library = index.with_name(f"{_key(verilog)}.so")
    if cache_file.read(library) is None:
        # Verilator's memories start as zeros anyway.
        code = _compile(without_zeroing(verilog), library.with_suffix(".log"))
        if not cache_file.write(library, code):
            library = cache_file.stand_in(library.parent) / library.name
            library.write_bytes(code)
    cache_file.write(index, library.name.encode())
    return library


def _key(text: str) -> str:
    recipe = (text, _HARNESS.read_text(), *_COMMAND, platform.machine())
    return hashlib.sha256("\0".join(recipe).encode()).hexdigest()[:16]


def _look_up(index: Path) -> Path | None:
    """The library, if it is whole. Loading a cut one would kill the process."""
    name = cache_file.read(index)
    library = index.with_name(name.decode()) if name else None
    return library if library and cache_file.read(library) else None


def _compile(verilog: str, log: Path) -> bytes:
    # Not in the cache itself, since make cannot work under a path with a space in it.
    with tempfile.TemporaryDirectory(prefix="bandtrack-simulator-") as name:
        folder = Path(name)
        (folder / "top.v").write_text(verilog)
        shutil.copy(_HARNESS, folder)
        done = subprocess.run(
            _COMMAND, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        if done.returncode:
            log.write_text(done.stdout)
            raise BandtrackError(f"the simulator did not build (it needs Verilator 5): see {log}")
        return (folder / _LIBRARY).read_bytes()
