"""Generated long-term tracks, and the VOT toolkit's scores for them, which `make vot` checks."""

import numpy as np

from bandtrack.long_term import Trajectory

SIZE = 96, 64
TOOLKIT = {
    (30, 20): (0.5488250986, 0.3837560239, 0.4516817521),
    (300, 170, 90): (0.5430598618, 0.3817158528, 0.4483131531),
}


def trajectories(lengths):
    """Boxes overhang the frame, the target leaves, and confidence says little of either."""
    random = np.random.default_rng(0)
    for length in lengths:
        truth = random.uniform([-8, -8, 12, 12], [80, 50, 30, 30], (length, 4)).round(2)
        error = random.uniform(0, 1, length)
        boxes = truth + (random.uniform(-1, 1, (length, 4)) * [20, 20, 8, 8] * error[:, None])
        truth[length // 2 : length * 3 // 4] = np.nan
        doubt = np.where(np.isnan(truth[:, 0]), 0.8, error) + random.normal(0, 0.15, length)
        yield Trajectory(boxes.round(2), (1 - doubt).clip(0, 1).round(3), truth, SIZE)
