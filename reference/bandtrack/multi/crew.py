"""Spreading targets over the cores: on threads at first, and in a long run on processes."""

import pickle
from concurrent.futures import ThreadPoolExecutor, wait
from time import perf_counter

import numpy as np

from bandtrack.arrays import Array
from bandtrack.multi.worker import AVAILABLE, Remote, SharedFrame, Worker
from bandtrack.tracker import Result, Tracker

# Workers take a second or two to start, so a short run has none.
LONG_RUN = 0.25  # seconds in updates that were worth sharing
# What it costs to hand a frame over: seconds, and seconds a byte.
HANDOVER, COPY = 1e-3, 0.5e-9


class Crew:
    """Owns the `trackers`, some of which may be stand-ins for those in workers."""

    def __init__(self, cores: int, portable: bool) -> None:
        self.trackers: dict[int, Tracker | Remote] = {}
        self._cores, self._may_hire = cores, portable and AVAILABLE and cores > 1
        self._pool = ThreadPoolExecutor(cores)
        self._workers: list[Worker] = []
        self._shared: SharedFrame | None = None
        self._updates, self._seconds = 0, 0.0

    def update(self, frame: Array) -> dict[int, Result]:
        began, results = perf_counter(), dict[int, Result]()
        busy = self._balance(frame)
        if busy:
            self._on_workers(busy, frame, results)
        else:
            self._on_threads(frame, results)
            self._consider_hiring(frame, perf_counter() - began)
        return {number: results[number] for number in self.trackers}

    def remove(self, number: int) -> None:
        if isinstance(tracker := self.trackers.pop(number), Remote):
            tracker.recall()

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
        self._pool.shutdown()
        self._workers.clear()
        self.trackers.clear()

    def _here(self) -> dict[int, Tracker]:
        return {n: one for n, one in self.trackers.items() if not isinstance(one, Remote)}

    def _on_threads(self, frame: Array, results: dict[int, Result]) -> None:
        here = list(self._here().items())

        def work(first: int) -> None:
            results.update((n, one.update(frame)) for n, one in here[first :: self._cores])

        others = [self._pool.submit(work, i) for i in range(1, min(self._cores, len(here)))]
        try:
            work(0)
        finally:
            wait(others)  # The caller may reuse the frame as soon as this returns.
        for share in others:
            share.result()

    def _on_workers(self, busy: list[Worker], frame: Array, results: dict[int, Result]) -> None:
        assert self._shared is not None
        self._shared.pixels[...] = frame
        for worker in busy:
            worker.send("update")
        results.update((number, one.update(frame)) for number, one in self._here().items())
        for worker in busy:
            for number, (result, bands) in worker.receive().items():
                results[number] = result
                if isinstance(remote := self.trackers[number], Remote):
                    remote.bands = bands

    def _consider_hiring(self, frame: Array, seconds: float) -> None:
        self._updates += 1
        useful = int(seconds / (HANDOVER + COPY * frame.nbytes))
        wanted = min(self._cores - 1, len(self.trackers) - 1, useful)
        # The first update loads the kernels, which says nothing about the rest.
        self._seconds += seconds * (wanted > 0 and self._updates > 1)
        if not self._may_hire or wanted < 1 or self._seconds < LONG_RUN:
            return
        self._may_hire = False
        pickled = pickle.dumps(next(iter(self._here().values())))
        try:
            shared = self._shared = SharedFrame(frame)
            shared.pixels[...] = frame
            for worker in (Worker(shared) for _ in range(wanted)):
                self._workers.append(worker)
                worker.start(pickled, shared)
        except OSError:
            return  # The system has no room for another process, and threads still work.

    def _balance(self, frame: Array) -> list[Worker]:
        """Deal the targets evenly among this process and the workers that are ready for them."""
        fits = self._shared is not None and self._shared.layout == (frame.shape, frame.dtype)
        ready = [worker for worker in self._workers if worker.ready]
        places: list[Worker | None] = [None, *(ready if fits else [])]
        shares = np.array_split(list(self.trackers), len(places))
        for place, share in zip(places, shares, strict=True):
            for number in share.tolist():
                tracker = self.trackers[number]
                if isinstance(tracker, Remote) and tracker.worker is not place:
                    tracker = self.trackers[number] = tracker.recall()
                if place is not None and not isinstance(tracker, Remote):
                    self.trackers[number] = Remote(place, number, tracker)
        return [place for place, share in zip(places, shares, strict=True) if place and len(share)]
