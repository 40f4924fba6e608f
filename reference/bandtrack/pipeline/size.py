"""The scale filter: how far the sample is stretched against the model, along each axis.

If the sample z is the template t stretched by 1 + s about its centre, the part at distance u has
moved by s u. Between two neighbouring cells that movement is flow / (2 energy), with

    flow   = dz t - dt z
    energy = dz dt

where d is the step from one cell to the next. A weighted least-squares fit over the target gives

    s = sum(w u flow) / sum(2 w u^2 energy)

The flow weights hold w u, and the inertia maps w u^2. So width and height are read from the
features that found the target, with no samples at other scales. A shift that is left over adds
nothing, since the flow's weight is odd, and neither does a change of contrast. Features that change
within a cell or two make s read low, by up to a half.
"""

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.jit import kernel


@kernel
def moments(
    sample: Floats, template: Floats, flow_weights: Floats, inertias: Floats, emphasis: Floats
) -> tuple[float, float, float]:
    """Stretch x, stretch y and their joint inertia. `flow_weights` and `inertias` hold x, then y.

    The last row and column have no next cell, so their weights must be zero.
    """
    side = sample.shape[1]
    stretch, inertia = np.zeros(2), 0.0
    for channel in range(len(sample)):
        z, t = sample[channel].ravel(), template[channel].ravel()
        for axis, step in enumerate((1, side)):
            weight, spread = flow_weights[axis].ravel(), inertias[axis].ravel()
            z_next, t_next = z[step:], t[step:]
            flow, energy = np.float32(0), np.float32(0)
            for i in range(z_next.size):
                dz, dt = z_next[i] - z[i], t_next[i] - t[i]
                flow += weight[i] * (dz * t[i] - dt * z[i])
                energy += spread[i] * dz * dt
            stretch[axis] += emphasis[channel // 2] * flow
            inertia += emphasis[channel // 2] * energy
    return stretch[0], stretch[1], inertia
