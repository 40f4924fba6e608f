"""What amft, camshift-pf and wavelet-svm share: their bands, their options and a box's limits."""

import inspect
import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.bands.selecting import SelectingTracker
from bandtrack.bands.selection import Bands, BandSelector
from bandtrack.box import Box
from bandtrack.catalogue import check_options
from bandtrack.frame import Frame
from bandtrack.sensor import Sensor
from bandtrack.tracker import Response, Result, Tracker
from bandtrack.trackers.blackout import Blackout
from bandtrack.trackers.odds import Odds

MIN_SIDE = 4.0  # pixels: a box never shrinks below this


def build(name: str, make: Callable[..., Tracker], options: dict[str, Any]) -> Tracker:
    """Call `make` with a user's options, refusing one that it does not take."""
    check_options(name, options, inspect.signature(make).parameters)
    return make(**options)


def three_planes(planes: Floats) -> Floats:
    """Any number of bands as three colours: each is the mean of a third of them, in order."""
    if len(planes) == 3:
        return planes
    thirds = np.repeat(np.eye(len(planes), dtype=np.float32), 3, axis=0)
    return np.tensordot(thirds.reshape(3, len(planes), -1).mean(axis=1), planes, axes=1)


class Companion(SelectingTracker):
    """Selects bands, and starts the model again at the present box if the choice changes.

    Subclasses read `_planes`: the chosen bands, or just one if they are copies of a grey image.
    """

    ODDS: ClassVar[Odds]

    def __init__(self, sensor: Sensor | str | None, bands: Bands, select_frames: int) -> None:
        super().__init__(sensor, BandSelector(bands, frames=select_frames))
        self._response: Response | None = None

    @property
    def response(self) -> Response | None:
        return self._response

    def _place(self, frame: Frame, box: Box) -> None:
        self._box = self._last_known = box

    def _track(self, frame: Frame) -> Result:
        self._response = None
        score = None if self._blackout.covers(frame) else self._follow(frame)
        if score is None:
            return Result.lost(self._last_known)
        self._last_known = self._box
        self._reselect(frame, self._box)
        return Result(self._box, self.ODDS(score))

    def _learn_afresh(self, frame: Frame) -> None:
        first, *others = (frame.band(band) for band in self.bands)
        grey = all(np.array_equal(first, other, equal_nan=True) for other in others)
        self._planes = self.bands[:1] if grey else self.bands
        self._frame_size = frame.shape[1], frame.shape[0]
        self._first = self._box
        self._blackout = Blackout(frame, self._planes)
        self._response = None
        self._begin(frame)

    def _move(self, x: float, y: float, grow_x: float = 1, grow_y: float = 1) -> None:
        """Centre the box on (x, y) and scale it, within the frame and the limits of size.

        A first box that is already past a limit may stay there.
        """
        box, first, (width, height) = self._box, self._first, self._frame_size
        least = max(min(MIN_SIDE, first.w) / box.w, min(MIN_SIDE, first.h) / box.h)
        most = min(max(width, first.w) / box.w, max(height, first.h) / box.h)
        self._box = Box.around(
            _within(x, min(first.centre[0], 0), max(first.centre[0], width)),
            _within(y, min(first.centre[1], 0), max(first.centre[1], height)),
            box.w * _within(grow_x, least, most),
            box.h * _within(grow_y, least, most),
        )

    @property
    def _side(self) -> float:
        """The side of a square as large as the box, and no less than the smallest box's."""
        return max(math.sqrt(self._box.w * self._box.h), MIN_SIDE)

    @abstractmethod
    def _begin(self, frame: Frame) -> None:
        """Learn the target in `_box` from nothing."""

    @abstractmethod
    def _follow(self, frame: Frame) -> float | None:
        """Move `_box` to the target, learn, and give a score from 0 to 1. None if not found."""


def _within(value: float, low: float, high: float) -> float:
    return float(min(max(value, low), high))
