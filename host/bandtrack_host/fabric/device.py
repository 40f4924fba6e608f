"""Finds what will run the core: this board, or else the simulator."""

from __future__ import annotations

import os
from pathlib import Path

from bandtrack.errors import BandtrackError
from bandtrack_boards import BOARDS, Board, load_board
from bandtrack_boards.board import BITSTREAM_NAME
from bandtrack_boards.design import Design, tracker_design
from bandtrack_firmware.bus import Bus

BITSTREAM_VARIABLE = "BANDTRACK_BITSTREAM"
# Asked of the kernel and not of PYNQ, so that a broken PYNQ cannot make a board look like a PC.
DEVICE_TREE = Path("/proc/device-tree/compatible")


def present_board() -> str | None:
    """The name of the board whose processor this is, or None on any other machine."""
    if not DEVICE_TREE.exists():
        return None
    names = DEVICE_TREE.read_text().split("\0")
    return next((name for name in BOARDS if load_board(name).processor in names), None)


def open_bus(
    board: Board | str, bitstream: str | Path | None = None, design: Design | None = None
) -> Bus:
    """Load the core onto this board or, if this is no board, start it in simulation.

    A board that cannot be used is an error. `bitstream` defaults to the variable
    BANDTRACK_BITSTREAM, then to where `bandtrack build` writes. `design` defaults to the tracker.
    """
    board = load_board(board) if isinstance(board, str) else board
    design = design or tracker_design(board)
    present = present_board()
    if present is None:
        if bitstream is not None:
            raise BandtrackError(f"cannot load {bitstream}: this machine is not a Zynq board")
        from bandtrack_sim.library import simulator_library
        from bandtrack_sim.simulator import SimulatedBus

        return SimulatedBus(simulator_library(design))
    if present != board.name:
        raise BandtrackError(f"this is not a {board.title}: choose the board {present}")
    from bandtrack_host.fabric.pynq_bus import PynqBus

    path = bitstream or os.environ.get(BITSTREAM_VARIABLE) or board.build_folder / BITSTREAM_NAME
    return PynqBus(board, Path(path).expanduser(), design)
