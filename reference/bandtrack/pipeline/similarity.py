"""How much the centred sample looks like the template, and like the first frame's sample."""

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.jit import kernel


@kernel
def products(
    sample: Floats, template: Floats, first: Floats, support: Floats
) -> tuple[float, float, float, float]:
    """Inner products over some channels, weighted by `support`.

    They are sample x sample, sample x template, sample x first and template x template.
    """
    weights = support.ravel()
    energy = with_template = with_first = template_energy = np.float32(0)
    for channel in range(len(sample)):
        z, t, f = sample[channel].ravel(), template[channel].ravel(), first[channel].ravel()
        for cell in range(weights.size):
            weighted = weights[cell] * z[cell]
            energy += weighted * z[cell]
            with_template += weighted * t[cell]
            with_first += weighted * f[cell]
            template_energy += weights[cell] * t[cell] * t[cell]
    return float(energy), float(with_template), float(with_first), float(template_energy)
