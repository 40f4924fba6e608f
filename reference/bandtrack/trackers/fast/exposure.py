"""Follows the light, so that the planes keep the levels that they had in the first frame."""

import math
from typing import NamedTuple

from bandtrack.fixed.program import SAMPLE
from bandtrack.trackers.fast.settings import Settings

MAX_CHANGE = 32.0  # since the first frame, either way
HEADROOM = 4.0  # over the bright end of the window, beyond which a pixel is taken to be hot


class Exposure(NamedTuple):
    first_gains: tuple[float, float, float]  # of the planes
    first_bright: float  # the bright end of the first window
    first_light: float = 1.0  # its mean
    last: float = 1.0  # the latest window's mean, over that
    factor: float = 1.0  # the change of light that the gains make up for

    @property
    def gains(self) -> tuple[float, float, float]:
        first, second, mixed = self.first_gains
        return first / self.factor, second / self.factor, mixed / self.factor

    @property
    def ceiling(self) -> int:
        return min(math.ceil(HEADROOM * self.first_bright * self.factor), SAMPLE.limits[1])

    def elsewhere(self, light: float) -> "Exposure":
        """Take the mean of a window in another place, which tells nothing about the light."""
        return self._replace(last=_limit(light / self.first_light))

    def after(self, light: float, settings: Settings) -> tuple["Exposure", bool]:
        """Take a window's mean. True if the light jumped, so that the window is worth redoing."""
        now = _limit(light / self.first_light)
        step = now / self.last
        if max(step, 1 / step) > settings.light_step:
            return self._replace(last=now, factor=_limit(self.factor * step)), True
        factor = self.factor + settings.light_rate * (now - self.factor)
        return Exposure(self.first_gains, self.first_bright, self.first_light, now, factor), False


def _limit(change: float) -> float:
    return min(max(change, 1 / MAX_CHANGE), MAX_CHANGE)
