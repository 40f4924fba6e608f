"""Histograms of gradient orientation, and each plane's mean, over the cells of `fast`."""

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.jit import kernel
from bandtrack.pipeline.layout import BINS, CELL, FIELDS, LEVELS, PLANES

DIAGONAL = np.float32(1.5)  # stands for the root of 2


@kernel
def orientation(patch: Floats) -> Floats:
    """FIELDS x BINS x grid x grid mean votes, in levels."""
    grid = patch.shape[1] // CELL
    width = grid * CELL
    histograms = np.empty((FIELDS, BINS, grid, grid), np.float32)
    votes = np.empty((FIELDS, BINS, width), np.float32)
    first, second = np.empty(width, np.float32), np.empty(width, np.float32)
    for row in range(grid):
        votes[:] = 0
        for y in range(row * CELL + 1, (row + 1) * CELL + 1):
            for plane in range(PLANES):
                for x in range(width):
                    first[x] = patch[plane, y, x + 2] - patch[plane, y, x]
                    second[x] = patch[plane, y + 1, x + 1] - patch[plane, y - 1, x + 1]
                _vote(first, second, votes[plane])
                if plane == 1:
                    for x in range(width):
                        first[x] = max(abs(first[x]), abs(second[x]))
                        second[x] = np.float32(0.5) * (patch[2, y, x + 1] - patch[0, y, x + 1])
                    _vote(first, second, votes[PLANES])
        for field in range(FIELDS):
            for bin_ in range(BINS):
                weight = DIAGONAL if bin_ % 2 else np.float32(1)
                _pool(votes[field, bin_], weight, histograms[field, bin_, row])
    return histograms


@kernel
def plane_means(patch: Floats, out: Floats) -> None:
    """Fill PLANES x grid x grid with each cell's mean level, from 0 to 1."""
    grid = out.shape[1]
    sums = np.empty(grid * CELL, np.float32)
    for plane in range(PLANES):
        for row in range(grid):
            sums[:] = 0
            for y in range(row * CELL + 1, (row + 1) * CELL + 1):
                for x in range(len(sums)):
                    sums[x] += patch[plane, y, x + 1]
            _pool(sums, np.float32(1 / LEVELS), out[plane, row])


@kernel
def _vote(first: Floats, second: Floats, votes: Floats) -> None:
    """Split each vector into one along its nearest axis and one along its nearest diagonal.

    Their lengths are its votes, so neither an angle nor a root is needed.
    """
    for x in range(len(first)):
        a, b = abs(first[x]), abs(second[x])
        shared = min(a, b)
        rising = shared if first[x] * second[x] > 0 else np.float32(0)
        votes[0, x] += a - shared
        votes[1, x] += rising
        votes[2, x] += b - shared
        votes[3, x] += shared - rising


@kernel
def _pool(columns: Floats, weight: np.float32, cells: Floats) -> None:
    """Weighted means of cells, from their columns' sums."""
    for cell in range(len(cells)):
        total = np.float32(0)
        for x in range(CELL):
            total += columns[cell * CELL + x]
        cells[cell] = total * weight * np.float32(1 / CELL**2)
