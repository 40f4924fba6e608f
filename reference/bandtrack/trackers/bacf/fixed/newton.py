"""The Newton peak in integers: sines come from a table, which sets the peak's resolution."""

import math

import numpy as np

from bandtrack.arrays import Ints
from bandtrack.fixed.arithmetic import Clamp, multiply, round_shift
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.fft import transform, twiddles
from bandtrack.trackers.cyclic import signed_indices

PLACE_FRACTION = 7  # bits after the point in a place, in cells
VALUE_BITS = 6  # that the peak has beyond the response's: five scales are told apart by it
ITERATIONS = 8  # a clear peak needs about three


def refine(response: Ints, config: CoreConfig, clamp: Clamp) -> tuple[int, int, int]:
    """The peak's value, row and column. The best grid point stands if the search ends lower."""
    spectrum = transform(np.stack([response, np.zeros_like(response)]), config, clamp)
    row, column = divmod(int(response.argmax()), config.grid)
    start = u, v = row << PLACE_FRACTION, column << PLACE_FRACTION
    points = config.grid << PLACE_FRACTION
    per_radian = round(points / math.tau)
    found = _derivatives(spectrum, u, v, config)
    floor = found[0]
    for _ in range(ITERATIONS):
        _, du, dv, uu, uv, vv = found
        if not (determinant := uu * vv - uv * uv):
            break
        step_u, step_v = (
            (2 * per_radian * change + determinant) // (2 * determinant)
            for change in (vv * du - uv * dv, uu * dv - uv * du)
        )
        if not (step_u or step_v):
            break
        u, v = (u - step_u) % points, (v - step_v) % points
        found = _derivatives(spectrum, u, v, config)
    value, place = (found[0], (u, v)) if found[0] >= floor else (floor, start)
    return (value // config.grid, *place)


def _derivatives(spectrum: Ints, u: int, v: int, config: CoreConfig) -> list[int]:
    """`grid` times the interpolant, its gradient and its Hessian, from a transposed spectrum."""
    k = signed_indices(config.grid).astype(np.int64)
    points, fraction = config.grid << PLACE_FRACTION, config.twiddle_fraction
    table = twiddles(points, fraction)
    down, across = table[:, None, k * u % points], table[:, k * v % points, None]
    turns = round_shift(multiply(down, across), fraction)
    real, imaginary = round_shift(multiply(spectrum << VALUE_BITS, turns), fraction)
    m, n = k, k[:, None]
    terms = real, -m * imaginary, -n * imaginary, -m * m * real, -m * n * real, -n * n * real
    return [int(term.sum()) for term in terms]
