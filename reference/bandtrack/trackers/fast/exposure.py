"""Follows the light, so that the planes keep the levels that they had in the first frame."""

import math

from bandtrack.fixed.program import SAMPLE
from bandtrack.trackers.fast.plane_mapping import PlaneMapping
from bandtrack.trackers.fast.settings import Settings

MAX_CHANGE = 32.0  # since the first frame, either way
COVERED = 12.0  # a window this many times darker than the planes expect is a covered lens
HEADROOM = 4.0  # over the bright end of the window, beyond which a pixel is taken to be hot


class Exposure:
    """`factor` is the light now over the light at first."""

    def __init__(self, mapping: PlaneMapping, settings: Settings) -> None:
        self.factor = 1.0
        self._mapping, self._settings = mapping, settings
        self._first = self._last = 0.0

    @property
    def gains(self) -> tuple[float, ...]:
        return tuple(gain / self.factor for gain in self._mapping.gains)

    @property
    def ceiling(self) -> int:
        return min(math.ceil(HEADROOM * self._mapping.bright * self.factor), SAMPLE.limits[1])

    def begin(self, light: float) -> None:
        self._first, self._last = light or 1.0, 1.0

    def observe(self, light: float) -> bool:
        """Take a window's mean. True if the light jumped, so that the window is worth redoing."""
        if light * COVERED < self._first * self.factor:
            return False  # more gain would only turn its noise into features
        now = _limit(light / self._first)
        step, self._last = now / self._last, now
        if max(step, 1 / step) > self._settings.light_step:
            self.factor = _limit(self.factor * step)
            return True
        self.factor += self._settings.light_rate * (now - self.factor)
        return False


def _limit(change: float) -> float:
    return min(max(change, 1 / MAX_CHANGE), MAX_CHANGE)
