"""The streaming two-dimensional FFT."""

from bandtrack_hw.fft.transform import Transform, directed_words

__all__ = ["Transform", "directed_words"]
