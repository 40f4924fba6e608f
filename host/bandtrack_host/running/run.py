"""One pass of a tracker over a sequence, with the next frames decoded meanwhile."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.box import Box, first_box
from bandtrack.errors import InputError
from bandtrack.sequences import Sequence
from bandtrack.sequences.boxfile import in_fractions
from bandtrack.tracker import Result
from bandtrack_host.running.choice import TrackerChoice
from bandtrack_host.running.truth_bands import settle_bands

# Enough decoded frames to keep the decoders busy while the kernels load.
READ_AHEAD_BYTES = 160 * 2**20
READ_AHEAD_FRAMES = 256
MAX_DECODERS = 8
_FABRIC_FACTS = (
    "device",
    "cycles_per_frame",
    "worst_step_cycles",
    "startup_cycles",
    "accesses_per_frame",
    "saturated_frames",
)


@dataclass
class Run:
    """Filled in frame by frame, so that it holds the boxes so far if the run stops."""

    results: list[Result] = field(default_factory=list)
    # The time of each call of `update`.
    seconds: list[float] = field(default_factory=list)
    bands: tuple[int, ...] = ()
    # For the fpga backend: its device, cycles, saturated frames and split of the time.
    fabric: dict[str, Any] = field(default_factory=dict)

    @property
    def boxes(self) -> Floats:
        return np.array([result.box for result in self.results], float).reshape(-1, 4)

    @property
    def fps(self) -> float | None:
        """Updates over their total time. The first, which loads the kernels, is left out."""
        timed = self.seconds[1:] or self.seconds
        return len(timed) / sum(timed) if timed else None


def starting_box(sequence: Sequence, box: Box | None = None) -> Box:
    """The given box, or else the truth's first, checked against the frame."""
    box = box or sequence.first_box
    if box is None:
        reason = "has no truth file"
        if sequence.truth_file is not None:
            reason = f"has no box for frame {sequence.indices[0] + 1} in {sequence.truth_file.name}"
        raise InputError(
            f"{sequence.name} {reason}: give --box x,y,w,h (`bandtrack info` draws pixel axes)"
        )
    return checked_box(box, sequence.shape)


def checked_box(box: Box, shape: tuple[int, ...]) -> Box:
    """A box that a user typed, checked against the frame's height and width."""
    box = first_box(box, *shape[:2])
    if in_fractions(np.array([box])):
        raise InputError(
            f"the box is {box.w:g}x{box.h:g}, under a pixel: give pixels, not fractions"
        )
    return box


@contextmanager
def read_ahead(sequence: Sequence, decoders: int | None = None) -> Iterator[Iterator[Array]]:
    """The raw frames in order. Decoding starts at once, on `decoders` threads; 0 uses none."""
    if decoders == 0:
        yield map(sequence.raw, range(len(sequence)))
        return
    depth = min(max(READ_AHEAD_BYTES // sequence.raw(0).nbytes, 1), READ_AHEAD_FRAMES)
    threads = 1 if sequence.in_order else decoders or min(os.cpu_count() or 1, MAX_DECODERS)
    pool = ThreadPoolExecutor(threads)
    jobs = (pool.submit(sequence.raw, index) for index in range(len(sequence)))

    def frames() -> Iterator[Array]:
        while waiting:
            yield waiting.popleft().result()
            waiting.extend(islice(jobs, 1))

    try:
        waiting = deque(islice(jobs, depth))
        yield frames()
    finally:
        pool.shutdown(cancel_futures=True)


def run_tracker(
    choice: TrackerChoice,
    sequence: Sequence,
    box: Box | None = None,
    *,
    on_frame: Callable[[], object] = lambda: None,
    decoders: int | None = None,
    into: Run | None = None,
) -> Run:
    """Track from `box`, or from the truth's first box. Pass `into` to keep an unfinished run."""
    run, box = into or Run(), starting_box(sequence, box)
    choice = settle_bands(choice, sequence)
    with read_ahead(sequence, decoders) as frames, choice.open(sequence.sensor) as tracker:
        for index, pixels in enumerate(frames):
            if index == 0:
                tracker.init(pixels, box)
                result = Result(box, 1.0)
            else:
                start = time.perf_counter()
                result = tracker.update(pixels)
                run.seconds.append(time.perf_counter() - start)
            run.results.append(result)
            on_frame()
        run.bands = tuple(int(band) for band in tracker.bands)
        if choice.backend == "fpga":
            run.fabric = fabric_facts(tracker)
    return run


def fabric_facts(tracker: object) -> dict[str, Any]:
    facts = {name: getattr(tracker, name) for name in _FABRIC_FACTS}
    if split := getattr(tracker, "seconds_per_frame", None):
        facts["seconds_per_frame"] = split._asdict()
    return facts
