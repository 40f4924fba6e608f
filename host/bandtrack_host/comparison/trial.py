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
from bandtrack.fixed.core import CoreModel
from bandtrack.scoring import centre_errors, overlaps
from bandtrack.trackers.fast.tracker import FastTracker, fixed_measure
from bandtrack_boards import Board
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
) -> Trial:
    """Track with `fast` and its `options` on each backend, each following its own boxes."""
    with ExitStack() as stack:
        checked = stack.enter_context(closing(CheckedCore(board))) if rtl else None
        measure = fixed_measure(board.core)
        if checked:
            engine = Lockstep(checked.model, checked)
            measure = partial(statistics.measure, sums=checked.band_sums)
        else:
            model = CoreModel(board.core)
            engine = Lockstep(model, model)
        trackers = {
            "float": create_tracker("fast", config=board.core, **options),
            "fixed": FastTracker(engine, measure=measure, **options),
        }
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
