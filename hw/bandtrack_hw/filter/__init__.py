"""The correlation filter: learning, search and scale, around one FFT."""

from bandtrack_hw.filter.block import Filter

__all__ = ["Filter"]
