"""From a cell's cues to a few channels, less their means and under the window."""

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.jit import kernel


@kernel
def project(cues: Floats, projection: Floats, window: Floats) -> Floats:
    """channels x grid x grid features."""
    features = np.zeros((len(projection), *window.shape), np.float32)
    taper = window.ravel()
    for channel in range(len(projection)):
        out = features[channel].ravel()
        for cue in range(len(cues)):
            weight, values = projection[channel, cue], cues[cue].ravel()
            if weight != 0:
                for cell in range(out.size):
                    out[cell] += weight * values[cell]
        total = np.float32(0)
        for cell in range(out.size):
            total += out[cell]
        mean = total / np.float32(out.size)
        for cell in range(out.size):
            out[cell] = (out[cell] - mean) * taper[cell]
    return features
