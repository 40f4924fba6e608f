"""Reads a strided crop of pixels from memory."""

from bandtrack_hw.fetch.block import Fetch
from bandtrack_hw.fetch.layouts import CROP, TILE_LANES, lanes, piece_layout

__all__ = ["CROP", "TILE_LANES", "Fetch", "lanes", "piece_layout"]
