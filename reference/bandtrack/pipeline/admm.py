"""BACF training: two ADMM iterations from zero, which have a closed form.

With x the model's spectra, y the label, S = sum of |x|^2 over channels and T the cell count:

    g1 = x y / (S + T)
    v  = 1.1 F(mask F^-1 g1) - 0.1 g1
    g  = v + x (y - sum of conj(x) v) / (S + 10 T)

BACF's ridge weight changes v by parts in a million, so it is left out.
"""

import numpy as np

from bandtrack.arrays import Array, Floats, Spectra
from bandtrack.jit import kernel
from bandtrack.pipeline import fft
from bandtrack.pipeline.correlate import correlate
from bandtrack.pipeline.layout import PENALTY_GROWTH


def train(model: Spectra, label: Floats, mask: Floats) -> Spectra:
    """The filter for `model` (complex64), given the label's real spectrum and a spatial mask."""
    energy = correlate(model, model).real
    free = model * (label / (energy + mask.size))
    masked = fft.forward(mask * fft.inverse(free, mask.shape))
    return _second_step(model, label, free, masked, energy + PENALTY_GROWTH * mask.size)


@kernel
def blend(model: Spectra, sample: Spectra, rate: float) -> None:
    """Move the model towards the sample, in place. Both are contiguous."""
    old, new = model.ravel(), sample.ravel()
    for i in range(old.size):
        old[i] += np.float32(rate) * (new[i] - old[i])


@kernel
def blend_anchored(model: Array, sample: Array, first: Array, anchor: float, rate: float) -> None:
    """The same towards a mixture of the sample and the first one, as spectra or as maps."""
    old = model.ravel().view(np.float32)
    new, kept = sample.ravel().view(np.float32), first.ravel().view(np.float32)
    for i in range(old.size):
        goal = new[i] + np.float32(anchor) * (kept[i] - new[i])
        old[i] += np.float32(rate) * (goal - old[i])


@kernel
def _second_step(
    model: Spectra, label: Floats, free: Spectra, masked: Spectra, divisor: Floats
) -> Spectra:
    filters = masked + np.float32(1 / PENALTY_GROWTH) * (masked - free)
    residual = ((label - correlate(model, filters)) / divisor).ravel()
    for channel in range(len(model)):
        g, x = filters[channel].ravel(), model[channel].ravel()
        for i in range(residual.size):
            g[i] += x[i] * residual[i]
    return filters
