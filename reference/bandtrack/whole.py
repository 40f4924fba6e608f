"""Tracking a whole sequence in one call."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.box import Box
from bandtrack.catalogue import create_tracker
from bandtrack.errors import InputError
from bandtrack.sequences import Sequence, open_sequence
from bandtrack.tracker import Result, Tracker


class Track(list[Result]):
    """A result for each frame, the first one too."""

    @property
    def boxes(self) -> Floats:
        """N x 4, as `bandtrack.scoring.score` takes them."""
        return np.array([result.box for result in self], float)

    @property
    def confidence(self) -> Floats:
        return np.array([result.confidence for result in self], float)

    @property
    def found(self) -> Array:
        return np.array([result.found for result in self], bool)


def track(
    frames: Iterable[Array] | str | PathLike[str],
    box: Iterable[float] | None = None,
    tracker: str | Tracker = "fast",
    **options: Any,
) -> Track:
    """Follow `box`, or else the truth's first, through a sequence, its path, or any frames.

    `tracker` is one that you made, or a name, which goes to `create_tracker` with the `options`.
    """
    if isinstance(frames, str | PathLike):
        reading = {name: options.pop(name, None) for name in ("sensor", "camera")}
        frames = open_sequence(Path(frames), **reading)
    box = _first_box(frames) if box is None else box
    if isinstance(tracker, str):
        tracker = create_tracker(tracker, **options)
    elif options:
        raise InputError(f"give {', '.join(options)} when you make the tracker, or give its name")
    results = Track()
    for frame in frames:
        if results:
            results.append(tracker.update(frame))
        else:
            tracker.init(frame, box)
            results.append(Result(Box(*map(float, box)), 1.0))
    if not results:
        raise InputError("there are no frames to track")
    return results


def _first_box(frames: object) -> Iterable[float]:
    if isinstance(frames, Sequence):
        box: Iterable[float] | None = frames.first_box
    else:
        box = getattr(frames, "truth", [None])[0]
    if box is None:
        raise InputError("these frames have no first box: give box=(x, y, w, h)")
    return box
