"""The core as the tools see it. Nothing here imports Amaranth until a component is asked for."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from bandtrack.errors import InputError
from bandtrack_boards.board import Board
from bandtrack_boards.fingerprint import fingerprint
from bandtrack_firmware.register_map import RegisterMap

if TYPE_CHECKING:
    from bandtrack.fixed.config import CoreConfig


@dataclass(frozen=True)
class Design:
    """`core()` makes the whole, and `blocks()` gives a function to make each part.

    `fingerprint` changes whenever the hardware may have. `config` is the tracker core's.
    """

    fingerprint: str
    registers: RegisterMap
    core: Callable[[], Any]
    blocks: Callable[[], Mapping[str, Callable[[], Any]]]
    config: CoreConfig | None = None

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
        config,
    )
