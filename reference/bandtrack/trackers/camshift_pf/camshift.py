"""Camshift: climb a probability map by its first moments, then size the window by its second."""

import math
from typing import NamedTuple

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.jit import kernel

ITERATIONS = 10
CONVERGED = 0.05  # samples


class Moments(NamedTuple):
    """The sum of a map within a window, its centroid, and its deviation along each axis."""

    mass: float
    x: float
    y: float
    spread_x: float
    spread_y: float

    @property
    def centre(self) -> Floats:
        return np.array([self.x, self.y])


def moments(probability: Floats, centre: Floats, side: float) -> Moments:
    """Equations 1 to 4, for a square window around `centre`. An empty one stays there."""
    x, y = centre.tolist()
    mass, m10, m01, m20, m02 = _sums(probability, x, y, side)
    if mass <= 0:
        return Moments(0.0, x, y, 0.0, 0.0)
    right, down = m10 / mass, m01 / mass
    variances = m20 / mass - right**2, m02 / mass - down**2
    return Moments(mass, x + right, y + down, *(math.sqrt(max(v, 0)) for v in variances))


def mean_shift(probability: Floats, centre: Floats, side: float) -> Moments:
    """Move the window to its own centroid until it rests."""
    for _ in range(ITERATIONS):
        found = moments(probability, centre, side)
        if math.dist(found.centre, centre) < CONVERGED:
            break
        centre = found.centre
    return found


@kernel
def _sums(probability: Floats, x: float, y: float, side: float) -> tuple[float, ...]:
    """Moments about (x, y). Samples on the window's edge count for the part that is inside."""
    height, width = probability.shape
    reach = side / 2 + 0.5
    m00 = m10 = m01 = m20 = m02 = 0.0
    for row in range(max(int(y - reach), 0), min(int(y + reach) + 1, height)):
        dy = row + 0.5 - y
        row_share = min(max(reach - abs(dy), 0.0), 1.0)
        for column in range(max(int(x - reach), 0), min(int(x + reach) + 1, width)):
            dx = column + 0.5 - x
            weight = probability[row, column] * row_share * min(max(reach - abs(dx), 0.0), 1.0)
            m00 += weight
            m10 += weight * dx
            m01 += weight * dy
            m20 += weight * dx * dx
            m02 += weight * dy * dy
    return m00, m10, m01, m20, m02
