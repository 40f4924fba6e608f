"""Several targets in one video, each with a tracker of its own."""

import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from types import MappingProxyType
from typing import Any, TypeVar

from bandtrack.arrays import Array
from bandtrack.catalogue import create_tracker
from bandtrack.errors import InputError, some
from bandtrack.tracker import Result, Tracker

MAX_TARGETS = 32
_Self = TypeVar("_Self", bound="MultiTracker")


class MultiTracker:
    """Targets share each frame and nothing else, so each has the boxes that it has alone.

    `make` gives a new tracker. The targets are shared among `threads`, by default one a core.
    """

    def __init__(self, make: Callable[[], Tracker], threads: int | None = None) -> None:
        if threads is not None and (not isinstance(threads, int) or threads < 1):
            raise InputError(f"threads is a whole number from 1, not {threads!r}")
        self._make, self._threads = make, threads or os.cpu_count() or 1
        self._spare: Tracker | None = make()  # so that a bad option is refused now
        self._trackers: dict[int, Tracker] = {}
        self._added = 0
        self._pool = ThreadPoolExecutor(self._threads)

    @property
    def trackers(self) -> Mapping[int, Tracker]:
        """Each target's tracker, for its `bands` and `response`."""
        return MappingProxyType(self._trackers)

    def check_room(self, more: int = 1) -> None:
        """Refuse if that many more targets cannot be added."""
        if len(self._trackers) + more > MAX_TARGETS:
            raise InputError(f"at most {MAX_TARGETS} targets can be tracked at once")

    def add(self, frame: Array, box: Iterable[float]) -> int:
        """Start a target at `box` in `frame`. Its number counts from 1, and is never used again."""
        self.check_room()
        self._check(frame)
        tracker = self._spare or self._make()
        tracker.init(frame, box)
        self._spare = None
        self._added += 1
        self._trackers[self._added] = tracker
        return self._added

    def remove(self, number: int) -> None:
        if number not in self._trackers:
            present = some(map(str, self._trackers)) or "none"
            raise InputError(f"there is no target {number!r}: the targets are {present}")
        del self._trackers[number]

    def update(self, frame: Array) -> dict[int, Result]:
        """Find every target in the next frame."""
        self._check(frame)
        numbers, results = list(self._trackers), {}

        def work(first: int) -> None:
            for number in numbers[first :: self._threads]:
                results[number] = self._trackers[number].update(frame)

        shares = min(self._threads, len(numbers))
        others = [self._pool.submit(work, first) for first in range(1, shares)]
        try:
            work(0)
        finally:
            wait(others)  # The caller may reuse the frame as soon as this returns.
        for share in others:
            share.result()
        return {number: results[number] for number in numbers}

    def close(self) -> None:
        """Drop the targets, and end the threads."""
        self._pool.shutdown()
        self._trackers.clear()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _check(self, frame: Array) -> None:
        """Refuse a wrong frame before any target has moved."""
        if self._trackers:
            next(iter(self._trackers.values())).check_frame(frame)


def create_multi_tracker(
    name: str = "fast", backend: str = "float", *, threads: int | None = None, **options: Any
) -> MultiTracker:
    """Track up to 32 targets. The other arguments are those of `create_tracker`."""
    if backend == "fpga":
        raise InputError("the fpga backend is bandtrack_host.FpgaMultiTracker")
    return MultiTracker(partial(create_tracker, name, backend, **options), threads)
