"""Reads a strided lattice of pixels from memory."""

from bandtrack_hw.fetch.block import Fetch
from bandtrack_hw.fetch.layouts import LATTICE, TILE_LANES, lanes, piece_layout

__all__ = ["LATTICE", "TILE_LANES", "Fetch", "lanes", "piece_layout"]
