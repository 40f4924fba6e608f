"""The search window: a grid around the box, on which the box is always a square of SIDE samples."""

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.box import Box
from bandtrack.trackers.camshift_pf import colour
from bandtrack.trackers.camshift_pf.scene import Scene

SIDE = 20
SAMPLES = 5 * SIDE
MIDDLE = SAMPLES / 2
CENTRE = np.array([MIDDLE, MIDDLE])
_STEPS = np.arange(SAMPLES) + 0.5 - MIDDLE


class Window:
    """The colour bin of each sample, and where the samples lie in the frame."""

    def __init__(self, scene: Scene, box: Box, frame_size: tuple[int, int]) -> None:
        self.pitch = np.array([box.w, box.h]) / SIDE
        self._centre = np.array(box.centre)
        wanted = np.floor(self._centre[:, None] + self.pitch[:, None] * _STEPS)
        held = wanted.clip(0, np.array(frame_size)[:, None] - 1)
        self._columns, self._rows = held.astype(np.intp)
        across, down = wanted == held
        self.in_frame = down[:, None] & across
        planes = scene.sample(self._rows, self._columns)
        self.flat = bool((planes == planes[:, :1, :1]).all())
        self.bins = colour.quantise(planes, scene.grey, scene.spread)

    @property
    def region(self) -> Box:
        return Box.around(*self._centre.tolist(), *(SAMPLES * self.pitch).tolist())

    def to_frame(self, points: Floats) -> Floats:
        moved: Floats = self._centre + (points - MIDDLE) * self.pitch
        return moved

    def to_window(self, points: Floats) -> Floats:
        moved: Floats = (points - self._centre) / self.pitch + MIDDLE
        return moved

    def look_up(self, cells: Array, step: int) -> Array:
        """At each sample, the nearest entry of a map of every `step`th pixel."""
        rows = cells.take((self._rows + step // 2) // step, axis=0, mode="clip")
        found: Array = rows.take((self._columns + step // 2) // step, axis=1, mode="clip")
        return found

    def histograms(self, centre: Floats) -> Floats:
        """The colours of the box around `centre`, and those near it but outside."""
        x, y = centre
        outside = self.in_frame.copy()
        outside[Box.around(x, y, SIDE, SIDE).pixels(SAMPLES, SAMPLES)] = False
        near = Box.around(x, y, 3 * SIDE, 3 * SIDE).pixels(SAMPLES, SAMPLES)
        counts = np.bincount(self.bins[near][outside[near]], minlength=colour.BINS)
        return np.array([colour.histogram(self.bins, x, y, SIDE), counts / max(counts.sum(), 1)])
