"""The tracking behind the page. It publishes what it sees, and never waits for a viewer."""

import queue
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from time import perf_counter
from typing import NamedTuple, Protocol

from bandtrack.box import Box
from bandtrack.errors import BandtrackError, InputError
from bandtrack.streams import Capture
from bandtrack.tracker import Result
from bandtrack_host.running.following import Following

TRACE = 150  # frames of confidence that a target keeps
TIMED = 50  # frames that the rate and the delay are taken over
_POLL = 0.02  # seconds that an order may wait while no frame comes


class Feed(Protocol):
    ended: bool

    @property
    def dropped(self) -> int: ...

    def poll(self, seconds: float) -> Capture | None: ...


class Target(NamedTuple):
    result: Result
    bands: tuple[int, ...]
    trace: tuple[Result, ...]


class Snapshot(NamedTuple):
    capture: Capture
    targets: Mapping[int, Target]
    paused: bool
    ended: str | None  # why, once it has
    dropped: int
    # When each of the latest frames had its boxes, and the seconds since it arrived.
    timings: tuple[tuple[float, float], ...]


class Session:
    """`run` tracks on the caller's thread. Other threads read `snapshot`, and call `order`."""

    def __init__(
        self,
        feed: Feed,
        following: Following,
        paused: bool = False,
        write: Callable[[int, Mapping[int, Result]], object] = lambda frame, results: None,
    ) -> None:
        self._feed, self.following, self._paused, self._write = feed, following, paused, write
        self._orders: queue.SimpleQueue[tuple[Callable[[], object], Future[None]]]
        self._orders = queue.SimpleQueue()
        self._traces: dict[int, deque[Result]] = {}
        self._timings: deque[tuple[float, float]] = deque(maxlen=TIMED)
        self._steps, self._stopped = 1, False  # The first frame shows even if it is paused.
        self._ended: str | None = None
        self.failure: BandtrackError | None = None
        self.snapshot: Snapshot | None = None
        self.on_change: Callable[[], object] = lambda: None

    def run(self, on_end: Callable[[str], object] = lambda reason: None) -> None:
        """Track until `stop`. When the source ends, its last frame stays on show."""
        while not self._stopped:
            playing = self._ended is None and (self._steps > 0 or not self._paused)
            self._obey(wait=not playing)
            if playing and (self._steps or not self._paused):
                self._advance()
                if self._ended is not None:
                    on_end(self._ended)

    def order(self, action: Callable[[], object]) -> "Future[None]":
        """Have one of the methods below called between two frames."""
        done: Future[None] = Future()
        self._orders.put((action, done))
        return done

    def add(self, box: Box) -> None:
        if self.following.latest is None or self._ended is not None:
            raise InputError("there are no frames to follow a new target through")
        number = self.following.add(box)
        self._note({number: self.following.results[number]})

    def remove(self, number: int) -> None:
        self.following.remove(number)
        del self._traces[number]

    def pause(self, paused: bool) -> None:
        self._paused, self._steps = paused, int(self.following.latest is None)
        self._timings.clear()

    def step(self) -> None:
        self._paused, self._steps = True, self._steps + 1

    def stop(self) -> None:
        self._stopped = True

    def _obey(self, wait: bool) -> None:
        try:
            action, done = self._orders.get(wait, _POLL)
        except queue.Empty:
            return
        if not done.set_running_or_notify_cancel():
            return
        try:
            action()
        except BandtrackError as error:
            done.set_exception(error)
        else:
            self._publish()
            done.set_result(None)

    def _advance(self) -> None:
        try:
            if (capture := self._feed.poll(_POLL)) is not None:
                self.following.step(capture)
                now = perf_counter()
                self._timings.append((now, now - capture.arrived))
                self._steps = max(self._steps - 1, 0)
                self._note(self.following.results)
            elif self._feed.ended:
                self._ended = "the source ended"
            else:
                return
        except BandtrackError as error:
            if self.snapshot is None:
                raise
            self.failure, self._ended = error, str(error)
        self._publish()

    def _note(self, results: Mapping[int, Result]) -> None:
        assert self.following.latest is not None
        self._write(self.following.latest.number, results)
        for number, result in results.items():
            self._traces.setdefault(number, deque(maxlen=TRACE)).append(result)

    def _publish(self) -> None:
        run = self.following
        if run.latest is None:
            return
        targets = {
            number: Target(result, run.targets.trackers[number].bands, tuple(self._traces[number]))
            for number, result in run.results.items()
        }
        state = self._paused, self._ended, self._feed.dropped, tuple(self._timings)
        self.snapshot = Snapshot(run.latest, targets, *state)
        self.on_change()
