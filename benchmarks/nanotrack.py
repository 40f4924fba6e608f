"""NanoTrack V3 as a tracker in its own right, with the constants that its makers publish."""

import numpy as np

from bandtrack import Box, Result
from bandtrack.arrays import Array, Floats
from bandtrack.guide.nanotrack import NanoTrack, template_side
from bandtrack.guide.network import POINTS

CHANGE_PENALTY, WINDOW_SHARE, SIZE_RATE = 0.138, 0.455, 0.348
MIN_SIDE = 10
_WINDOW = np.outer(np.hanning(POINTS), np.hanning(POINTS))


class NetworkAlone:
    def __init__(self, network: NanoTrack) -> None:
        self._network = network

    def init(self, frame: Array, box: Box) -> None:
        self._template, self._box = self._network.start(_colour(frame), box), box

    def update(self, frame: Array) -> Result:
        box, (height, width, _) = self._box, frame.shape
        odds, x, y, w, h = self._template.propose(_colour(frame), box)
        growth = template_side(w, h) / template_side(box.w, box.h)
        change = _either_way(growth) * _either_way(w / h * box.h / box.w)
        chance = np.exp(-CHANGE_PENALTY * (change - 1)) / (1 + np.exp(-odds))
        best = np.unravel_index(np.argmax(chance + WINDOW_SHARE * (_WINDOW - chance)), odds.shape)
        rate = SIZE_RATE * chance[best]
        sides = box.w + rate * (w[best] - box.w), box.h + rate * (h[best] - box.h)
        centre = np.clip((x[best], y[best]), 0, (width, height))
        self._box = Box.around(*centre, *np.clip(sides, MIN_SIDE, (width, height)))
        return Result(self._box, float(chance[best]))


def _either_way(ratio: Floats) -> Floats:
    return np.maximum(ratio, 1 / ratio)


def _colour(frame: Array) -> Array:
    return frame if frame.shape[2] == 3 else np.dstack([frame] * 3)
