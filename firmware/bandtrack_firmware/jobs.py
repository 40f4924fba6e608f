"""The driver of a core that runs alone: it fills the workspace, starts jobs and reads results."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from bandtrack.arrays import Array
from bandtrack.fixed.program import Coefficients
from bandtrack.trackers.fast.control import MAX_STEPS
from bandtrack.trackers.fast.settings import Settings
from bandtrack.trackers.fast.state import TrackState
from bandtrack_firmware import slots, workspace
from bandtrack_firmware.bus import TwoWayBuffer
from bandtrack_firmware.frame_store import Placement
from bandtrack_firmware.register_map import WORD_BYTES
from bandtrack_firmware.sequence import CoreDriver
from bandtrack_firmware.workspace import HOST_JOB, LINE_BYTES, QUEUE, QUEUE_ENTRIES, SLOTS

_JOB, _RESULT = workspace.line_type(workspace.JOB), workspace.line_type(workspace.RESULT)
# The core reports a memory that has stopped. This only bounds the wait for a core that has.
_STEP_CYCLES = 5_000_000


class Entry(NamedTuple):
    """A result, with the members of `workspace.RESULT`."""

    box: tuple[float, float, float, float]
    confidence: float
    found: bool
    reach: tuple[int, int, int, int]
    slot: int
    frame: int
    flags: int
    steps: int
    step_cycles: int
    cycles: int

    @classmethod
    def of(cls, words: tuple[float, ...]) -> Entry:
        x, y, w, h, confidence, found, *whole = words
        left, top, right, bottom, *counted = map(int, whole)
        return cls((x, y, w, h), confidence, bool(found), (left, top, right, bottom), *counted)


def workspace_size(core: CoreDriver, targets: int) -> int:
    return SLOTS + targets * workspace.Slot.of(core.config).size


def job_cycles(targets: int) -> int:
    """A deadline for a job."""
    return (targets + 1) * MAX_STEPS * _STEP_CYCLES


class JobDriver:
    """Runs jobs on `core`, with `buffer` as its workspace. A reset of the core ends every track."""

    def __init__(self, core: CoreDriver, buffer: TwoWayBuffer) -> None:
        self.core, self._buffer = core, buffer
        self._layout = workspace.Slot.of(core.config)
        self._used: set[int] = set()  # slots whose memories may be in the core
        self._taken, self._resets = 0, -1
        buffer.flush()  # so that no line of the cache is written over the core's words later

    def load(self, slot: int, given: Coefficients, state: TrackState, settings: Settings) -> None:
        """Put a new track in a slot that no job is using."""
        self.core.config.check_bands(len(given.mix))
        image = self._vacated(slot)
        slots.fill(image, self._layout, given, state, settings)
        for start, stop in self._layout.host_parts():
            self._buffer.flush(self._start(slot) + start, self._start(slot) + stop)

    def read_state(self, slot: int) -> TrackState:
        return slots.read_state(self._read(self._start(slot), workspace.STATE_WORDS * WORD_BYTES))

    def write_state(self, slot: int, state: TrackState) -> None:
        self._write(self._start(slot), slots.state_bytes(state))

    def save(self, slot: int) -> bytes:
        """A slot's bytes, with all that its track has learnt."""
        self._release()
        return self._read(self._start(slot), self._layout.size).tobytes()

    def describe(
        self, job: int, targets: Collection[int], frame: Placement | None, number: int = 0
    ) -> None:
        """Write HOST_JOB or CAMERA_JOB."""
        words = (sum(1 << slot for slot in targets), number, *(frame or Placement.none()).words())
        self._write(job, np.array([words], _JOB).view(np.uint8))
        self._used.update(targets)

    def start(self, targets: Collection[int], frame: Placement | None) -> None:
        """Begin to track those slots' targets through a frame."""
        self.prepare()
        self.describe(HOST_JOB, targets, frame)
        self.core.command("track", job_cycles(len(targets)))

    def finish(self) -> list[Entry]:
        """Sleep until the job has ended, and take the results that are waiting."""
        try:
            entries = self.take(self.core.wait("queue", "waiting")["head"])
        except BaseException:
            self.core.reset(even_if_idle=True)  # it and the host may now disagree about the queue
            raise
        self.core.count(entries[-1].cycles)
        return entries

    def take(self, head: int) -> list[Entry]:
        """The results up to the queue's `head`, whose places the core may then use again."""
        entries: list[Entry] = []
        while self._taken != head:
            stop = head if head > self._taken else QUEUE_ENTRIES
            lines = self._read(QUEUE + self._taken * LINE_BYTES, (stop - self._taken) * LINE_BYTES)
            entries += map(Entry.of, lines.view(_RESULT).tolist())
            self._taken = stop % QUEUE_ENTRIES
        self.core.registers["taken"] = head
        return entries

    def prepare(self) -> None:
        """Make sure that the core is free for a command, and knows its workspace."""
        core, buffer = self.core, self._buffer
        core.prepare()
        if self._resets != core.resets:
            self._used.clear()
            core.registers["workspace"] = buffer.address
            core.registers["workspace_limit"] = buffer.address + buffer.array.size
            core.registers["taken"] = self._taken = 0
            self._resets = core.resets

    def _vacated(self, slot: int) -> Array:
        self.prepare()
        if slot in self._used:
            self._release()
        return self._buffer.array[self._start(slot) :][: self._layout.size]

    def _release(self) -> None:
        """Have the core store the target that it holds, and load each afresh when next asked."""
        self.start((), None)
        self.core.wait("status", "done")

    def _start(self, slot: int) -> int:
        return SLOTS + slot * self._layout.size

    def _read(self, start: int, size: int) -> Array:
        self._buffer.invalidate(start, start + size)
        return self._buffer.array[start : start + size]

    def _write(self, start: int, data: Array) -> None:
        self._buffer.array[start : start + data.size] = data
        self._buffer.flush(start, start + data.size)
