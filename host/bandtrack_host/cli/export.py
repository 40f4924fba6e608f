"""`bandtrack export`: the core's Verilog and project files."""

from pathlib import Path

import click

from bandtrack_host.cli import hardware, options
from bandtrack_host.cli.terminal import print_json, say


@click.command("export")
@options.board_option
@options.config_option
@hardware.block_option
@hardware.out_option
@options.json_option
def command(
    board: str, config: dict[str, int] | None, block: str | None, out: Path | None, as_json: bool
) -> None:
    """Write the core's Verilog, C header, Vivado scripts, constraints and FuseSoC file."""
    target, design = hardware.load_design("export", board, config)
    from bandtrack_boards.export import export_block, export_core

    folder = out or target.build_folder
    if block is None:
        files = export_core(target, design, folder)
    else:
        files = export_block(design, block, folder)
    for path in files:
        say(str(path))
    if as_json:
        print_json({"board": target.name, "files": files})
