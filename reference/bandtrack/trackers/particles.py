"""What particle filters share, whatever a particle stands for: options, weights, resampling."""

from typing import ClassVar

import numpy as np

from bandtrack.arrays import Floats, Ints
from bandtrack.bands.selection import SELECT_FRAMES, Bands
from bandtrack.box import Box
from bandtrack.errors import InputError
from bandtrack.frame import Frame
from bandtrack.sensor import Sensor
from bandtrack.trackers.companion import Companion

MAX_PARTICLES = 10_000


class ParticleTracker(Companion):
    """Has `_count` particles, and draws from `_random`, which each track seeds afresh."""

    PARTICLES: ClassVar[int]

    def __init__(
        self,
        sensor: Sensor | str | None = None,
        bands: Bands = "paper",
        select_frames: int = SELECT_FRAMES,
        seed: int = 0,
        particles: int | None = None,
    ) -> None:
        super().__init__(sensor, bands, select_frames)
        count = self.PARTICLES if particles is None else particles
        if not isinstance(count, int | np.integer) or not 1 <= count <= MAX_PARTICLES:
            raise InputError(
                f"particles is a whole number from 1 to {MAX_PARTICLES}, not {count!r}"
            )
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"the seed is a whole number from 0, not {seed!r}")
        self._seed, self._count = int(seed), int(count)

    def _start(self, frame: Frame, box: Box) -> None:
        self._random = np.random.default_rng(self._seed)
        super()._start(frame, box)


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
