"""Targets that are added and removed while a video runs."""

import os
from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import TypeVar

import numpy as np

from bandtrack.arrays import Array
from bandtrack.errors import InputError, some
from bandtrack.multi.crew import Crew
from bandtrack.multi.worker import Remote
from bandtrack.tracker import Result, Tracker

MAX_TARGETS = 32
_Self = TypeVar("_Self", bound="MultiTracker")


class MultiTracker:
    """Targets share each frame and nothing else, so each has the boxes that it has alone.

    `make` gives a new tracker, which may move to another process if it is `portable`. The targets
    are spread over `cores`: by default, all.
    """

    def __init__(
        self, make: Callable[[], Tracker], cores: int | None = None, portable: bool = False
    ) -> None:
        if cores is not None and (not isinstance(cores, int) or cores < 1):
            raise InputError(f"cores is a whole number from 1, not {cores!r}")
        self._make, self._added = make, 0
        self._spare: Tracker | None = make()  # so that a bad option is refused now
        self._crew = Crew(min(cores or os.cpu_count() or 1, MAX_TARGETS), portable)

    @property
    def trackers(self) -> Mapping[int, Tracker | Remote]:
        """Each target's tracker, for its `bands` and `response`."""
        return MappingProxyType(self._crew.trackers)

    def check_room(self, more: int = 1) -> None:
        """Refuse if that many more targets cannot be added."""
        if len(self.trackers) + more > MAX_TARGETS:
            raise InputError(f"at most {MAX_TARGETS} targets can be tracked at once")

    def add(self, frame: Array, box: Iterable[float]) -> int:
        """Start a target at `box` in `frame`. Its number counts from 1, and is never used again."""
        self.check_room()
        self._check(frame)
        tracker = self._spare or self._make()
        tracker.init(frame, box)
        self._spare = None
        self._added += 1
        self._crew.trackers[self._added] = tracker
        return self._added

    def remove(self, number: int) -> None:
        if number not in self.trackers:
            present = some(map(str, self.trackers)) or "none"
            raise InputError(f"there is no target {number!r}: the targets are {present}")
        self._crew.remove(number)

    def update(self, frame: Array) -> dict[int, Result]:
        """Find every target in the next frame."""
        self._check(frame)
        return self._crew.update(np.asarray(frame))

    def close(self) -> None:
        """Drop the targets, and end the threads and workers."""
        self._crew.close()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _check(self, frame: Array) -> None:
        """Refuse a wrong frame before any target has moved."""
        if self.trackers:
            next(iter(self.trackers.values())).check_frame(frame)
