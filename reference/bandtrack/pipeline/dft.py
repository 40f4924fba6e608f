"""The two-dimensional DFT of real square maps as matrix products, for sides that suit no FFT.

Each map is multiplied alone and in real numbers, which keeps BLAS on the calling thread.
"""

from functools import cache

import numpy as np

from bandtrack.arrays import Floats, Spectra
from bandtrack.jit import kernel


def forward(maps: Floats) -> Spectra:
    """Channels x side x side to their half spectra."""
    across, down, _ = _matrices(maps.shape[1])
    return _unfold(down @ (maps @ across), -1).view(np.complex64)


def inverse(spectra: Spectra) -> Floats:
    _, down, back = _matrices(spectra.shape[1])
    maps: Floats = _unfold(down @ np.ascontiguousarray(spectra).view(np.float32), 1) @ back
    return maps


@cache
def _matrices(side: int) -> tuple[Floats, Floats, Floats]:
    """Rows to their half spectra; columns to sums of cosines and of sines; half spectra to rows."""
    half, places = side // 2 + 1, np.arange(side)
    waves = np.exp(-2j * np.pi * np.outer(places, places) / side).astype(np.complex64)
    across = waves[:, :half].copy().view(np.float32)
    # A bin counts for its mirror image too, unless it is its own.
    counts = np.where(2 * places[:half] % side, 2, 1).repeat(2)
    back = (across * counts / side**2).T.astype(np.float32, order="C")
    return across, np.concatenate([waves.real[:half], waves.imag[half:]]), back


@kernel
def _unfold(sums: Floats, sign: int) -> Floats:
    """In place, row k of cosine sums and row -k of sine sums become frequencies k and -k."""
    channels, side, width = sums.shape
    for channel in range(channels):
        for k in range(1, (side + 1) // 2):
            cosines, sines = sums[channel, k], sums[channel, side - k]
            for x in range(width // 2):
                real, imaginary = cosines[2 * x], cosines[2 * x + 1]
                s, t = np.float32(sign) * sines[2 * x], np.float32(sign) * sines[2 * x + 1]
                cosines[2 * x], cosines[2 * x + 1] = real - t, imaginary + s
                sines[2 * x], sines[2 * x + 1] = real + t, imaginary - s
    return sums
