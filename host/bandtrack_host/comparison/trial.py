"""One sequence through float, fixed point and perhaps the RTL, in one reading of its frames."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.box import Box
from bandtrack.catalogue import create_tracker
from bandtrack.fixed import statistics
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.core import CoreModel
from bandtrack.fixed.statistics import fixed_measure
from bandtrack.scoring import centre_errors, overlaps
from bandtrack.tracker import Tracker
from bandtrack.trackers.bacf.presets import ON_CORE_GRID, choose_preset
from bandtrack.trackers.bacf.tracker import BacfTracker
from bandtrack.trackers.fast.tracker import FastTracker
from bandtrack_boards import Board
from bandtrack_host.comparison.bacf_lockstep import BacfLockstep
from bandtrack_host.comparison.errors import StageError
from bandtrack_host.comparison.lockstep import Lockstep
from bandtrack_host.comparison.rtl import CheckedCore, Mismatch

BACKENDS = ("float", "fixed")


@dataclass(frozen=True)
class Trial:
    """`boxes` and `bands` are by backend. `errors` has each frame's after the first, by stage.

    A `mismatch` ends the trial, in the frame after those that have boxes.
    """

    boxes: dict[str, Floats]
    bands: dict[str, tuple[int, ...]]
    errors: list[dict[str, StageError]]
    rtl_words: int
    mismatch: Mismatch | None

    @property
    def distances(self) -> Floats:
        """Between the centres of the float and the fixed box, in pixels."""
        return centre_errors(self.boxes["fixed"], self.boxes["float"])

    @property
    def overlaps(self) -> Floats:
        return overlaps(self.boxes["fixed"], self.boxes["float"])


def run_trial(
    frames: Iterable[Array],
    box: Box,
    board: Board,
    options: Mapping[str, Any],
    rtl: bool = False,
    on_frame: Callable[[], object] = lambda: None,
    name: str = "fast",
) -> Trial:
    """Run the named tracker with `options` on each backend, each following its own boxes."""
    with ExitStack() as stack:
        checked = stack.enter_context(closing(CheckedCore(board))) if rtl else None
        engine, fixed = _shadowed(name, board.core, options, checked)
        trackers = {"float": create_tracker(name, config=board.core, **options), "fixed": fixed}
        boxes, errors, mismatch = [], [], None
        try:
            for index, frame in enumerate(frames):
                if index:
                    engine.errors = {}
                    boxes.append([tracker.update(frame).box for tracker in trackers.values()])
                    errors.append(engine.errors)
                else:
                    for tracker in trackers.values():
                        tracker.init(frame, box)
                    boxes.append([box, box])
                on_frame()
        except Mismatch as found:
            mismatch = found
    tracks = np.array(boxes, float).reshape(-1, len(BACKENDS), 4).swapaxes(0, 1)
    return Trial(
        dict(zip(BACKENDS, tracks, strict=True)),
        {} if mismatch else {name: tracker.bands for name, tracker in trackers.items()},
        errors,
        checked.words if checked else 0,
        mismatch,
    )


def _shadowed(
    name: str, config: CoreConfig, options: Mapping[str, Any], checked: CheckedCore | None
) -> tuple[Lockstep | BacfLockstep, Tracker]:
    """What gathers the stages' errors, and the fixed tracker that runs on it."""
    measure = fixed_measure(config)
    if name == ON_CORE_GRID:
        preset = choose_preset(name, options)
        both = BacfLockstep(preset, config)
        return both, BacfTracker(both, preset, options.get("sensor"), config.grid, measure)
    model = checked.model if checked else CoreModel(config)
    engine = Lockstep(model, checked or model)
    if checked:
        measure = partial(statistics.measure, sums=checked.band_sums)
    return engine, FastTracker(engine, measure=measure, **options)
