"""Verilated cores for the tests."""

from dataclasses import asdict, replace
from functools import cache

from bandtrack.fixed.config import TINY
from bandtrack_boards import load_board
from bandtrack_boards.design import tracker_design
from bandtrack_sim.library import simulator_library
from bandtrack_sim.simulator import Memory, SimulatedBus

# Quick to build and to run, and with no word length of the default's.
_SMALL = replace(
    TINY,
    bus_bits=128,
    ports=3,
    max_bands=25,
    word_bits=16,
    twiddle_bits=14,
    guard_bits=4,
    interpolation_bits=4,
    lanes=3,
)
SMALL = replace(load_board("zcu104"), core_table=asdict(_SMALL))


@cache
def _library(name, core):
    return simulator_library(tracker_design(replace(load_board(name), core_table=asdict(core))))


def simulate(board, **memory):
    return SimulatedBus(_library(board.name, board.core), Memory(**memory))
