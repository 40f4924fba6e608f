"""The box, the window that is searched for it, and how a measurement moves and reshapes it."""

from typing import NamedTuple

from bandtrack.box import Box
from bandtrack.frame import Frame
from bandtrack.pipeline.engine import Measurement
from bandtrack.pipeline.geometry import Sampling, Span, window_axis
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

    def is_within(self, sizes: float, target: Footprint, other: "Window") -> bool:
        across, down = (other.x - self.x) / self.cell_w, (other.y - self.y) / self.cell_h
        return across**2 + down**2 < sizes**2 * target.width * target.height

    def region(self, grid: int) -> Box:
        """The positions that the response covers, once its zero shift is moved to the middle."""
        x, y = self.x - self.cell_w / 2, self.y - self.cell_h / 2
        return Box.around(x, y, grid * self.cell_w, grid * self.cell_h)


class Bounds(NamedTuple):
    """What a track's first box and frame settle for good."""

    grid: int
    rows: int  # of the frame
    columns: int
    footprint: Footprint
    share: tuple[float, float]  # the box's width and height, over those that are followed
    first_shape: float  # width over height
    x_range: tuple[float, float]  # the centre may stay as far outside the frame as it began
    y_range: tuple[float, float]
    largest: tuple[float, float]

    def axes(self, window: Window) -> tuple[tuple[Span, Sampling], ...]:
        """The crop and sampling of a window's rows, and of its columns."""
        return (
            window_axis(window.y, window.cell_h, self.rows, self.grid),
            window_axis(window.x, window.cell_w, self.columns, self.grid),
        )


class Motion(NamedTuple):
    """Centre, size and velocity, in pixels."""

    bounds: Bounds
    x: float
    y: float
    w: float
    h: float
    vx: float = 0.0
    vy: float = 0.0

    @classmethod
    def first(cls, box: Box, frame: Frame, grid: int, settings: Settings) -> "Motion":
        rows, columns, _ = frame.shape
        x, y = box.centre
        w, h = max(box.w, MIN_FIRST_SIDE), max(box.h, MIN_FIRST_SIDE)
        bounds = Bounds(
            grid=grid,
            rows=rows,
            columns=columns,
            footprint=Footprint.of(w, h, grid, settings),
            share=(box.w / w, box.h / h),
            first_shape=w / h,
            x_range=(min(x, 0), max(x, columns)),
            y_range=(min(y, 0), max(y, rows)),
            largest=(max(w, MAX_SIDE * columns), max(h, MAX_SIDE * rows)),
        )
        return cls(bounds=bounds, x=x, y=y, w=w, h=h)

    @property
    def box(self) -> Box:
        share_w, share_h = self.bounds.share
        return Box.around(self.x, self.y, self.w * share_w, self.h * share_h)

    def window(self, ahead: float) -> Window:
        """The window about where the target will be in `ahead` frames."""
        cells = self.bounds.footprint
        x, y = self.x + ahead * self.vx, self.y + ahead * self.vy
        return Window(x, y, self.w / cells.width, self.h / cells.height)

    def is_leap(self, found: Measurement, settings: Settings) -> bool:
        """Whether the target lies so far out that the taper has dimmed it, and skewed its size."""
        cells = self.bounds.footprint
        return found.shift_x**2 + found.shift_y**2 >= settings.leap**2 * cells.width * cells.height

    def covers(self, place: Window) -> bool:
        return abs(place.x - self.x) < self.w / 2 and abs(place.y - self.y) < self.h / 2

    def restarted(self, at: Window) -> "Motion":
        """At rest in a window's centre, with its size."""
        cells, moved = self.bounds.footprint, self.moved(at)
        return Motion(
            self.bounds, moved.x, moved.y, at.cell_w * cells.width, at.cell_h * cells.height
        )

    def moved(self, to: Window) -> "Motion":
        x, y = _clamp(to.x, *self.bounds.x_range), _clamp(to.y, *self.bounds.y_range)
        vx = self.vx + VELOCITY_RATE * (x - self.x - self.vx)
        vy = self.vy + VELOCITY_RATE * (y - self.y - self.vy)
        return Motion(self.bounds, x, y, self.w, self.h, vx, vy)

    def resized(self, found: Measurement, trust: float, settings: Settings) -> "Motion":
        """Follow the measured stretch; `trust` runs from 0 to 1."""
        if found.inertia <= 0:
            return self
        bounds = self.bounds
        inertia = 2 * found.inertia * moment_unit(bounds.footprint, settings)
        growth = settings.growth * (found.stretch_x + found.stretch_y) / inertia
        widening = settings.reshaping * (found.stretch_x - found.stretch_y) / inertia
        shape = self.w / self.h
        excess = settings.shape_memory * (shape - bounds.first_shape) / (shape + bounds.first_shape)
        limit = settings.max_growth
        wider = _clamp(growth + widening, -limit, limit) - excess
        taller = _clamp(growth - widening, -limit, limit) + excess
        w = _clamp(self.w * _factor(trust * wider), MIN_SIDE, bounds.largest[0])
        h = _clamp(self.h * _factor(trust * taller), MIN_SIDE, bounds.largest[1])
        return Motion(bounds, self.x, self.y, w, h, self.vx, self.vy)


def _factor(growth: float) -> float:
    """Like the exponential of a small growth, it is undone by the opposite growth."""
    return (2 + growth) / (2 - growth)


def _clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
