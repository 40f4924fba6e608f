"""Two-dimensional transforms of real maps, over the last two axes, as half spectra.

Small square maps, which `fast` has, go through a kernel of our own: it works on all the channels
side by side, and takes half of SciPy's time. BACF's side follows the target's size, and where it
has a large prime factor, matrix products are up to four times as fast as SciPy.
"""

from functools import cache

import numpy as np
import scipy.fft

from bandtrack.arrays import Floats, Spectra
from bandtrack.jit import index, kernel
from bandtrack.pipeline import dft

_SMALL = {(8, 8), (16, 16), (32, 32)}
_AWKWARD = {(side, side) for side in range(1, 64) if scipy.fft.next_fast_len(side) != side}


def forward(maps: Floats) -> Spectra:
    """The unnormalised DFT: ... x rows x columns to ... x rows x (columns // 2 + 1)."""
    if maps.shape[1:] in _SMALL and maps.dtype == np.float32:
        return _forward(maps, _twiddles(maps.shape[1], -1))
    if maps.shape[1:] in _AWKWARD and maps.dtype == np.float32:
        return dft.forward(maps)
    spectra: Spectra = scipy.fft.rfft2(maps)
    return spectra


def inverse(spectra: Spectra, shape: tuple[int, int]) -> Floats:
    """The maps of the given rows and columns whose `forward` is `spectra`."""
    if shape in _SMALL and spectra.ndim == 3 and spectra.dtype == np.complex64:
        return _inverse(spectra, _twiddles(shape[0], 1))
    if shape in _AWKWARD and spectra.ndim == 3 and spectra.dtype == np.complex64:
        return dft.inverse(spectra)
    maps: Floats = scipy.fft.irfft2(spectra, shape)
    return maps


@cache
def _twiddles(points: int, sign: int) -> Spectra:
    return np.exp(sign * 2j * np.pi * np.arange(points // 2) / points).astype(np.complex64)


@kernel
def _forward(maps: Floats, twiddles: Spectra) -> Spectra:
    """Two real maps are transformed as one complex map, and then told apart by their symmetry."""
    channels, side, _ = maps.shape
    work = np.zeros((2, side, (channels + 1) // 2, side), np.float32)
    for channel in range(channels):
        for y in range(side):
            for x in range(side):
                work[channel % 2, y, channel // 2, x] = np.float32(0.5) * maps[channel, y, x]
    real, imaginary = _complex_transform(work, twiddles)
    spectra = np.empty((2 * work.shape[2], side, side // 2 + 1), np.complex64)
    for pair in range(work.shape[2]):
        for u in range(side // 2 + 1):
            minus_u = index(-u & side - 1)
            for v in range(side):
                minus_v = index(-v & side - 1)
                a, b = real[u, pair, v], imaginary[u, pair, v]
                c, d = real[minus_u, pair, minus_v], imaginary[minus_u, pair, minus_v]
                spectra[2 * pair, v, u] = complex(a + c, b - d)
                spectra[2 * pair + 1, v, u] = complex(b + d, c - a)
    return spectra[:channels]


@kernel
def _inverse(spectra: Spectra, twiddles: Spectra) -> Floats:
    channels, side, _ = spectra.shape
    work = np.empty((2, side, (channels + 1) // 2, side), np.float32)
    for pair in range(work.shape[2]):
        # A last channel without a partner is paired with itself.
        first, second = spectra[2 * pair], spectra[min(2 * pair + 1, channels - 1)]
        for u in range(side // 2 + 1):
            minus_u = index(-u & side - 1)
            for v in range(side):
                minus_v = index(-v & side - 1)
                a, b = first[v, u], second[v, u]
                work[0, minus_u, pair, minus_v] = a.real + b.imag
                work[1, minus_u, pair, minus_v] = b.real - a.imag
                work[0, u, pair, v] = a.real - b.imag
                work[1, u, pair, v] = b.real + a.imag
    work = _complex_transform(work, twiddles)
    maps, scale = np.empty((channels, side, side), np.float32), np.float32(1 / side**2)
    for channel in range(channels):
        for y in range(side):
            for x in range(side):
                maps[channel, y, x] = scale * work[channel % 2, y, channel // 2, x]
    return maps


@kernel
def _complex_transform(work: Floats, twiddles: Spectra) -> Floats:
    """(real, imaginary) x rows x maps x columns to its transposed DFT. `work` is overwritten."""
    _, side, maps, _ = work.shape
    spare = np.empty_like(work)
    for axis in range(2):
        run = maps * side
        while run < work.size // 2:
            _butterflies(work.reshape(2, -1), spare.reshape(2, -1), run, twiddles)
            work, spare, run = spare, work, 2 * run
        if axis == 0:
            for part in range(2):
                for each in range(maps):
                    for y in range(side):
                        for x in range(side):
                            spare[part, y, each, x] = work[part, x, each, y]
            work, spare = spare, work
    return work


@kernel
def _butterflies(source: Floats, out: Floats, run: int, twiddles: Spectra) -> None:
    """One radix-2 stage of Stockham's FFT, in which `run` adjacent values share a twiddle."""
    half = source.shape[1] // 2
    for group in range(half // run):
        turn = twiddles[group * len(twiddles) * run // half]
        a, b = index(group * run), index(group * run + half)
        sums, differences = index(2 * group * run), index((2 * group + 1) * run)
        for part in range(2):
            for i in range(index(run)):
                out[part, sums + i] = source[part, a + i] + source[part, b + i]
        for i in range(index(run)):
            real = source[0, a + i] - source[0, b + i]
            imaginary = source[1, a + i] - source[1, b + i]
            out[0, differences + i] = real * turn.real - imaginary * turn.imag
            out[1, differences + i] = real * turn.imag + imaginary * turn.real
