"""What every tracker is: `init` on a first box, then `update` on each later frame."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

from bandtrack.arrays import Array, Floats
from bandtrack.box import Box, first_box
from bandtrack.errors import InputError
from bandtrack.frame import Frame
from bandtrack.nodata import screen
from bandtrack.sensor import Sensor


@dataclass(frozen=True)
class Result:
    """Where the target is, and how likely it is, from 0 to 1, that the box is on it.

    `found` is False while the target is hidden, gone or lost. The box is then its last known one.
    """

    box: Box
    confidence: float
    found: bool = True

    @classmethod
    def lost(cls, last_known: Box) -> "Result":
        return cls(last_known, 0.0, found=False)


@dataclass(frozen=True)
class Response:
    """A tracker's latest score for each position of the target's centre within `region`."""

    scores: Floats
    region: Box


class Tracker(ABC):
    """Checks what the caller gives, and leaves the tracking to `_start` and `_track`."""

    def __init__(self, sensor: Sensor | str | None = None) -> None:
        self._sensor = None if sensor is None else Sensor.parse(sensor)
        self._shape: tuple[int, int, int] | None = None
        self._valid: tuple[float, float] | None = None

    def init(self, frame: Array, box: Iterable[float]) -> None:
        """Start a track at `box` = (x, y, w, h), forgetting any earlier one."""
        self._shape = None
        view = Frame.of(frame, self._sensor)
        start = first_box(box, *view.shape[:2])
        view = screen(view, start)
        self._valid = view.valid
        self._start(view, start)
        self._shape = view.shape

    def update(self, frame: Array) -> Result:
        """Find the target in the next frame."""
        return self._track(self._next_frame(frame))

    def check_frame(self, frame: Array) -> Frame:
        """View a frame as `update` would, or refuse it. The track stays as it is."""
        if self._shape is None:
            raise InputError("call init with the first frame and box before update")
        view = Frame.of(frame, self._sensor)
        if view.shape != self._shape:
            raise InputError(
                f"this frame's height, width and bands are {view.shape}, "
                f"but the track began with {self._shape}"
            )
        return view

    @property
    @abstractmethod
    def bands(self) -> tuple[int, ...]:
        """The bands in use, from 0, ascending."""

    @property
    def response(self) -> Response | None:
        """The latest response map, for trackers and backends that keep one."""
        return None

    def _next_frame(self, frame: Array) -> Frame:
        return screen(self.check_frame(frame), before=self._valid)

    @abstractmethod
    def _start(self, frame: Frame, box: Box) -> None: ...

    @abstractmethod
    def _track(self, frame: Frame) -> Result: ...
