"""Finds what will run the core: this board, or else the simulator."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bandtrack.errors import BandtrackError
from bandtrack_boards import Board, device_tree, load_board
from bandtrack_boards.board import BITSTREAM_NAME
from bandtrack_boards.design import Design, tracker_design
from bandtrack_firmware.bus import Bus

if TYPE_CHECKING:
    from bandtrack_host.fabric.pynq_bus import PynqBus

BITSTREAM_VARIABLE = "BANDTRACK_BITSTREAM"


def open_bus(
    board: Board | str, bitstream: str | Path | None = None, design: Design | None = None
) -> Bus:
    """Load the core onto this board or, if this is no board, start it in simulation.

    A board that cannot be used is an error. `bitstream` defaults to the variable
    BANDTRACK_BITSTREAM, then to where `bandtrack build` writes. `design` defaults to the tracker.
    """
    board = load_board(board) if isinstance(board, str) else board
    design = design or tracker_design(board)
    if not device_tree.on_zynq():
        if bitstream is not None:
            raise BandtrackError(f"cannot load {bitstream}: this machine is not a Zynq board")
        from bandtrack_sim.library import simulator_library
        from bandtrack_sim.simulator import SimulatedBus

        return SimulatedBus(simulator_library(design))
    device_tree.check_board(board)
    from bandtrack_host.fabric.pynq_bus import PynqBus

    path = bitstream or os.environ.get(BITSTREAM_VARIABLE) or board.build_folder / BITSTREAM_NAME
    return PynqBus.load(board, Path(path).expanduser(), design)


def overlay_bus(overlay: Any, cell: str | None = None, board: Board | str | None = None) -> PynqBus:
    """The core in a `pynq.Overlay` of the caller's, which is loaded already. Close it after use.

    `cell` is its name in `overlay.ip_dict`, if there are several. `board` defaults to this one.
    """
    from bandtrack_host.fabric.pynq_bus import PynqBus

    board = board or device_tree.default_board()
    return PynqBus.attach(load_board(board) if isinstance(board, str) else board, overlay, cell)
