"""Histograms of gradient orientation, and each plane's mean, over the cells of `fast`."""

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.jit import index, kernel
from bandtrack.pipeline.layout import BINS, CELL, FIELDS, LEVELS, PLANES

DIAGONAL = np.float32(1.5)  # stands for the root of 2


@kernel
def orientation(patch: Floats) -> Floats:
    """FIELDS x BINS x grid x grid mean votes, in levels."""
    grid = patch.shape[1] // CELL
    width = grid * CELL
    histograms = np.empty((FIELDS, BINS, grid, grid), np.float32)
    votes = np.empty((FIELDS, BINS, grid * width), np.float32)
    first, second = np.empty((CELL, width), np.float32), np.empty((CELL, width), np.float32)
    for row in range(grid):
        for plane in range(PLANES):
            for line in range(CELL):
                y = row * CELL + line
                for x in range(width):
                    first[line, x] = patch[plane, y + 1, x + 2] - patch[plane, y + 1, x]
                    second[line, x] = patch[plane, y + 2, x + 1] - patch[plane, y, x + 1]
            _vote(first, second, votes, plane, row)
            if plane == 1:
                for line in range(CELL):
                    y = row * CELL + line + 1
                    for x in range(width):
                        first[line, x] = max(abs(first[line, x]), abs(second[line, x]))
                        slope = patch[2, y, x + 1] - patch[0, y, x + 1]
                        second[line, x] = np.float32(0.5) * slope
                _vote(first, second, votes, PLANES, row)
    _pool(votes.ravel(), np.float32(1), histograms.ravel())
    return histograms


@kernel
def plane_means(patch: Floats, out: Floats) -> None:
    """Fill PLANES x grid x grid with each cell's mean level, from 0 to 1."""
    grid = out.shape[1]
    sums = np.empty((PLANES, grid, grid * CELL), np.float32)
    for plane in range(PLANES):
        for row in range(grid):
            for x in range(grid * CELL):
                total = np.float32(0)
                for line in range(CELL):
                    total += patch[plane, row * CELL + line + 1, x + 1]
                sums[plane, row, x] = total
    _pool(sums.ravel(), np.float32(1 / LEVELS), out.ravel())


@kernel
def _vote(first: Floats, second: Floats, votes: Floats, field: int, row: int) -> None:
    """Split each vector into one along its nearest axis and one along its nearest diagonal.

    Their lengths are its votes, so neither an angle nor a root is needed. Each column of a row of
    cells gets their sums.
    """
    width = first.shape[1]
    for x in range(width):
        along_first = along_second = diagonal = rising = np.float32(0)
        for line in range(CELL):
            a, b = first[line, x], second[line, x]
            shared = min(abs(a), abs(b))
            along_first += abs(a) - shared
            along_second += abs(b) - shared
            diagonal += shared
            rising += shared if a * b > 0 else np.float32(0)
        column = index(row * width + x)
        votes[field, 0, column] = along_first
        votes[field, 1, column] = DIAGONAL * rising
        votes[field, 2, column] = along_second
        votes[field, 3, column] = DIAGONAL * (diagonal - rising)


@kernel
def _pool(columns: Floats, weight: np.float32, cells: Floats) -> None:
    """Weighted means of cells, from their columns' sums."""
    for cell in range(len(cells)):
        total = np.float32(0)
        for x in range(CELL):
            total += columns[cell * CELL + x]
        cells[cell] = total * weight * np.float32(1 / CELL**2)
