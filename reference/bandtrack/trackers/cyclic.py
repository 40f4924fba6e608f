"""Places on a response, whose grid wraps around and has zero shift at (0, 0)."""

from typing import NamedTuple

import numpy as np

from bandtrack.arrays import Floats


class Peak(NamedTuple):
    """The response's greatest value, and its shift from the origin in cells."""

    value: float
    down: float
    right: float

    def wrapped(self, side: int) -> "Peak":
        """The same peak, by its shortest shift."""
        half = side / 2
        return Peak(self.value, (self.down + half) % side - half, (self.right + half) % side - half)


def signed_indices(side: int) -> Floats:
    """0, 1, ... side // 2, ... -1: each index as a shift or a frequency."""
    indices = np.arange(side, dtype=np.float64)
    indices[side // 2 + 1 :] -= side
    return indices
