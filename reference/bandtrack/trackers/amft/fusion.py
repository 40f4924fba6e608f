"""Fusing the response maps of several filters: pairwise filtering, then Jensen-Shannon."""

from itertools import combinations

import numpy as np

from bandtrack.arrays import Floats

FLOOR = 1e-5  # where the ideal peak is 1: a pair that agrees nowhere is then uniform, and abstains
ITERATIONS = 10


def filter_pairs(responses: Floats) -> Floats:
    """The product of each pair of maps along the first axis: high only where both are.

    A single map has no partner, and passes as it is.
    """
    positive = np.maximum(responses, 0)
    if len(positive) == 1:
        return positive + FLOOR
    return np.array([first * second + FLOOR for first, second in combinations(positive, 2)])


def jensen_shannon_centre(maps: Floats) -> Floats:
    """The distribution R with the least total JS divergence from positive maps, each scaled to 1.

    At the minimum, R is proportional to the geometric mean of the mixtures (Q + R) / 2.
    """
    distributions = maps / maps.sum(axis=(1, 2), keepdims=True)
    centre: Floats = distributions.mean(axis=0)
    for _ in range(ITERATIONS if len(maps) > 1 else 0):
        centre = np.exp(np.log(distributions + centre).mean(axis=0))
        centre /= centre.sum()
    return centre
