"""What moves before a still camera: the difference from a running background."""

import math

import cv2
import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.box import Box
from bandtrack.jit import kernel
from bandtrack.trackers.camshift_pf.scene import Scene

CELLS_ACROSS = 8  # the target's narrow side, if that keeps the grid within MAX_CELLS
MIN_CELLS_ACROSS = 2.5  # cleaning the mask would wipe out a narrower target
MAX_CELLS = 24_000
RATE = 0.05
MOVING_RATE = 0.01  # what stops, and what a thing leaves behind it, join the background slowly
NOISE_RATIO = 3.0  # a cell moves if it differs this many times more than the median cell does
MIN_CHANGE = 0.25  # and by this many of the scene's spreads
CAMERA_CHANGE = 0.2  # if the median cell differs by this many, the camera has moved
MARGIN = 1.3  # the box, this much larger, is never learnt as background
_SPECK = np.ones((2, 2), np.uint8)
_HALO = np.ones((3, 3), np.uint8)


def grid_step(box: Box, height: int, width: int) -> int:
    """The pixels from one cell of the background to the next."""
    fine = min(box.w, box.h, height, width) / CELLS_ACROSS
    return max(round(fine), math.ceil(math.sqrt(height * width / MAX_CELLS)))


class Background:
    """The scene without the target. NaN marks what the target has always hidden."""

    def __init__(self, scene: Scene, box: Box, step: int) -> None:
        self._step = step
        self._forget(scene, box)

    def subtract(self, scene: Scene, box: Box) -> Array | None:
        """A mask of the cells that move. None if the camera moves, or the box is too small."""
        difference = _difference(scene.overview, self._picture)
        sample = difference[::3, ::3].flatten()
        sample = np.sort(sample[sample < np.inf])
        typical = sample[len(sample) // 2] if len(sample) else np.inf
        self._steady = bool(typical < CAMERA_CHANGE * scene.spread)
        self._moving = difference > max(NOISE_RATIO * typical, MIN_CHANGE * scene.spread)
        if not self._steady or min(box.w, box.h) < MIN_CELLS_ACROSS * self._step:
            return None
        # The two anchors undo each other's shift. The halo mends the edges of the coarse grid.
        eroded = cv2.erode(self._moving.view(np.uint8), _SPECK, anchor=(0, 0))
        return cv2.dilate(cv2.dilate(eroded, _SPECK, anchor=(1, 1)), _HALO)

    def learn(self, scene: Scene, box: Box) -> None:
        """Take in the scene that was last subtracted, apart from the box."""
        if not self._steady:
            self._forget(scene, box)
            return
        rates = np.where(self._moving, np.float32(MOVING_RATE), np.float32(RATE))
        rates[self._cells(box)] = 0
        _blend(self._picture, scene.overview, rates)

    def _forget(self, scene: Scene, box: Box) -> None:
        self._picture = scene.overview.copy()
        rows, columns = self._cells(box)
        self._picture[:, rows, columns] = np.nan

    def _cells(self, box: Box) -> tuple[slice, slice]:
        x, y = (value / self._step + 0.5 for value in box.centre)
        size = (MARGIN * side / self._step for side in (box.w, box.h))
        return Box.around(x, y, *size).pixels(*self._picture.shape[1:])


@kernel
def _difference(overview: Floats, picture: Floats) -> Floats:
    """The largest difference in any plane, and infinity where the background is unknown."""
    largest = np.zeros(overview.shape[1:], np.float32)
    out = largest.ravel()
    for plane in range(len(overview)):
        new, old = overview[plane].ravel(), picture[plane].ravel()
        for i in range(out.size):
            out[i] = np.inf if np.isnan(old[i]) else max(out[i], abs(new[i] - old[i]))
    return largest


@kernel
def _blend(picture: Floats, overview: Floats, rates: Floats) -> None:
    rate = rates.ravel()
    for plane in range(len(overview)):
        new, old = overview[plane].ravel(), picture[plane].ravel()
        for i in range(rate.size):
            uncovered = np.isnan(old[i]) and rate[i] > 0
            old[i] = new[i] if uncovered else old[i] + rate[i] * (new[i] - old[i])
