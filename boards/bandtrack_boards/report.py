"""A design's resources and timing, block by block, against a board's budget."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass, replace
from typing import Any

from bandtrack.errors import BandtrackError
from bandtrack_boards.board import Board
from bandtrack_boards.synthesis import PROXY_MHZ, Estimate, Routed, place_and_route, synthesise
from bandtrack_hw.catalogue import BLOCKS

WHOLE = "core"
# With more lanes it has more multipliers than the proxy part. Each of its parts is routed whole.
ROUTED_WITH_ONE_LANE = "filter"
# Routing is left out of the cell delay, and is given the other half of the period.
_CELL_SHARE = 0.5


@dataclass(frozen=True)
class Row:
    """`routed` is None if routing was not asked for, and the reason if it failed."""

    name: str
    estimate: Estimate
    routed: Routed | str | None


def measure(
    makers: Mapping[str, Callable[[], Any]],
    board: Board,
    route: bool,
    jobs: int,
    on_row: Callable[[Row], None],
) -> list[Row]:
    """A row for each maker. The one named WHOLE is not routed: an ECP5 is too small for it."""

    def one(name: str) -> Row:
        estimate = synthesise(makers[name](), board.family)
        if not route or name == WHOLE:
            return Row(name, estimate, None)
        narrow = replace(board.core, lanes=1)
        block = BLOCKS[name](narrow) if narrowed(name, board) else makers[name]()
        try:
            return Row(name, estimate, place_and_route(block))
        except BandtrackError as error:
            return Row(name, estimate, str(error))

    # Threads are enough, since each tool runs as a process.
    pool = ThreadPoolExecutor(jobs)
    try:
        # The whole takes longest, so it starts first.
        futures = {name: pool.submit(one, name) for name in sorted(makers, key=WHOLE.__ne__)}
        for future in as_completed(futures.values()):
            on_row(future.result())
    finally:
        pool.shutdown(cancel_futures=True)
    return [futures[name].result() for name in makers]


def narrowed(name: str, board: Board) -> bool:
    """Whether the proxy routes this block with fewer lanes than the board gives it."""
    return name == ROUTED_WITH_ONE_LANE and board.core.lanes > 1


def delay_limit(board: Board) -> float:
    return _CELL_SHARE * 1000 / board.clock_mhz


def allowance(board: Board) -> dict[str, float]:
    """How much of each resource the core may take."""
    return {kind: board.budget[kind] * size for kind, size in asdict(board.capacity).items()}


def missed_targets(row: Row, board: Board) -> Iterator[str]:
    used = asdict(row.estimate.resources)
    for kind, allowed in allowance(board).items():
        if used[kind] > allowed:
            yield f"{row.name} takes {used[kind]:g} {kind}, over the budget of {allowed:g}"
    delay = row.estimate.delay.nanoseconds
    if delay > delay_limit(board):
        yield f"{row.name} has {delay:.2f} ns of cell delay, over {delay_limit(board):.2f}"
    if isinstance(row.routed, str):
        yield f"{row.name} was not routed: {row.routed}"
    elif row.routed and row.routed.megahertz < PROXY_MHZ:
        yield f"{row.name} routes at {row.routed.megahertz:.1f} MHz on ECP5, under {PROXY_MHZ}"
