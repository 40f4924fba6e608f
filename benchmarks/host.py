"""What a frame costs the fabric's host, apart from the simulator: its answers are replayed."""

from collections import deque
from statistics import median
from time import perf_counter
from typing import NamedTuple

import numpy as np

from bandtrack.bands.selection import SELECT_FRAMES
from bandtrack.synthetic import Clip
from bandtrack_firmware.bus import Buffer, Bus
from bandtrack_host import FpgaTracker, open_bus

REPLAYS = 10


class HostCost(NamedTuple):
    accesses: int
    python_seconds: float
    copy_seconds: float


class _Unflushed:
    """A buffer whose flush takes no time. A board's is unmeasured."""

    address = 0

    def __init__(self, size: int) -> None:
        self.array = np.zeros(size, np.uint8)

    def flush(self) -> None: ...

    def free(self) -> None: ...


class _Tape:
    """Keeps the answers of `source` or, without one, gives `answers` back in order."""

    device = "replay"

    def __init__(self, source: Bus | None, answers: deque[int]) -> None:
        self.source, self.answers, self.accesses = source, answers, 0

    def read(self, offset: int) -> int:
        return self._keep(self.source.read(offset)) if self.source else self.answers.popleft()

    def write(self, offset: int, word: int) -> None:
        if self.source:
            self.accesses += 1
            self.source.write(offset, word)

    def wait(self, offset: int, mask: int, cycles: int) -> int:
        if self.source:
            return self._keep(self.source.wait(offset, mask, cycles))
        return self.answers.popleft()

    def allocate(self, size: int) -> Buffer:
        return self.source.allocate(size) if self.source else _Unflushed(size)

    def close(self) -> None:
        if self.source:
            self.source.close()

    def _keep(self, word: int) -> int:
        self.accesses += 1
        self.answers.append(word)
        return word


def host_cost(board: str, clip: Clip) -> HostCost:
    """The most accesses and the median times of an update, once the bands are settled."""
    mosaics = [clip.mosaic(index) for index in range(len(clip))]

    def updates(tape: _Tape) -> list[HostCost]:
        costs = []
        with FpgaTracker(board, sensor=clip.sensor, bus=tape) as tracker:
            tracker.init(mosaics[0], clip.truth[0])
            for mosaic in mosaics[1:]:
                accesses, copied, began = tape.accesses, tracker.driver.copy_seconds, perf_counter()
                tracker.update(mosaic)
                seconds, copy = perf_counter() - began, tracker.driver.copy_seconds - copied
                costs.append(HostCost(tape.accesses - accesses, seconds - copy, copy))
        tape.close()
        return costs[SELECT_FRAMES:]

    recording = _Tape(open_bus(board), deque())
    accesses = max(cost.accesses for cost in updates(recording))
    costs = [
        cost for _ in range(REPLAYS) for cost in updates(_Tape(None, recording.answers.copy()))
    ]
    return HostCost(
        accesses, median(c.python_seconds for c in costs), median(c.copy_seconds for c in costs)
    )
