"""The scale filter: how far the sample is stretched against the model, along each axis."""

from collections.abc import Mapping

import numpy as np

from bandtrack.arrays import Ints
from bandtrack.fixed.arithmetic import round_shift, saturate
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import MOMENT, MOMENT_WEIGHT


def moments(
    sample: Ints, template: Ints, maps: Mapping[str, Ints], emphasis: Ints, config: CoreConfig
) -> tuple[int, int, int]:
    """Stretch x, stretch y and inertia, from complex maps of cells; see `bandtrack.pipeline.size`.

    The last row and column have no next cell, and add nothing. Flow and energy are held to a
    word, which limits the weight of an outlier and is no overflow.
    """
    here = (..., slice(None, -1), slice(None, -1))
    beside = {
        "x": (..., slice(None, -1), slice(1, None)),
        "y": (..., slice(1, None), slice(None, -1)),
    }

    def moment(products: Ints, name: str) -> int:
        words = round_shift(products[0] + products[1], config.sample_fraction)
        weighted = saturate(words, config.word_bits) * maps[name][here]
        return int(weighted.sum(axis=(1, 2)) @ emphasis)

    stretch, inertia = [], 0
    for axis, there in beside.items():
        sample_step, template_step = sample[there] - sample[here], template[there] - template[here]
        flow = sample_step * template[here] - template_step * sample[here]
        stretch.append(moment(flow, f"flow_weight_{axis}"))
        inertia += moment(sample_step * template_step, f"inertia_{axis}")
    totals = round_shift(np.array([*stretch, inertia], np.int64), MOMENT_WEIGHT.fraction)
    stretch_x, stretch_y, inertia = saturate(totals, MOMENT.width).tolist()
    return stretch_x, stretch_y, inertia
