"""A file or a generated clip that plays at its own rate, as a live source does."""

import time
from collections.abc import Iterator
from itertools import chain, cycle
from pathlib import Path

from bandtrack.box import Box
from bandtrack.sensor import Sensor
from bandtrack.streams import Capture
from bandtrack.synthetic import generate

FRAME_RATE = 25.0  # where the source has none


class Playback:
    """Loses no frame: a tracker that is slower than `rate` slows the playing."""

    dropped = 0

    def __init__(self, captures: Iterator[Capture], rate: float | None) -> None:
        self._captures, self._period = captures, 1 / (rate or FRAME_RATE)
        self._due, self.ended = 0.0, False

    def poll(self, seconds: float) -> Capture | None:
        wait = self._due - time.perf_counter()
        time.sleep(min(max(wait, 0), seconds))
        if wait > seconds:
            return None
        # After a pause it goes on from now, and does not rush to catch up.
        self._due = time.perf_counter() if -wait > self._period else self._due
        self._due += self._period
        capture = next(self._captures, None)
        self.ended = capture is None
        return capture and capture._replace(arrived=time.perf_counter())


class Demo:
    """A generated clip that runs forwards and backwards without end."""

    name = "generated clip"
    sensor: Sensor | None = None
    files: tuple[Path, ...] = ()

    def __init__(self) -> None:
        self._clip = generate(frames=120, size=(256, 144), target=(24, 28), distractors=1)
        self.first_box = Box(*self._clip.truth[0].tolist())
        self.shape = self._clip.background.shape
        self.wavelengths = self._clip.wavelengths

    def captures(self) -> Iterator[Capture]:
        last = len(self._clip) - 1
        for number, index in enumerate(cycle(chain(range(last), range(last, 0, -1))), 1):
            yield Capture(number, self._clip[index], time.perf_counter())
