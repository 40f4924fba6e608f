"""The page of figures, whose sections are rewritten one at a time."""

import os
import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from bandtrack.output import write_text

INTRODUCTION = """# Benchmarks

`make bench` writes this page, and `python -m benchmarks SECTION` rewrites one section of it.

| Mark | Meaning |
|---|---|
| measured | Run on the computer that the section names |
| generated | Measured, but on [generated clips](synthetic.md), which do not predict real video |
| simulated | Counted in the Verilated RTL. Nothing here has run on a board. |
| estimated | Worked out from cycles and a target clock |

On the shared virtual machine that made these figures, a time, or a ratio to a peer, can differ by
half between runs. A change of rounding, as from another version of a library, moves a mean AUC by
about 0.01.
"""


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def machine() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    cpu = named[1] if named else platform.processor()
    return f"{cpu}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"


def update_page(path: Path, order: Iterable[str], fresh: Mapping[str, str]) -> None:
    """Replace the sections in `fresh`, by title, and keep the page's others."""
    parts = re.split(r"^## (.*)\n", path.read_text() if path.exists() else "", flags=re.MULTILINE)
    bodies = {**dict(zip(parts[1::2], parts[2::2], strict=True)), **fresh}
    sections = [f"## {title}\n\n{bodies[title].strip()}\n" for title in order if title in bodies]
    write_text(path, "\n".join([INTRODUCTION, *sections]))
