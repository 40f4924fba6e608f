"""The box, the window that is searched for it, and how a measurement moves and reshapes it."""

import math
from typing import NamedTuple

from bandtrack.box import Box
from bandtrack.frame import Frame
from bandtrack.pipeline.engine import Measurement
from bandtrack.pipeline.geometry import Sampling, window_axis
from bandtrack.trackers.fast.maps import Footprint, moment_unit
from bandtrack.trackers.fast.settings import Settings

MIN_FIRST_SIDE = 8.0  # pixels; a smaller target is followed together with what surrounds it
MIN_SIDE = 4.0
MAX_SIDE = 1.2  # of the frame's, unless the first box was larger
VELOCITY_RATE = 0.5


class Window(NamedTuple):
    """A search window's centre, and the size of its cells, in pixels."""

    x: float
    y: float
    cell_w: float
    cell_h: float

    def centred_on(self, found: Measurement) -> "Window":
        x, y = self.x + found.shift_x * self.cell_w, self.y + found.shift_y * self.cell_h
        return Window(x, y, self.cell_w, self.cell_h)

    def axes(self, frame: Frame, grid: int) -> tuple[tuple[slice, Sampling], ...]:
        """The crop and sampling of the rows, and of the columns."""
        rows, columns, _ = frame.shape
        return (
            window_axis(self.y, self.cell_h, rows, grid),
            window_axis(self.x, self.cell_w, columns, grid),
        )

    def region(self, grid: int) -> Box:
        """The positions that the response covers, once its zero shift is moved to the middle."""
        x, y = self.x - self.cell_w / 2, self.y - self.cell_h / 2
        return Box.around(x, y, grid * self.cell_w, grid * self.cell_h)


class Motion:
    """Centre, size and velocity, in pixels."""

    def __init__(self, box: Box, frame: Frame, grid: int, settings: Settings) -> None:
        rows, columns, _ = frame.shape
        self._settings = settings
        self._x, self._y = box.centre
        self._w, self._h = max(box.w, MIN_FIRST_SIDE), max(box.h, MIN_FIRST_SIDE)
        self._vx = self._vy = 0.0
        self._share = box.w / self._w, box.h / self._h
        self._first_shape = self._w / self._h
        # The centre may stay as far outside the frame as it began.
        self._x_range = min(self._x, 0), max(self._x, columns)
        self._y_range = min(self._y, 0), max(self._y, rows)
        self._largest = max(self._w, MAX_SIDE * columns), max(self._h, MAX_SIDE * rows)
        self.footprint = Footprint.of(self._w, self._h, grid, settings)

    @property
    def box(self) -> Box:
        return Box.around(self._x, self._y, self._w * self._share[0], self._h * self._share[1])

    def window(self, ahead: float) -> Window:
        """The window about where the target will be in `ahead` frames."""
        x, y = self._x + ahead * self._vx, self._y + ahead * self._vy
        return Window(x, y, self._w / self.footprint.width, self._h / self.footprint.height)

    def is_leap(self, found: Measurement) -> bool:
        """Whether the target lies so far out that the taper has dimmed it, and skewed its size."""
        return math.hypot(found.shift_x, found.shift_y) >= self._settings.leap * self.footprint.side

    def move(self, to: Window) -> None:
        x, y = _clamp(to.x, *self._x_range), _clamp(to.y, *self._y_range)
        self._vx += VELOCITY_RATE * (x - self._x - self._vx)
        self._vy += VELOCITY_RATE * (y - self._y - self._vy)
        self._x, self._y = x, y

    def resize(self, found: Measurement, trust: float) -> None:
        """Follow the measured stretch; `trust` runs from 0 to 1."""
        if found.inertia <= 0:
            return
        settings = self._settings
        inertia = 2 * found.inertia * moment_unit(self.footprint, settings)
        growth = settings.growth * (found.stretch_x + found.stretch_y) / inertia
        widening = settings.reshaping * (found.stretch_x - found.stretch_y) / inertia
        excess = settings.shape_memory * math.log(self._w / self._h / self._first_shape) / 2
        limit = settings.max_growth
        wider = _clamp(growth + widening, -limit, limit) - excess
        taller = _clamp(growth - widening, -limit, limit) + excess
        self._w = _clamp(self._w * math.exp(trust * wider), MIN_SIDE, self._largest[0])
        self._h = _clamp(self._h * math.exp(trust * taller), MIN_SIDE, self._largest[1])


def _clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
