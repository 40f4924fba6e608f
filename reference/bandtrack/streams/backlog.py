"""The frames that wait between a source's thread and the tracker."""

import threading
from collections import deque
from typing import NamedTuple

from bandtrack.arrays import Array

DEPTH = 4  # frames, once the tracker keeps up
# While the tracker loads, this much may wait, or the target would be gone before it starts.
START_BYTES, START_FRAMES = 128 * 2**20, 256
_STARTED = 3  # frames taken


class Capture(NamedTuple):
    """`number` counts from 1, dropped frames too. `arrived` is a `time.perf_counter()`."""

    number: int
    pixels: Array
    arrived: float


class Backlog:
    """When it is full, a source that `drops` loses its oldest frames, and any other waits."""

    def __init__(self, drops: bool) -> None:
        self._drops, self._changed = drops, threading.Condition()
        self._waiting: deque[Capture] = deque()
        self._room, self._taken = START_FRAMES if drops else DEPTH, 0
        self.dropped = 0
        self.closed = False

    def put(self, capture: Capture, early: float = 0) -> None:
        """A frame that is `early` by some seconds, as a recording's are, may wait that long."""
        with self._changed:
            self._room = min(self._room, max(START_BYTES // capture.pixels.nbytes, DEPTH))
            limit = DEPTH if early > 0 else self._room
            self._changed.wait_for(
                lambda: self.closed or len(self._waiting) < limit, early if self._drops else None
            )
            if len(self._waiting) >= self._room and self._taken >= _STARTED:
                self._room = DEPTH  # It is not catching up, so old frames only add delay.
            while len(self._waiting) >= self._room and not self.closed:
                # The first frame stays, because the first box is in it.
                del self._waiting[0 if self._taken else 1]
                self.dropped += 1
            if not self.closed:
                self._waiting.append(capture)
            self._changed.notify_all()

    def take(self, seconds: float) -> Capture | None:
        """The oldest frame, or None if none comes in that time, or it is closed and empty."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self.closed, seconds)
            if not self._waiting:
                return None
            self._taken += 1
            capture = self._waiting.popleft()
            if self._taken >= _STARTED:
                self._room = min(self._room, len(self._waiting) + DEPTH)
            self._changed.notify_all()
            return capture

    def close(self) -> None:
        """Accept no more frames. Those that wait can still be taken."""
        with self._changed:
            self.closed = True
            self._changed.notify_all()
