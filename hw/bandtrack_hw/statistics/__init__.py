"""The band statistics: the sums behind one band's contrast, 2-D entropy and difference."""

from bandtrack_hw.statistics.block import BandStatistics

__all__ = ["BandStatistics"]
