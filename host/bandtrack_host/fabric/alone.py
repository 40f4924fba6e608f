"""Tracks whose whole loop runs in the fabric, and the one core that they share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import NamedTuple

from bandtrack.box import Box
from bandtrack.fixed.conversion import coefficients
from bandtrack.frame import Frame
from bandtrack.pipeline.engine import Setup
from bandtrack.tracker import Result
from bandtrack.trackers.fast.control import Reach, reach
from bandtrack.trackers.fast.digitise import Digitiser
from bandtrack.trackers.fast.loop import Loop
from bandtrack.trackers.fast.settings import Settings
from bandtrack.trackers.fast.state import TrackState
from bandtrack_firmware.frame_store import Part, Placement
from bandtrack_firmware.jobs import Entry, JobDriver
from bandtrack_firmware.workspace import SATURATED
from bandtrack_host.fabric.meter import Meter


class _Request(NamedTuple):
    frame: Frame
    digitise: Digitiser
    reach: Reach


class SharedCore:
    """Gathers the targets' requests for one frame into as few jobs as it can.

    That is one, unless the frame must be scaled to 16 bits, which each target does in its own way.
    """

    def __init__(self, jobs: JobDriver, meter: Meter) -> None:
        self.jobs, self.meter = jobs, meter
        self._requests: dict[int, _Request] = {}
        self._entries: dict[int, Entry] = {}
        self._running = self._gathering = False

    def request(self, slot: int, frame: Frame, digitise: Digitiser, wanted: Reach) -> None:
        self._requests[slot] = _Request(frame, digitise, wanted)
        if not self._gathering:
            self._launch()

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """Requests wait for each other inside this block. Elsewhere, each starts a job at once."""
        self._gathering = True
        try:
            yield
        finally:
            self._gathering = False

    def _launch(self) -> None:
        """Start a job for the first request, and for all that can share it."""
        slot, first = next(iter(self._requests.items()))
        slots = [slot]
        if first.digitise.passes(first.frame):
            slots = [n for n, other in self._requests.items() if other.digitise.passes(other.frame)]
        reaches = [self._requests.pop(n).reach for n in slots]
        self.jobs.prepare()
        began = perf_counter()
        placement = self._place(first, reaches)
        self.jobs.core.copy_seconds += perf_counter() - began
        self._running = True
        self.jobs.start(slots, placement)

    def entry(self, slot: int) -> Entry:
        """A request's result. Every other request is served first, which leaves the core free."""
        while self._running or self._requests:
            if not self._running:
                self._launch()
            entries, self._running = self.jobs.finish(), False
            self._entries.update((entry.slot, entry) for entry in entries)
            self.meter.note(entries[-1].cycles, max(entry.step_cycles for entry in entries))
        return self._entries.pop(slot)

    def abandon(self) -> None:
        """Forget the frame under way."""
        self._requests, self._entries, self._running = {}, {}, False

    def _place(self, request: _Request, reaches: list[Reach]) -> Placement:
        frame, store = request.frame, self.jobs.core.store
        lefts, tops, rights, bottoms = zip(*reaches, strict=True)
        around = Reach(min(lefts), min(tops), max(rights), max(bottoms))

        def part(edges: Reach) -> Part:
            crop = frame.crop(slice(edges.top, edges.bottom), slice(edges.left, edges.right))
            return Part(edges.top, edges.left, request.digitise(crop).tiles)

        if request.digitise.passes(frame) and (placement := store.in_place(part(around))):
            return placement
        parts = reaches if sum(map(_area, reaches)) < _area(around) else [around]
        return store.copy(frame.stored.shape, list(map(part, parts)))


def _area(edges: Reach) -> int:
    return (edges.right - edges.left) * (edges.bottom - edges.top)


class FabricLoop(Loop):
    """The track in one `slot`. `saturated` says whether its latest step clamped a word."""

    def __init__(self, core: SharedCore, slot: int) -> None:
        self._core, self.slot, self.saturated = core, slot, False
        config = core.jobs.core.config
        self.grid, self.channels = config.grid, config.channels

    @property
    def state(self) -> TrackState:
        return self._core.jobs.read_state(self.slot)

    @state.setter
    def state(self, state: TrackState) -> None:
        self._core.jobs.write_state(self.slot, state)
        self._reach = reach(self.state, self._settings)

    def load(
        self, setup: Setup, state: TrackState, settings: Settings, digitise: Digitiser
    ) -> None:
        self._settings, self._digitise, self._reach = settings, digitise, reach(state, settings)
        self._core.jobs.load(self.slot, coefficients(setup), state, settings)
        self._core.meter.training = True

    def submit(self, frame: Frame) -> None:
        self._core.request(self.slot, frame, self._digitise, self._reach)

    def collect(self) -> Result:
        entry = self._core.entry(self.slot)
        self._core.meter.training = False
        self._reach, self.steps = Reach(*entry.reach), entry.steps
        self.saturated = bool(entry.flags & SATURATED)
        return result_of(entry)


def result_of(entry: Entry) -> Result:
    return Result(Box(*entry.box), entry.confidence, entry.found)
