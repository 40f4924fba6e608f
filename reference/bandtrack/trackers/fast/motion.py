"""The box, and how a measurement moves and reshapes it."""

import math

from bandtrack.box import Box
from bandtrack.engine import Measurement
from bandtrack.frame import Frame
from bandtrack.geometry import Sampling, window_axis
from bandtrack.trackers.fast.maps import Footprint, lever_unit
from bandtrack.trackers.fast.settings import Settings

MIN_FIRST_SIDE = 8.0  # pixels; a smaller target is followed together with what surrounds it
MIN_SIDE = 4.0
MAX_SIDE = 1.2  # of the frame's, unless the first box was larger
VELOCITY_RATE = 0.5


class Motion:
    """Centre, size and velocity, in pixels."""

    def __init__(self, box: Box, frame: Frame, grid: int, settings: Settings) -> None:
        self._rows, self._columns = frame.shape[:2]
        self._grid, self._settings = grid, settings
        self._x, self._y = box.centre
        self._w, self._h = max(box.w, MIN_FIRST_SIDE), max(box.h, MIN_FIRST_SIDE)
        self._share = box.w / self._w, box.h / self._h
        self._first_shape = self._w / self._h
        # The centre may stay as far outside the frame as it began.
        self._x_range = min(self._x, 0), max(self._x, self._columns)
        self._y_range = min(self._y, 0), max(self._y, self._rows)
        self._largest = max(self._w, MAX_SIDE * self._columns), max(self._h, MAX_SIDE * self._rows)
        self._vx = self._vy = 0.0
        self.footprint = Footprint.of(self._w, self._h, grid, settings)

    @property
    def box(self) -> Box:
        return Box.around(self._x, self._y, self._w * self._share[0], self._h * self._share[1])

    @property
    def search(self) -> tuple[float, float, float, float]:
        """The next window's centre x and y, and the width and height of its cells."""
        momentum = self._settings.momentum
        x, y = self._x + momentum * self._vx, self._y + momentum * self._vy
        return x, y, self._w / self.footprint.width, self._h / self.footprint.height

    def window(self) -> tuple[tuple[slice, Sampling], tuple[slice, Sampling]]:
        """The lattice and sampling of the next window's rows, and of its columns."""
        x, y, cell_w, cell_h = self.search
        return (
            window_axis(y, cell_h, self._rows, self._grid),
            window_axis(x, cell_w, self._columns, self._grid),
        )

    def move(self, found: Measurement) -> None:
        x, y, cell_w, cell_h = self.search
        x = _clamp(x + found.shift_x * cell_w, *self._x_range)
        y = _clamp(y + found.shift_y * cell_h, *self._y_range)
        self._vx += VELOCITY_RATE * (x - self._x - self._vx)
        self._vy += VELOCITY_RATE * (y - self._y - self._vy)
        self._x, self._y = x, y

    def resize(self, found: Measurement, trust: float) -> None:
        """Take a share of the measured stretch; `trust` runs from 0 to 1."""
        if found.inertia <= 0:
            return
        settings = self._settings
        inertia = found.inertia * lever_unit(self.footprint, settings)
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
