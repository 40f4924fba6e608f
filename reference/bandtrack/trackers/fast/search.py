"""Where to look for a target that may be elsewhere: around its last good place, and all over."""

import math
from typing import NamedTuple

from bandtrack.trackers.fast.motion import Bounds, Window
from bandtrack.trackers.fast.settings import Settings

MAX_SWEEP = 5  # windows a frame, in the sweep of the whole frame
SWEEP_FRAMES = 20  # that sweep takes this long, if MAX_SWEEP allows
_AROUND = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1), (1, -1), (-1, 1))
_OVERHANG = 1 / 3  # of the spacing, by which a window's centre may lie outside the frame


class Search(NamedTuple):
    origin: Window  # the last good place and size
    around: int = 0  # the next place about the origin
    sweep: int = 0  # the next place in the frame

    def next_around(self, bounds: Bounds, settings: Settings) -> tuple["Search", Window]:
        """The next window about the origin that is not outside the frame."""
        origin, (across, down) = self.origin, self._spacing(bounds, settings)
        window, around = origin, 0  # the round ends on the origin itself
        for place, (right, below) in reversed(tuple(enumerate(_AROUND))):
            x, y = origin.x + right * across, origin.y + below * down
            inside = _inside(x, bounds.columns, across) and _inside(y, bounds.rows, down)
            if place >= self.around and inside:
                window, around = origin._replace(x=x, y=y), place + 1
        return self._replace(around=around), window

    def next_swept(self, bounds: Bounds, settings: Settings) -> tuple["Search", Window]:
        """The next window of the sweep over the whole frame."""
        columns, rows = self._tiling(bounds, settings)
        sweep = (self.sweep + 1) % (columns * rows)
        column, row = divmod(sweep, rows)
        x, y = (column + 0.5) / columns * bounds.columns, (row + 0.5) / rows * bounds.rows
        return self._replace(sweep=sweep), self.origin._replace(x=x, y=y)

    def pace(self, bounds: Bounds, settings: Settings) -> int:
        """The windows a frame that would end the sweep in time."""
        columns, rows = self._tiling(bounds, settings)
        return math.ceil(columns * rows / SWEEP_FRAMES)

    def _spacing(self, bounds: Bounds, settings: Settings) -> tuple[float, float]:
        cells = settings.spacing * bounds.grid
        return cells * self.origin.cell_w, cells * self.origin.cell_h

    def _tiling(self, bounds: Bounds, settings: Settings) -> tuple[int, int]:
        across, down = self._spacing(bounds, settings)
        return math.ceil(bounds.columns / across), math.ceil(bounds.rows / down)


def _inside(position: float, length: int, spacing: float) -> bool:
    return -_OVERHANG * spacing < position < length + _OVERHANG * spacing
