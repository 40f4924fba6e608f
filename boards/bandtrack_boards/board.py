"""The boards, each described by the folder of its name. This imports no HDL tools."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import tomli

from bandtrack.errors import InputError
from bandtrack_firmware.register_map import ADDRESS_BITS

if TYPE_CHECKING:
    from bandtrack.fixed.config import CoreConfig
    from bandtrack.fixed.config_file import ConfigSource

_HOME = Path(__file__).parent
BOARDS = tuple(sorted(path.parent.name for path in _HOME.glob("*/board.toml")))
DEFAULT_BOARD = "pynq-z2"
BITSTREAM_NAME = "bandtrack.bit"
# The core's name in the block design, and so in the overlay.
CELL_NAME = "tracker"


@dataclass(frozen=True)
class Resources:
    """Amounts of a part. An 18-kbit RAM counts as half a `bram36`."""

    lut: int
    ff: int
    dsp: int
    bram36: float
    uram: int


@dataclass(frozen=True)
class Board:
    """The core runs at `clock_mhz`, made from the processor's `source_mhz`.

    `budget` is the share of each resource that the core may take.
    """

    name: str
    title: str
    part: str
    family: str
    processor: str
    device_tree_names: Sequence[str]
    board_files: str
    clock_mhz: int
    source_mhz: int
    control_address: int
    capacity: Resources
    budget: Mapping[str, float]
    core_table: Mapping[str, int]

    @property
    def interrupts_address(self) -> int:
        """That of the block design's interrupt controller, which follows the core's registers."""
        return self.control_address + (1 << ADDRESS_BITS)

    @property
    def processor_script(self) -> Path:
        """The part of the block design that sets up the Zynq."""
        return _HOME / "processors" / f"{self.processor.removeprefix('xlnx,')}.tcl"

    @property
    def build_folder(self) -> Path:
        """Where `export` and `build` write, and the driver looks, unless told otherwise."""
        return Path("build") / self.name

    @cached_property
    def core(self) -> CoreConfig:
        from bandtrack.fixed.config import CoreConfig

        return CoreConfig(**self.core_table)


def load_board(name: str = DEFAULT_BOARD, config: ConfigSource = None) -> Board:
    """The board, with `config` laid over its own configuration of the core.

    Unless `config` sets the lanes, they are as many of the board's as divide its pairs of channels.
    """
    if name.lower() not in BOARDS:
        raise InputError(f"unknown board {name!r}: choose from {', '.join(BOARDS)}")
    name = name.lower()
    table = tomli.loads((_HOME / name / "board.toml").read_text())
    capacity, core = Resources(**table.pop("capacity")), table.pop("core")
    if config is not None:
        from bandtrack.fixed.config import CoreConfig
        from bandtrack.fixed.config_file import read_changes

        changes = read_changes(config)
        if "lanes" in core:
            pairs = CoreConfig(**changes).pairs
            core["lanes"] = max(n for n in range(1, core["lanes"] + 1) if pairs % n == 0)
        core |= changes
    return Board(name=name, capacity=capacity, core_table=core, **table)


def one_board_per_core() -> list[str]:
    """For long runs: boards that configure the core alike have the same Verilog."""
    return sorted({load_board(name).core: name for name in BOARDS}.values())
