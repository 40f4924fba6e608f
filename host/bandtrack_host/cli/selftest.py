"""`bandtrack selftest`: the fabric against the fixed-point model."""

from __future__ import annotations

import click

from bandtrack.errors import BandtrackError
from bandtrack_host.cli import options
from bandtrack_host.cli.terminal import print_facts, print_json, progress


@click.command("selftest")
@options.board_option
@options.config_option
@options.json_option
def command(board: str, config: dict[str, int] | None, as_json: bool) -> None:
    """Run generated frames through the fabric and the fixed-point model, and demand equality."""
    from bandtrack_boards import load_board
    from bandtrack_host.fabric.driver import FpgaTracker
    from bandtrack_host.fabric.selftest import CHECKS, SENSOR

    findings = {}
    with FpgaTracker(load_board(board, config), sensor=SENSOR) as fabric:
        with progress("checking", len(CHECKS)) as advance:
            for name, check in CHECKS.items():
                findings[name] = check(fabric)
                advance()
    failed = [name for name, finding in findings.items() if finding]
    facts = {"board": fabric.board.name, "device": fabric.device}
    print_facts({**facts, **{name: finding or "equal" for name, finding in findings.items()}})
    if as_json:
        checks = {name: not finding for name, finding in findings.items()}
        print_json({**facts, "passed": not failed, "checks": checks})
    if failed:
        raise BandtrackError(f"the fabric differs from the model in: {'; '.join(failed)}")
