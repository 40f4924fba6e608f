"""Where to look for a target that may be elsewhere: around its last good place, and all over."""

import math
from typing import NamedTuple

from bandtrack.trackers.fast.motion import Bounds, Window
from bandtrack.trackers.fast.settings import Settings

MAX_SWEEP = 5  # windows a frame, in the sweep of the whole frame
SWEEP_FRAMES = 20  # that sweep takes this long, if MAX_SWEEP allows
_AROUND = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1), (1, -1), (-1, 1), (0, 0))
_OVERHANG = 1 / 3  # of the spacing, by which a window's centre may lie outside the frame


class Search(NamedTuple):
    origin: Window  # the last good place and size
    around: int = 0  # the next place about the origin
    sweep: int = 0  # the next place in the frame

    def next(
        self, bounds: Bounds, near: bool, most: int, settings: Settings
    ) -> tuple["Search", tuple[Window, ...]]:
        """This frame's windows: one `near` the origin, and at `most` so many of the sweep."""
        origin, around, sweep = self
        across = settings.spacing * bounds.grid * origin.cell_w
        down = settings.spacing * bounds.grid * origin.cell_h
        places = []
        for _ in _AROUND if near else ():
            right, below = _AROUND[around]
            around = (around + 1) % len(_AROUND)
            x, y = origin.x + right * across, origin.y + below * down
            if _inside(x, bounds.columns, across) and _inside(y, bounds.rows, down):
                places.append((x, y))
                break
        columns, rows = math.ceil(bounds.columns / across), math.ceil(bounds.rows / down)
        for _ in range(min(math.ceil(columns * rows / SWEEP_FRAMES), most)):
            sweep = (sweep + 1) % (columns * rows)
            column, row = divmod(sweep, rows)
            x, y = (column + 0.5) / columns, (row + 0.5) / rows
            places.append((x * bounds.columns, y * bounds.rows))
        windows = tuple(Window(x, y, origin.cell_w, origin.cell_h) for x, y in places)
        return Search(origin, around, sweep), windows


def _inside(position: float, length: int, spacing: float) -> bool:
    return -_OVERHANG * spacing < position < length + _OVERHANG * spacing
