"""One pass of a tracker over frames, ours or the peer's, and what the sections share."""

import json
import subprocess
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.bands.selection import BandSelector
from bandtrack.box import Box
from bandtrack.drawing import FalseColour
from bandtrack.errors import BandtrackError
from bandtrack.frame import Frame
from bandtrack.sequences.folders import visible
from bandtrack_host.running.choice import TrackerChoice

FAST = TrackerChoice("fast")
FIXED = TrackerChoice("fast", "fixed")
OTHERS = ("paper", "bacf", "amft", "camshift-pf", "wavelet-svm")


@dataclass(frozen=True)
class Setup:
    data: Path
    peer: Path | None  # a Python that has opencv-contrib

    @property
    def videos(self) -> list[Path]:
        """The real colour, grey and thermal sequences."""
        kinds = [kind for kind in ("video", "thermal", "more") if (self.data / kind).is_dir()]
        folders = [path for kind in kinds for path in visible(self.data / kind)]
        return [path for path in folders if path.is_dir()]


class Pass(NamedTuple):
    boxes: Floats
    seconds: Floats  # of each update


def run(choice: TrackerChoice, frames: Iterable[Array], box: Iterable[float]) -> Pass:
    frames, boxes, seconds = iter(frames), [Box(*box)], []
    with choice.open() as tracker:
        tracker.init(next(frames), boxes[0])
        for frame in frames:
            start = time.perf_counter()
            result = tracker.update(frame)
            seconds.append(time.perf_counter() - start)
            boxes.append(result.box)
    return Pass(np.array(boxes, float), np.array(seconds))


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
