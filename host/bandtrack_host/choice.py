"""Which tracker runs, and where: one description for the commands and for stored results."""

from __future__ import annotations

import platform
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from bandtrack.catalogue import TRACKERS, check_pair, create_tracker
from bandtrack_boards import DEFAULT_BOARD, load_board

if TYPE_CHECKING:
    from bandtrack.sensor import Sensor
    from bandtrack.tracker import Tracker


def default_backend(tracker: str = "fast") -> str:
    """The fabric on a board, where numba is not installed; elsewhere float."""
    on_board = platform.machine() == "armv7l" or "xilinx" in platform.release()
    runs_there = tracker in TRACKERS and "fpga" in TRACKERS[tracker].backends
    return "fpga" if on_board and runs_there else "float"


@dataclass(frozen=True)
class TrackerChoice:
    """`options` are the tracker's own, such as `bands` and `select_frames`."""

    tracker: str = "fast"
    backend: str = "float"
    board: str = DEFAULT_BOARD
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_pair(self.tracker, self.backend)

    @property
    def settings(self) -> dict[str, Any]:
        """All that decides the boxes, for the record beside a result file."""
        from importlib.metadata import version

        board = {} if self.backend == "float" else {"board": self.board}
        return {
            "tracker": self.tracker,
            "backend": self.backend,
            **board,
            **self.options,
            "version": version("bandtrack"),
        }

    @contextmanager
    def open(self, sensor: Sensor | None = None) -> Iterator[Tracker]:
        """Make the tracker, and release the fabric afterwards if it ran there."""
        if self.backend == "fpga":
            from bandtrack_host import FpgaTracker

            with FpgaTracker(board=self.board, sensor=sensor, **self.options) as tracker:
                yield tracker
            return
        core = {"config": load_board(self.board).core} if self.backend == "fixed" else {}
        options = {**core, **self.options}
        made = create_tracker(self.tracker, self.backend, sensor=sensor, **options)
        if "numba" in sys.modules:
            from bandtrack_host.compiling import announce_compiling

            announce_compiling()
        yield made
