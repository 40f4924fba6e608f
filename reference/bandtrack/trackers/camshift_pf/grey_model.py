"""GM(1,1), the first-order grey model, which forecasts a series from a few samples."""

import numpy as np

from bandtrack.arrays import Floats


def fit(series: Floats) -> tuple[float, float]:
    """The a and b of x(k) + a z(k) = b by least squares, for three or more positive samples.

    z(k) is the mean of the running sums up to k - 1 and up to k.
    """
    later = series[1:]
    z = np.cumsum(series)[1:] - later / 2
    spread = z - z.mean()
    a = -float(spread @ later / (spread @ spread))
    return a, float(later.mean() + a * z.mean())


def forecast(series: Floats, start: float, steps: int = 1) -> float:
    """The sample that comes `steps` after the last: a difference of the solution of X' + aX = b.

    `start` is the first value of X: classically the first sample, and in the paper their mean.
    """
    a, b = fit(series)
    one_step = -np.expm1(-a) / a if a else 1.0
    return float((b - a * start) * np.exp(-a * (len(series) + steps - 2)) * one_step)
