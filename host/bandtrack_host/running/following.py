"""Any number of targets through frames that come one at a time, for as long as they come."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from time import perf_counter

from bandtrack.box import Box
from bandtrack.multi import MultiTracker
from bandtrack.results.journal import Journal
from bandtrack.sequences import Sequence
from bandtrack.streams import Capture, Stream
from bandtrack.tracker import Result
from bandtrack_host.running.run import read_ahead


@contextmanager
def captures_of(source: Sequence | Stream) -> Iterator[Iterator[Capture]]:
    if isinstance(source, Stream):
        yield source.captures()
        return
    with read_ahead(source) as frames:
        numbered = zip(source.indices, frames, strict=True)
        yield (Capture(index + 1, pixels, perf_counter()) for index, pixels in numbered)


class Following:
    """`results` are those of the `latest` frame. Earlier ones are in the journal."""

    def __init__(self, targets: MultiTracker, journal: Journal, boxes: Iterable[Box]) -> None:
        self.targets, self.journal, self._boxes = targets, journal, list(boxes)
        targets.check_room(len(self._boxes))
        self.latest: Capture | None = None
        self.results: dict[int, Result] = {}
        self._updates, self._seconds = 0, 0.0

    def step(self, capture: Capture) -> None:
        """Track the next frame. The first boxes start in the first."""
        if self.latest is None:
            self.results = {
                self.targets.add(capture.pixels, box): Result(box, 1.0) for box in self._boxes
            }
        else:
            start = perf_counter()
            self.results = self.targets.update(capture.pixels)
            self._updates += 1
            # The first update loads the kernels, and counts only while it is the only one.
            self._seconds = perf_counter() - start + self._seconds * (self._updates > 2)
        self.latest = capture
        self.journal.add(capture.number, self.results)

    def add(self, box: Box) -> int:
        """Start another target in the latest frame."""
        assert self.latest is not None
        number = self.targets.add(self.latest.pixels, box)
        self.results = self.results | {number: Result(box, 1.0)}
        self.journal.add(self.latest.number, {number: self.results[number]})
        return number

    def remove(self, number: int) -> None:
        self.targets.remove(number)
        self.results = {other: one for other, one in self.results.items() if other != number}

    @property
    def fps(self) -> float | None:
        """Updates over their total time."""
        return max(self._updates - 1, 1) / self._seconds if self._updates else None
