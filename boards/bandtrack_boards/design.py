"""The core as the tools see it. Nothing here imports Amaranth until a component is asked for."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from bandtrack.errors import InputError
from bandtrack_boards.board import Board
from bandtrack_firmware.register_map import RegisterMap

# All that the HDL is made from, besides its configuration.
_SOURCE_PACKAGES = ("bandtrack.fixed", "bandtrack_firmware", "bandtrack_hw")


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
    digest = hashlib.sha256(settings.encode())
    for package in _SOURCE_PACKAGES:
        spec = find_spec(package)
        assert spec is not None and spec.origin is not None
        folder = Path(spec.origin).parent
        for name in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.py")):
            # Read as text, so that a checkout with Windows line ends agrees with the board's.
            digest.update(f"{name}\0{(folder / name).read_text(encoding='utf-8')}\0".encode())
    return digest.hexdigest()[:16]
