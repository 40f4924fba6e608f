"""The files that another tool needs to use the core."""

from __future__ import annotations

import re
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

import jinja2

from bandtrack import output
from bandtrack_boards import scripts
from bandtrack_boards.board import CELL_NAME, Board
from bandtrack_boards.design import Design
from bandtrack_firmware.listings import c_header
from bandtrack_firmware.register_map import ADDRESS_BITS
from bandtrack_firmware.saved_track import FRAME_LAYOUT
from bandtrack_firmware.workspace_header import c_workspace
from bandtrack_hw.axi.top import TOP, top_verilog
from bandtrack_hw.verilog import to_verilog

_TEMPLATES = Path(__file__).with_name("templates")
# What a port's attribute tells Vivado: the kind of its interface, and that interface's name.
_INTERFACE = re.compile(r'X_INTERFACE_INFO = "xilinx\.com:(\w+:\w+):\S+ (\w+) ')


def export_core(board: Board, design: Design, folder: Path) -> list[Path]:
    """Write the Verilog, C files, Tcl, constraints and FuseSoC file. None holds a path."""
    output.check_output(folder / f"{TOP}.v")
    verilog = top_verilog(design.core())
    interfaces = {name: kind for kind, name in _INTERFACE.findall(verilog)}
    values = {
        "board": board,
        "top": TOP,
        "cell": CELL_NAME,
        "window": f"{1 << ADDRESS_BITS - 10}K",
        "processor": board.processor_script.read_text(),
        "interfaces": interfaces,
        "masters": sorted(name for name in interfaces if name.startswith("m_axi")),
        "frame_layout": FRAME_LAYOUT,
        "clock": next(name for name, kind in interfaces.items() if kind == "signal:clock"),
        "version": version("bandtrack"),
    }
    templates = jinja2.Environment(undefined=jinja2.StrictUndefined, keep_trailing_newline=True)
    files = {f"{TOP}.v": verilog, f"{TOP}.h": c_header(design.registers)}
    if design.config is not None:
        files[f"{TOP}_workspace.h"] = c_workspace(design.config)
    for path in sorted(_TEMPLATES.glob("bandtrack*")):
        if path.suffix == ".c" and design.config is None:
            continue
        files[path.name] = templates.from_string(path.read_text()).render(values)
    return _write(folder, files)


def export_block(design: Design, name: str, folder: Path) -> list[Path]:
    """Write one block as the module `bandtrack_<name>`."""
    name, make = design.block(name)
    module = f"{TOP}_{name.replace('-', '_')}"
    return _write(folder, {f"{module}.v": to_verilog(make(), module)})


def _write(folder: Path, files: Mapping[str, str]) -> list[Path]:
    for name, text in files.items():
        write = scripts.write_script if name.endswith(scripts.SUFFIXES) else output.write_text
        write(folder / name, text)
    return [folder / name for name in files]
