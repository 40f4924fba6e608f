"""The steps of a particle filter that do not depend on what a particle stands for."""

import operator

import numpy as np

from bandtrack.arrays import Floats, Ints
from bandtrack.errors import InputError

MAX_PARTICLES = 10_000


def check_sampling(particles: int, seed: int) -> None:
    """Refuse a count of particles or a seed that a user cannot have meant."""
    try:
        valid = 1 <= operator.index(particles) <= MAX_PARTICLES and operator.index(seed) >= 0
    except TypeError:
        valid = False
    if not valid:
        raise InputError(
            f"particles is a whole number from 1 to {MAX_PARTICLES:,} and seed is one from 0, "
            f"not {particles!r} and {seed!r}"
        )


def normalise(log_likelihoods: Floats) -> Floats:
    """Weights that sum to 1."""
    weights: Floats = np.exp(log_likelihoods - log_likelihoods.max())
    weights /= weights.sum()
    return weights


def resample(weights: Floats, count: int, random: np.random.Generator) -> Ints:
    """Stratified resampling: the parent of each of `count` new particles.

    One draw falls in each equal slice of the cumulative weight, so a particle's number of
    children is within two of its fair share.
    """
    draws = (np.arange(count) + random.random(count)) / count
    parents: Ints = np.searchsorted(np.cumsum(weights[:-1]), draws, side="right")
    return parents
