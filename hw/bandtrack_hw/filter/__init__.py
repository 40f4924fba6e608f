"""The correlation filter: learning, search and scale, around an FFT for each lane."""

from bandtrack_hw.filter.block import Filter

__all__ = ["Filter"]
