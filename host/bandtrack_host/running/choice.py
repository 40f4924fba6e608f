"""Which tracker runs, and where: one description for the commands and for stored results."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bandtrack.catalogue import TRACKERS, check_options, check_pair, create_tracker
from bandtrack.errors import InputError
from bandtrack_boards import DEFAULT_BOARD, device_tree, load_board

if TYPE_CHECKING:
    from bandtrack.multi import MultiTracker
    from bandtrack.sensor import Sensor
    from bandtrack.tracker import Tracker

# Of a core's configuration, these alone mean something without fixed point.
_FLOAT_KEYS = ("grid", "channels")


def configurable(tracker: str) -> bool:
    return tracker in TRACKERS and "fixed" in TRACKERS[tracker].backends


def guidable(tracker: str) -> bool:
    return tracker == "fast"


def default_backend(tracker: str = "fast", configured: bool = False) -> str:
    """The fabric on a board, and elsewhere float.

    Fixed takes float's place where there is no numba, or where word lengths are `configured`.
    """
    if tracker in TRACKERS and "fpga" in TRACKERS[tracker].backends and device_tree.on_zynq():
        return "fpga"
    wants_fixed = configured or find_spec("numba") is None
    return "fixed" if wants_fixed and configurable(tracker) else "float"


@dataclass(frozen=True)
class TrackerChoice:
    """`options` are the tracker's own, such as `bands` and `select_frames`.

    `config` has the fields of `CoreConfig` that are laid over the board's. `guide` is the
    folder of a network, which on a `live` source runs beside the tracker.
    """

    tracker: str = "fast"
    backend: str = "float"
    board: str = DEFAULT_BOARD
    options: Mapping[str, Any] = field(default_factory=dict)
    config: Mapping[str, int] = field(default_factory=dict)
    guide: Path | None = None
    live: bool = False

    def __post_init__(self) -> None:
        check_pair(self.tracker, self.backend)
        if self.config and not configurable(self.tracker):
            raise InputError(f"{self.tracker} has no fixed-point form, so it takes no --config")
        if self.guide and not guidable(self.tracker):
            raise InputError(f"--guide steers fast, and not {self.tracker}")

    @property
    def changes(self) -> dict[str, int]:
        """The part of `config` that this backend uses, and that differs from the board's."""
        return {
            name: value
            for name, value in sorted(self.config.items())
            if (self.backend != "float" or name in _FLOAT_KEYS)
            and value != getattr(load_board(self.board).core, name)
        }

    @property
    def settings(self) -> dict[str, Any]:
        """All that decides the boxes, for the record beside a result file."""
        from importlib.metadata import version

        board = {} if self.backend == "float" else {"board": self.board}
        return {
            "tracker": self.tracker,
            "backend": self.backend,
            **board,
            **({"config": self.changes} if self.changes else {}),
            **self.options,
            **self._guide_settings,
            "version": version("bandtrack"),
        }

    @contextmanager
    def open_many(self, sensor: Sensor | None = None) -> Iterator[MultiTracker]:
        """As `open`, for targets that come and go."""
        from bandtrack.multi import MultiTracker

        if self.backend == "fpga":
            from bandtrack_host import FpgaMultiTracker

            with FpgaMultiTracker(sensor=sensor, **self._fabric_options()) as targets:
                yield targets
        else:
            # A guide's thread cannot move to another process.
            portable = not (self.guide and self.live)
            with MultiTracker(lambda: self._create(sensor), portable=portable) as many:
                yield many

    @contextmanager
    def open(self, sensor: Sensor | None = None) -> Iterator[Tracker]:
        """Make the tracker, and release the fabric afterwards if it ran there."""
        if self.backend == "fpga":
            from bandtrack_host import FpgaTracker

            with FpgaTracker(sensor=sensor, **self._fabric_options()) as tracker:
                yield tracker
        else:
            yield self._create(sensor)

    @property
    def _guide_settings(self) -> dict[str, Any]:
        if self.guide is None:
            return {}
        from bandtrack.guide.network import digest

        return {"guide": digest(self.guide), **({"guide_beside": True} if self.live else {})}

    @cached_property
    def _own_options(self) -> Mapping[str, Any]:
        """Kept, so that a live source's targets share one thread for their guide."""
        if self.guide is None:
            return self.options
        from bandtrack.guide import Beside

        return {**self.options, "guide": Beside(self.guide) if self.live else self.guide}

    def _fabric_options(self) -> dict[str, Any]:
        from bandtrack.trackers.fast import OPTIONS

        check_options(self.tracker, self.options, OPTIONS)
        return {"board": load_board(self.board, self.changes), **self._own_options}

    def _create(self, sensor: Sensor | None) -> Tracker:
        wanted = self.backend == "fixed" or self.changes
        core = {"config": load_board(self.board, self.changes).core} if wanted else {}
        options = {**core, **self._own_options}
        made = create_tracker(self.tracker, self.backend, sensor=sensor, **options)
        if "numba" in sys.modules:
            from bandtrack_host.running.compiling import announce_compiling

            announce_compiling()
        return made
