"""Zero-tree thresholding of multiwavelet coefficients."""

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.jit import kernel


@kernel
def prune(coefficients: Floats, levels: int, threshold: float) -> None:
    """Zero each detail that is under `threshold` along with all its descendants, in place.

    `coefficients` is patches x side x side, as `transform` lays them out. The children of a
    coefficient are the same component at positions 2n and 2n + 1 of the next finer subband.
    """
    side = coefficients.shape[-1]
    for patch in coefficients:
        for level in range(levels):
            size = side >> level
            for y in range(size):
                first = np.uint32(0 if y >= size // 2 else size // 2)
                for x in range(first, np.uint32(size)):
                    largest = abs(patch[y, x])
                    if level:
                        # Finer levels are already pruned, so any child that is left is kept for
                        # its own size or a descendant's.
                        row, column = 2 * y - y % 2, 2 * x - x % 2
                        for down in (0, 2):
                            for right in (0, 2):
                                if patch[row + down, column + right] != 0:
                                    largest = np.float32(np.inf)
                    patch[y, x] = patch[y, x] if largest >= threshold else 0
