"""One pass of a tracker over frames, ours or the peer's, and what the sections share."""

import json
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.bands.selection import BandSelector
from bandtrack.box import Box
from bandtrack.drawing import FalseColour
from bandtrack.errors import BandtrackError
from bandtrack.frame import Frame
from bandtrack.sequences.folders import visible
from bandtrack.tracker import Result
from bandtrack_host.running.choice import TrackerChoice

Job, Answer = TypeVar("Job"), TypeVar("Answer")
PEER = "OpenCV's CSRT"
FAST = TrackerChoice("fast")
FIXED = TrackerChoice("fast", "fixed")
OTHERS = ("paper", "bacf", "amft", "camshift-pf", "wavelet-svm")


@dataclass(frozen=True)
class Setup:
    data: Path
    peer: Path | None  # a Python that has opencv-contrib

    @property
    def videos(self) -> list[Path]:
        """All the real colour, grey and thermal sequences."""
        return self._under("video", "thermal", "more")

    @property
    def few_videos(self) -> list[Path]:
        """Those of them that are enough for the slow trackers and the slow measurements."""
        return self._under("video", "thermal")

    def _under(self, *kinds: str) -> list[Path]:
        folders = [self.data / kind for kind in kinds if (self.data / kind).is_dir()]
        return [path for folder in folders for path in visible(folder) if path.is_dir()]


class Pass(NamedTuple):
    boxes: Floats
    seconds: Floats  # of each update
    results: tuple[Result, ...] = ()  # of each update, from our own trackers


def run(choice: TrackerChoice, frames: Iterable[Array], box: Iterable[float]) -> Pass:
    frames, first, results, seconds = iter(frames), Box(*box), [], []
    with choice.open() as tracker:
        tracker.init(next(frames), first)
        for frame in frames:
            start = time.perf_counter()
            result = tracker.update(frame)
            seconds.append(time.perf_counter() - start)
            results.append(result)
    boxes = np.array([first, *(result.box for result in results)], float)
    return Pass(boxes, np.array(seconds), tuple(results))


def in_parallel(work: Callable[[Job], Answer], jobs: Iterable[Job]) -> list[Answer]:
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        return list(pool.map(work, jobs))


def run_csrt(python: Path, frames: Sequence[Array], box: Iterable[float]) -> Pass:
    """CSRT gets three 8-bit bands: of a cube, the paper's choice. Making them is not timed."""
    first, selector = Frame.of(frames[0]), BandSelector("paper")
    selector.observe(first, Box(*box))
    to_bytes = FalseColour.fit(first, selector.bands[::-1])
    script = Path(__file__).with_name("csrt.py")
    with TemporaryDirectory(prefix="bandtrack-bench-") as folder:
        file = Path(folder, "frames.npy")
        np.save(file, np.stack([to_bytes(Frame.of(frame)) for frame in frames]))
        command = [python, "-I", script, file, *(str(round(value)) for value in box)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise BandtrackError(f"CSRT failed under {python}: {done.stderr.strip().splitlines()[-1:]}")
    answer = json.loads(done.stdout)
    return Pass(np.array(answer["boxes"], float), np.array(answer["seconds"]))
