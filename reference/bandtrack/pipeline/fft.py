"""Two-dimensional transforms of real maps, over the last two axes, as half spectra."""

import scipy.fft

from bandtrack.arrays import Floats, Spectra


def forward(maps: Floats) -> Spectra:
    """The unnormalised DFT: ... x rows x columns to ... x rows x (columns // 2 + 1)."""
    spectra: Spectra = scipy.fft.rfft2(maps)
    return spectra


def inverse(spectra: Spectra, shape: tuple[int, int]) -> Floats:
    """The maps of the given rows and columns whose `forward` is `spectra`."""
    maps: Floats = scipy.fft.irfft2(spectra, shape)
    return maps
