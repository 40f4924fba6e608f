"""The two-dimensional FFT: radix 2, decimation in frequency, rounded after every stage."""

from functools import cache

import numpy as np

from bandtrack.arrays import Ints, Spectra
from bandtrack.fixed.arithmetic import Clamp
from bandtrack.fixed.config import CoreConfig


@cache
def twiddles(points: int, fraction: int) -> Ints:
    """exp(2 pi i k / points) for each k, as a complex array."""
    angles = 2 * np.pi * np.arange(points) / points
    turns = np.stack([np.cos(angles), np.sin(angles)])
    return np.array(np.rint(turns * 2.0**fraction), np.int64)


def transform(maps: Ints, config: CoreConfig, clamp: Clamp, inverse: bool = False) -> Ints:
    """`scipy.fft.fft2` or `ifft2` with `norm="ortho"` over the last two axes, then transposed.

    Rows go first. Of the stages of both passes together the first, third and so on halve, which
    makes the scaling orthonormal. Each rounds halves to even, since a bias would gather in one bin.
    """
    # Complex doubles hold these integers and their products exactly. Transforming along the
    # first axis keeps NumPy's inner loops long.
    values = (maps[0] + 1j * maps[1]).reshape(-1, config.grid, config.grid)
    stages = config.grid.bit_length() - 1
    values = _pass(values.transpose(2, 1, 0), 0, inverse, config, clamp)
    values = _pass(values.transpose(1, 0, 2), stages, inverse, config, clamp).transpose(2, 1, 0)
    return np.stack([values.real, values.imag]).astype(np.int64).reshape(maps.shape)


def _pass(values: Spectra, done: int, inverse: bool, config: CoreConfig, clamp: Clamp) -> Spectra:
    points = len(values)
    cosine, sine = twiddles(points, config.twiddle_fraction) / 2.0**config.twiddle_fraction
    turns = cosine + (1j if inverse else -1j) * sine
    work = np.array(values, order="C").reshape(points, -1)
    words = work.view(np.float64)
    for stage in range(points.bit_length() - 1):
        scale = 1.0 if (done + stage) % 2 else 0.5
        halves = work.reshape(1 << stage, 2, points >> (stage + 1), -1)
        difference = halves[:, 0] - halves[:, 1]
        halves[:, 0] += halves[:, 1]
        halves[:, 0] *= scale
        np.multiply(difference, scale * turns[: points // 2 : 1 << stage, None], out=halves[:, 1])
        words[:] = clamp(np.rint(words, out=words))
    return work[_bit_reversal(points)].reshape(values.shape)


@cache
def _bit_reversal(points: int) -> list[int]:
    return [int(f"{index:0{points.bit_length() - 1}b}"[::-1], 2) for index in range(points)]
