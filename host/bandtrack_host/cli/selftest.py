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
    from bandtrack_host.fabric.multi import FpgaMultiTracker
    from bandtrack_host.fabric.selftest import CHECKS, SENSOR, STATISTICS, two_targets

    findings = {}
    with FpgaTracker(load_board(board, config), sensor=SENSOR) as fabric:
        checks = {
            n: c for n, c in CHECKS.items() if n != STATISTICS or fabric.board.core.statistics
        }
        with progress("checking", len(checks)) as advance:
            for name, check in checks.items():
                findings[name] = check(fabric)
                advance()
    with FpgaMultiTracker(fabric.board) as targets:
        findings["two targets"] = two_targets(targets)
    failed = [name for name, finding in findings.items() if finding]
    facts = {"board": fabric.board.name, "device": fabric.device}
    print_facts({**facts, **{name: finding or "equal" for name, finding in findings.items()}})
    if as_json:
        passed = {name: not finding for name, finding in findings.items()}
        print_json({**facts, "passed": not failed, "checks": passed})
    if failed:
        raise BandtrackError(f"the fabric differs from the model in: {'; '.join(failed)}")
