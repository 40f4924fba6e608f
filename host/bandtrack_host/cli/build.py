"""`bandtrack build`: a bitstream, by Vivado."""

from dataclasses import asdict
from pathlib import Path

import click

from bandtrack_host.cli import hardware, options
from bandtrack_host.cli.terminal import print_facts, print_json


@click.command("build")
@options.board_option
@options.config_option
@hardware.out_option
@options.json_option
def command(board: str, config: dict[str, int] | None, out: Path | None, as_json: bool) -> None:
    """Run Vivado to a .bit, a .hwh and the manifest that ties them. Negative slack fails."""
    from bandtrack_boards.board import BITSTREAM_NAME
    from bandtrack_boards.vivado import build_bitstream, find_vivado

    find_vivado()
    target, design = hardware.load_design("build", board, config)
    folder = out or target.build_folder
    outcome = build_bitstream(target, design, folder)
    print_facts(
        {
            "bitstream": f"{folder / BITSTREAM_NAME}, with its .hwh and .json",
            "set-up slack": f"{outcome.setup_slack_ns} ns at {target.clock_mhz} MHz",
            "hold slack": f"{outcome.hold_slack_ns} ns",
        }
    )
    if as_json:
        print_json({"board": target.name, "bitstream": folder / BITSTREAM_NAME, **asdict(outcome)})
