"""BACF's sub-cell peak: Newton's method on the response's trigonometric interpolant."""

import math

import numpy as np

from bandtrack.arrays import Floats, Spectra
from bandtrack.jit import kernel
from bandtrack.trackers.cyclic import Peak, signed_indices

ITERATIONS = 50  # as in BACF; a clear peak needs about four
CONVERGED = 1e-7  # radians of the grid's period


def refine(spectrum: Spectra, response: Floats) -> Peak:
    """The peak of a square response, given with its half spectrum.

    The best grid point stands if Newton's method ends lower, or meets a singular Hessian.
    """
    side = len(response)
    row, column = divmod(int(response.argmax()), side)
    peak = Peak(float(response[row, column]), row, column)
    turn = 2 * math.pi / side
    total, u, v = _climb(spectrum, signed_indices(side), row * turn, column * turn)
    if total / response.size >= peak.value:  # false for NaN too
        peak = Peak(total / response.size, u / turn, v / turn)
    return peak.wrapped(side)


@kernel
def _climb(spectrum: Spectra, k: Floats, u: float, v: float) -> tuple[float, float, float]:
    """Take full Newton steps from (u, v). Returns the unnormalised value there, and the point."""
    side, kept = spectrum.shape
    full = np.empty((side, side), np.complex128)
    for m in range(side):
        for n in range(side):
            full[m, n] = spectrum[m, n] if n < kept else np.conj(spectrum[-m, side - n])
    for _ in range(ITERATIONS):
        value, du, dv, uu, uv, vv = _derivatives(full, k, u, v)
        determinant = uu * vv - uv * uv
        step_u, step_v = (vv * du - uv * dv) / determinant, (uu * dv - uv * du) / determinant
        if abs(step_u) + abs(step_v) < CONVERGED:
            return value, u, v
        u, v = u - step_u, v - step_v
    return _derivatives(full, k, u, v)[0], u, v


@kernel
def _derivatives(full: Spectra, k: Floats, u: float, v: float) -> tuple[float, ...]:
    """The interpolant, its gradient and its Hessian at (u, v)."""
    down, across = np.exp(1j * k * u), np.exp(1j * k * v)
    value = du = dv = uu = uv = vv = 0.0
    for m in range(len(k)):
        plain = once = twice = 0j
        for n in range(len(k)):
            term = full[m, n] * across[n]
            plain += term
            once += k[n] * term
            twice += k[n] * k[n] * term
        plain, once, twice = plain * down[m], once * down[m], twice * down[m]
        value += plain.real
        du -= k[m] * plain.imag
        dv -= once.imag
        uu -= k[m] * k[m] * plain.real
        uv -= k[m] * once.real
        vv -= twice.real
    return value, du, dv, uu, uv, vv
