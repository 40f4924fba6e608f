"""Builds a design and the harness into a shared library with Verilator, once."""

from __future__ import annotations

import hashlib
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import filelock

from bandtrack import output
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
    *("-MAKEFLAGS", "OPT_FAST=-O2 OPT_GLOBAL=-O1"),
    *("-o", _LIBRARY, "top.v", _HARNESS.name),
)


def simulator_library(design: Design) -> Path:
    """The library of `design`, from the cache if it is there. Two processes may ask at once.

    A small index file leads from the design's fingerprint to the library, which is named by its
    Verilog. So a warm start needs no Amaranth, and an edit that leaves the Verilog alone costs no
    compiling.
    """
    index = cache_folder("simulators") / f"{_key(design.fingerprint)}.txt"
    if library := _look_up(index):
        return library
    require_amaranth(_PURPOSE)
    require_programs(_PURPOSE, "verilator", "g++", "make")
    index.parent.mkdir(parents=True, exist_ok=True)
    print("note: building the simulator, which takes a minute or so, once", file=sys.stderr)
    with filelock.FileLock(index.with_suffix(".lock")):
        if library := _look_up(index):
            return library
        from bandtrack_hw.axi.top import top_verilog
        from bandtrack_hw.verilog import without_zeroing

        verilog = top_verilog(design.core())
        library = index.with_name(f"{_key(verilog)}.so")
        if not library.exists():
            # Verilator's memories start as zeros anyway.
            _compile(without_zeroing(verilog), library)
        output.write_text(index, library.name)
    return library


def _key(text: str) -> str:
    recipe = (text, _HARNESS.read_text(), *_COMMAND, platform.machine())
    return hashlib.sha256("\0".join(recipe).encode()).hexdigest()[:16]


def _look_up(index: Path) -> Path | None:
    if not index.exists():
        return None
    library = index.parent / index.read_text()
    return library if library.is_file() else None


def _compile(verilog: str, library: Path) -> None:
    # Not in the cache itself, since make cannot work under a path with a space in it.
    with tempfile.TemporaryDirectory(prefix="bandtrack-simulator-") as name:
        folder = Path(name)
        (folder / "top.v").write_text(verilog)
        shutil.copy(_HARNESS, folder)
        done = subprocess.run(
            _COMMAND, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        if done.returncode:
            log = library.with_suffix(".log")
            log.write_text(done.stdout)
            raise BandtrackError(f"the simulator did not build (it needs Verilator 5): see {log}")
        with output.atomic(library) as draft:
            shutil.copy(folder / _LIBRARY, draft)
