"""The target's recent path, and where GM(1,1) says that it leads."""

from collections import deque

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.trackers.camshift_pf import grey_model

FITTED = 10  # centres that the model is fitted to
KEPT = 3 * FITTED
FEWEST = 3  # the model has two parameters and a starting value
ORIGIN = 1e5  # GM(1,1) fits growth: only far from 0 is its forecast the same at any position
PATIENCE = 40  # frames for which a forecast is believed


class Path:
    """`unseen` counts the frames since the last centre that the forecast rests on."""

    def __init__(self, centre: tuple[float, float]) -> None:
        self._centres = deque([centre], KEPT)
        self._partial = 0
        self.unseen = 0

    @property
    def stale(self) -> bool:
        return self.unseen >= PATIENCE

    def see(self, centre: tuple[float, float], whole: bool) -> None:
        if self.unseen:
            self._centres.clear()
        self._centres.append(centre)
        self._partial = 0 if whole else self._partial + 1
        self.unseen = 0

    def miss(self) -> None:
        """Count a frame without a sighting, and drop the partial sightings that led up to it.

        As a target slides behind something, the middle of what shows moves at half its speed.
        """
        while self._partial and len(self._centres) > FEWEST:
            self._centres.pop()
            self._partial -= 1
            self.unseen += 1
        self.unseen += 1

    def forecast(self, steps: int) -> Floats | None:
        """The centre `steps` frames after the last one, if there are grounds to say."""
        if len(self._centres) < FEWEST or self.stale:
            return None
        axes = np.array(self._centres)[-FITTED:].T + ORIGIN
        ahead: Floats = (
            np.array([grey_model.forecast(axis, axis.mean(), steps) for axis in axes]) - ORIGIN
        )
        return ahead
