"""Float gradient stages on the fixed model's integers, in the units of its words."""

import numpy as np

from bandtrack.pipeline.features.normalise import normalise
from bandtrack.pipeline.features.orientation import orientation
from bandtrack.pipeline.layout import GRADIENT_CUES

# Each bin's worst error. A diagonal drops a half, and the last field may drop one at each pixel.
ORIENTATION_BOUNDS = np.array([0, 0.5, 0, 0.5] * 3 + [8, 12.5, 8, 12.5])


def float_orientation(patch):
    return 16 * orientation(patch.astype(np.float32)).reshape(GRADIENT_CUES, -1)


def float_shares(histograms, floor, clip):
    shares = np.empty((GRADIENT_CUES, *histograms.shape[2:]), np.float32)
    normalise((histograms / 16).astype(np.float32), floor / 256, clip / 1024, shares)
    return 1024 * shares.reshape(GRADIENT_CUES, -1)
