"""The evidence that each board's core fits, and is pipelined for its clock. `make synth` runs it.

The whole core is synthesised, and each of its blocks routed. `bandtrack synth` also does both for
every part of those blocks, which takes twice as long and can find nothing more.
"""

from dataclasses import replace

import pytest

from bandtrack_boards import load_board
from bandtrack_boards.board import BOARDS, one_board_per_core
from bandtrack_boards.report import WHOLE, Row, missed_targets, narrowed
from bandtrack_boards.synthesis import PROXY_MHZ, place_and_route, synthesise
from bandtrack_hw.catalogue import BLOCKS
from bandtrack_hw.core import Core

TOP = (
    *("registers", "reader", "writer", "camera", "scheduler", "crop_reader", "statistics"),
    *("resample", "features", "filter"),
)
# The filter is routed with one lane, so those of its parts that lanes widen are routed apart.
WIDENED = ("correlate", "shift", "size", "similarity", "blend", "template", "train", "box_filter")


def routed_blocks():
    for board in map(load_board, one_board_per_core()):
        for block in TOP + WIDENED * (board.core.lanes > 1):
            yield pytest.param(board, block, id=f"{board.name}-{block}")


@pytest.mark.parametrize("board", list(map(load_board, BOARDS)), ids=BOARDS)
def test_the_core_fits_and_its_cells_are_quick_enough(board):
    estimate = synthesise(Core(board.core), board.family)
    print(estimate.resources, f"{estimate.delay.nanoseconds} ns")
    assert not list(missed_targets(Row(WHOLE, estimate, None), board)), estimate.delay.path


@pytest.mark.parametrize(("board", "block"), list(routed_blocks()))
def test_a_block_routes_on_the_proxy(board, block):
    config = replace(board.core, lanes=1) if narrowed(block, board) else board.core
    routed = place_and_route(BLOCKS[block](config))
    print(f"{routed.megahertz:.0f} MHz")
    assert routed.megahertz >= PROXY_MHZ, routed.path
