"""`bandtrack synth`: resources and timing, from open tools."""

from __future__ import annotations

import time
from dataclasses import asdict
from itertools import count
from typing import TYPE_CHECKING, Any

import click

from bandtrack.errors import BandtrackError
from bandtrack_host.cli import hardware, options
from bandtrack_host.cli.terminal import note, print_json, print_table, say

if TYPE_CHECKING:
    from bandtrack_boards import Board
    from bandtrack_boards.report import Row


@click.command("synth")
@options.board_option
@options.config_option
@hardware.block_option
@click.option("--no-route", is_flag=True, help="Skip placing and routing, the slowest part.")
@click.option("--check", is_flag=True, help="Fail if a target is missed.")
@click.option(
    "--jobs", type=click.IntRange(1), default=2, show_default=True, help="Tools to run at once."
)
@options.json_option
def command(
    board: str,
    config: dict[str, int] | None,
    block: str | None,
    no_route: bool,
    check: bool,
    jobs: int,
    as_json: bool,
) -> None:
    """Estimate the resources and timing of the core and of each block, against the board."""
    target, design = hardware.load_design("synth", board, config)
    from bandtrack_boards.report import WHOLE, measure, missed_targets, narrowed

    if block is None:
        makers = {**design.blocks(), WHOLE: design.core}
    else:
        makers = dict([design.block(block)])
    note(f"synthesising {', '.join(makers)}; this can take minutes")
    start, done = time.monotonic(), count(1)

    def tell(row: Row) -> None:
        click.echo(
            progress_line(row.name, next(done), len(makers), time.monotonic() - start), err=True
        )

    rows = measure(makers, target, not no_route, jobs, tell)
    missed = [text for row in rows for text in missed_targets(row, target)]
    _show(rows, target)
    for text in missed:
        say(f"missed: {text}")
    if as_json:
        each = {
            row.name: {**_figures(row), "ecp5_one_lane": narrowed(row.name, target)} for row in rows
        }
        facts = {"board": target.name, "part": target.part, "clock_mhz": target.clock_mhz}
        limits = {"capacity": asdict(target.capacity), "missed": missed}
        print_json({**facts, **each[rows[-1].name], **limits, "blocks": each})
    if check and missed:
        raise BandtrackError(f"{len(missed)} target(s) missed; the first: {missed[0]}")


def progress_line(name: str, done: int, total: int, seconds: float) -> str:
    """The estimate takes the rest to be as slow as those so far."""
    line = f"[{done}/{total}] {name}, after {seconds:.0f} s"
    return line if done == total else f"{line}; roughly {seconds * (total / done - 1):.0f} s left"


def _figures(row: Row) -> dict[str, Any]:
    routed = None if isinstance(row.routed, str) else row.routed
    return {
        **asdict(row.estimate.resources),
        "cell_delay_ns": row.estimate.delay.nanoseconds,
        "critical_path": row.estimate.delay.path,
        "ecp5_mhz": routed and round(routed.megahertz, 1),
        "ecp5_critical_path": routed and routed.path,
    }


def _show(rows: list[Row], board: Board) -> None:
    from bandtrack_boards.report import allowance, delay_limit, narrowed
    from bandtrack_boards.synthesis import PROXY_MHZ

    capacity = asdict(board.capacity)
    lines = []
    for row in rows:
        figures = _figures(row)
        amounts = [f"{figures[kind]:,g}" for kind in capacity]
        lines.append(
            [row.name, *amounts, f"{figures['cell_delay_ns']:.2f}", figures["ecp5_mhz"] or ""]
        )
    used = _figures(rows[-1])
    shares = [f"{used[kind] / size:.0%}" if size else "" for kind, size in capacity.items()]
    allowed = [f"{int(amount):,}" for amount in allowance(board).values()]
    lines.append([f"of the {board.title}", *shares, "", ""])
    lines.append(["target", *allowed, f"{delay_limit(board):.2f}", PROXY_MHZ])
    print_table(("", "LUT", "FF", "DSP", "BRAM36", "URAM", "cell ns", "ECP5 MHz"), lines)
    say(f"Longest path of {rows[-1].name}: {' > '.join(rows[-1].estimate.delay.path)}")
    say("Estimates by Yosys, without the interconnect. Cell delay is of 7-series cells, unrouted.")
    say("ECP5 (grade 8) is a proxy. Only Vivado can say that timing is met.")
    for row in rows:
        if row.routed and narrowed(row.name, board):
            say(f"{row.name} was routed with one lane, since the ECP5 has too few multipliers.")
