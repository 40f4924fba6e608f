"""From the patch to projected, windowed cell features."""

from bandtrack_hw.features.block import Features

__all__ = ["Features"]
