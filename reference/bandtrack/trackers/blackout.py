"""Noticing a covered lens. Its frames are noise, which a tracker would normalise and follow."""

from collections.abc import Sequence

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.frame import Frame

SAMPLES = 32  # along each side of the frame
OUTLIERS = 0.02  # this share at each end is clipped, which removes hot and dead pixels
DETAIL_LOSS = 4.0
SAME_SCENE = 0.5  # a correlation above this means that only the light has dropped


class Blackout:
    """Compares each frame with the last that showed a scene."""

    def __init__(self, frame: Frame, bands: Sequence[int]) -> None:
        self._bands = bands
        self._seen = self._detail(frame)

    def covers(self, frame: Frame) -> bool:
        """True if most of the detail has gone at once, and what is left is unlike it."""
        detail = self._detail(frame)
        before, now = np.linalg.norm(self._seen), np.linalg.norm(detail)
        if DETAIL_LOSS * now < before and self._seen @ detail <= SAME_SCENE * before * now:
            return True
        self._seen = detail
        return False

    def _detail(self, frame: Frame) -> Floats:
        """The steps between neighbours on a sparse grid, which leave out a smooth glow."""
        rows, columns = (slice(None, None, side // SAMPLES + 1) for side in frame.shape[:2])
        samples = frame.crop(rows, columns).pick(self._bands).astype(np.float64)
        grey = np.where(np.isfinite(samples), samples, 0).sum(axis=-1)
        ordered, ends = np.sort(grey, axis=None), int(OUTLIERS * grey.size)
        grey = grey.clip(ordered[ends], ordered[-1 - ends])
        return np.append(grey[1:] - grey[:-1], grey[:, 1:] - grey[:, :-1])
