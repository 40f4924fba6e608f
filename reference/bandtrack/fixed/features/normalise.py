"""Gradient histograms as shares of the gradient energy around them."""

import numpy as np

from bandtrack.arrays import Ints
from bandtrack.fixed.program import CUE
from bandtrack.pipeline.layout import BLUR_BITS, GRADIENT_CUES


def normalise(histograms: Ints, floor: int, clip: int) -> Ints:
    """GRADIENT_CUES x grid x grid cues: each bin over its field's blurred total plus `floor`.

    `floor` is at least 1. The quotient is rounded down, and held to `clip`.
    """
    total = np.pad(histograms.sum(axis=1), ((0, 0), (1, 1), (1, 1)), mode="edge")
    total = total[:, :-2] + 2 * total[:, 1:-1] + total[:, 2:]
    total = total[:, :, :-2] + 2 * total[:, :, 1:-1] + total[:, :, 2:]
    shares = (histograms << (CUE.fraction + BLUR_BITS)) // (total[:, None] + floor)
    cues: Ints = np.minimum(shares, clip)
    return cues.reshape(GRADIENT_CUES, *total.shape[1:])
