"""Brings frames of any number type to the 16-bit samples that the engines read."""

import numpy as np

from bandtrack.fixed.program import SAMPLE
from bandtrack.frame import Frame

WHITE = 8192  # where the first window's bright end goes, which leaves room for 8 times the light


class Digitiser:
    """uint8 and uint16 pass untouched. Others take one scale for the track, and NaN is black."""

    def __init__(self, window: Frame) -> None:
        self._scale: float | None = None
        self._black = 0.0
        if not window.is_digital:
            finite = window.tiles[np.isfinite(window.tiles)].astype(np.float64)
            dark, bright = np.percentile(finite, (0.1, 99.9)) if finite.size else (0.0, 0.0)
            self._black = min(2 * dark, 0.0)
            self._scale = WHITE / ((bright - self._black) or 1.0)

    def passes(self, frame: Frame) -> bool:
        return self._scale is None and frame.is_digital

    def __call__(self, frame: Frame) -> Frame:
        if self.passes(frame):
            return frame
        scale = self._scale or 1.0
        return frame.digitised(lambda values: (values - self._black) * scale, SAMPLE.limits[1])
