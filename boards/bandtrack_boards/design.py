"""The core as the tools see it. Nothing here imports Amaranth until a component is asked for."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from bandtrack.errors import InputError
from bandtrack_boards.board import Board
from bandtrack_firmware.register_map import RegisterMap

_PACKAGES = ("bandtrack_firmware", "bandtrack_hw")
_IMPORT = re.compile(r"^from bandtrack((?:\.\w+)*) import (\([^)]*\)|.*)", re.MULTILINE)


@dataclass(frozen=True)
class Design:
    """`core()` makes the whole, and `blocks()` gives a function to make each part.

    `fingerprint` changes whenever the hardware may have.
    """

    fingerprint: str
    registers: RegisterMap
    core: Callable[[], Any]
    blocks: Callable[[], Mapping[str, Callable[[], Any]]]

    def block(self, name: str) -> tuple[str, Callable[[], Any]]:
        """A block's own name and its maker, from that name as a user typed it."""
        blocks = self.blocks()
        for known, make in blocks.items():
            if known.replace("-", "_") == name.lower().replace("-", "_"):
                return known, make
        raise InputError(f"unknown block {name!r}: choose from {', '.join(blocks)}")


def tracker_design(board: Board) -> Design:
    """The tracker core, in the configuration of `board`."""
    config = board.core

    def blocks() -> dict[str, Callable[[], Any]]:
        makers = import_module("bandtrack_hw.catalogue").BLOCKS
        return {name: partial(make, config) for name, make in makers.items()}

    return Design(
        fingerprint(repr(config)),
        import_module("bandtrack_firmware.registers").REGISTERS,
        lambda: import_module("bandtrack_hw.core").Core(config),
        blocks,
    )


def fingerprint(settings: str) -> str:
    """A hash of `settings` and the hardware's sources, the same on every machine."""
    return hashlib.sha256(repr((settings, sorted(_sources().items()))).encode()).hexdigest()[:16]


def _sources() -> dict[str, str]:
    """The text of the hardware's packages, and of all that they import from `bandtrack`.

    Imports are found by reading, since a board cannot run the HDL's.
    """
    reference = _folder("bandtrack")
    waiting = [
        (folder, path) for folder in map(_folder, _PACKAGES) for path in folder.rglob("*.py")
    ]
    waiting += [(reference, path) for path in (reference / "fixed").rglob("*.py")]
    sources: dict[str, str] = {}
    while waiting:
        folder, path = waiting.pop()
        name = path.relative_to(folder.parent).as_posix()
        # The package's own __init__ only names the public interface.
        if name in sources or name == "bandtrack/__init__.py" or not path.is_file():
            continue
        # Read as text, so that a checkout with Windows line ends agrees with the board's.
        sources[name] = path.read_text(encoding="utf-8")
        for dotted, members in _IMPORT.findall(sources[name]):
            home = reference.joinpath(*dotted.split("."))
            for module in (home, *(home / member for member in re.findall(r"\w+", members))):
                waiting += [
                    (reference, module.with_suffix(".py")),
                    (reference, module / "__init__.py"),
                ]
    return sources


def _folder(package: str) -> Path:
    return Path(import_module(package).__path__[0])
