"""What `export`, `synth` and `build` share."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from bandtrack_boards import Board, load_board
from bandtrack_host.cli import options
from bandtrack_hw.tools import require_amaranth

if TYPE_CHECKING:
    from bandtrack_boards.design import Design

out_option = click.option(
    "--out", type=options.PATH, metavar="FOLDER", help="Where to write.  [default: build/BOARD]"
)
block_option = click.option("--block", metavar="NAME", help="One block alone, not the core.")


def load_design(command: str, name: str, config: dict[str, int] | None) -> tuple[Board, Design]:
    from bandtrack_boards.design import tracker_design

    require_amaranth(f"`bandtrack {command}`")
    board = load_board(name, config)
    return board, tracker_design(board)
