"""Resizing a cut to a patch, as OpenCV would but several times faster."""

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.jit import kernel
from bandtrack.trackers.patches import Taps


@kernel
def resize(planes: Floats, rows: Taps, columns: Taps, steps: int) -> Floats:
    """Bands x size x size levels, rounded to whole steps. The arguments are a `Cut`'s fields."""
    (row_taps, row_weights), (column_taps, column_weights) = rows, columns
    size = row_taps.shape[1]
    out = np.zeros((len(planes), size, size), np.float32)
    line = np.empty(planes.shape[2], np.float32)
    step = np.float32(1 / steps)
    for band in range(len(planes)):
        for y in range(size):
            line[:] = 0
            for tap in range(len(row_taps)):
                source, weight = planes[band, row_taps[tap, y]], row_weights[tap, y]
                for x in range(len(line)):
                    line[x] += weight * source[x]
            row = out[band, y]
            for tap in range(len(column_taps)):
                where, weights = column_taps[tap], column_weights[tap]
                for x in range(size):
                    row[x] += weights[x] * line[where[x]]
            for x in range(size):
                row[x] = step * np.floor(row[x] + np.float32(0.5))
    return out
