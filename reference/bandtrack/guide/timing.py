"""When a guide's answer comes: within its frame, beside the tracker, or some frames late."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from os import PathLike
from typing import TypeVar

from bandtrack.errors import InputError
from bandtrack.guide.nanotrack import NanoTrack
from bandtrack.guide.protocol import Guide, Looker, Starter
from bandtrack.guide.rules import Rules

_T = TypeVar("_T")


class InStep:
    """The update waits for the answer, so a run is repeatable."""

    lag = 0  # frames for which an answer is held back
    outlasts_frame = False  # so that the frame must be copied

    def __init__(self, guide: Guide | str | PathLike[str], rules: Rules | None = None) -> None:
        if isinstance(guide, str | PathLike):
            guide = NanoTrack(guide)
        if isinstance(guide, type) or not isinstance(guide, Looker | Starter):
            raise InputError(f"a guide is a folder, or an object with look or start, not {guide!r}")
        self.guide: Guide = guide
        self.rules = rules or Rules()

    def run(self, work: Callable[[], _T]) -> "Future[_T]":
        done: Future[_T] = Future()
        done.set_result(work())
        return done


class Beside(InStep):
    """For a live source: the guide has one thread for all its targets, and no update waits."""

    outlasts_frame = True

    def __init__(self, guide: Guide | str | PathLike[str], rules: Rules | None = None) -> None:
        super().__init__(guide, rules)
        self._thread = ThreadPoolExecutor(1, "guide")

    def run(self, work: Callable[[], _T]) -> "Future[_T]":
        return self._thread.submit(work)


class Late(InStep):
    """A repeatable simulation of `Beside`, in which each look takes so many `frames`."""

    outlasts_frame = True

    def __init__(
        self, guide: Guide | str | PathLike[str], frames: int, rules: Rules | None = None
    ) -> None:
        if not isinstance(frames, int) or frames < 0:
            raise InputError(f"a guide is late by a whole number of frames from 0, not {frames!r}")
        super().__init__(guide, rules)
        self.lag = frames
