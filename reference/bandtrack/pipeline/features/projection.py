"""From a cell's cues to a few channels, less their means and under the window."""

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.jit import kernel
from bandtrack.pipeline.layout import CUES


@kernel
def project(cues: Floats, projection: Floats, gains: Floats, window: Floats) -> Floats:
    """channels x grid x grid features, each channel times its gain."""
    features = np.zeros((len(projection), *window.shape), np.float32)
    taper, values = window.ravel(), cues.reshape(len(cues), -1)
    for channel in range(len(projection)):
        out = features[channel].ravel()
        for cue in range(0, CUES, 4):  # four at a time, which spares passes over `out`
            a, b, c, d = projection[channel, cue : cue + 4]
            if a or b or c or d:
                for cell in range(out.size):
                    first = a * values[cue, cell] + b * values[cue + 1, cell]
                    out[cell] += first + c * values[cue + 2, cell] + d * values[cue + 3, cell]
        total = np.float32(0)
        for cell in range(out.size):
            total += out[cell]
        mean, gain = total / np.float32(out.size), gains[channel]
        for cell in range(out.size):
            out[cell] = (out[cell] - mean) * gain * taper[cell]
    return features
