"""Noticing that the scene has gone: behind a covered lens, or at a cut to another.

A tracker would normalise the noise of a covered lens and follow it, and would learn a new scene.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from bandtrack.arrays import Floats
from bandtrack.frame import Frame

SAMPLES = 32  # along each side of the frame
OUTLIERS = 0.02  # this share at each end is clipped, which removes hot and dead pixels
DETAIL_LOSS = 4.0
SAME_SCENE = 0.5  # a correlation above this means that only the light has dropped

THUMBNAIL = 8  # cells a side: so few that a pan hardly changes them
SAME_LAYOUT = 0.6  # thumbnails that correlate less may be of two scenes
STEADY = 0.8  # and unless they did this much just before, the scene has no layout to lose
WEAK, REGAINED = 0.85, 1.0  # of the usual score: under one a cut begins, and at the other it ends
FIRST_USUAL, USUAL_RATE = 0.5, 0.2


class Blackout:
    """Compares each frame with the last that showed the scene. Ask `covers`, and then `cut`."""

    def __init__(self, frame: Frame, bands: Sequence[int]) -> None:
        self._bands = bands
        self._seen = self._latest = self._grey(frame)
        self._usual, self._cut, self._steady = FIRST_USUAL, False, True

    def covers(self, frame: Frame) -> bool:
        """True if most of the detail has gone at once, and what is left is unlike it."""
        self._latest = self._grey(frame)
        seen, detail = _detail(self._seen), _detail(self._latest)
        before, now = np.linalg.norm(seen), np.linalg.norm(detail)
        return bool(DETAIL_LOSS * now < before and seen @ detail <= SAME_SCENE * before * now)

    def cut(self, score: float) -> bool:
        """True if that frame is laid out unlike the scene, and the tracker's own `score` is weak.

        Neither is enough alone: a quick pan changes the layout, and a turn weakens the score.
        """
        weak = score < (REGAINED if self._cut else WEAK) * self._usual
        likeness = _likeness(self._seen, self._latest)
        self._cut = weak and self._steady and likeness < SAME_LAYOUT
        if not self._cut:
            self._seen, self._steady = self._latest, likeness > STEADY
            self._usual += USUAL_RATE * (score - self._usual)
        return self._cut

    def _grey(self, frame: Frame) -> Floats:
        rows, columns = (slice(None, None, side // SAMPLES + 1) for side in frame.shape[:2])
        samples = frame.crop(rows, columns).pick(self._bands).astype(np.float64)
        grey = np.where(np.isfinite(samples), samples, 0).sum(axis=-1)
        ordered, ends = np.sort(grey, axis=None), int(OUTLIERS * grey.size)
        clipped: Floats = grey.clip(ordered[ends], ordered[-1 - ends])
        return clipped


def _detail(grey: Floats) -> Floats:
    """The steps between neighbours on a sparse grid, which leave out a smooth glow."""
    return np.append(grey[1:] - grey[:-1], grey[:, 1:] - grey[:, :-1])


def _likeness(*greys: Floats) -> float:
    """The correlation of two thumbnails, or 1 if the first is blank and so says nothing."""
    small = (cv2.resize(g, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA) for g in greys)
    first, second = (one.ravel() - one.mean() for one in small)
    if not np.ptp(greys[0]):
        return 1.0
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) or 1))
