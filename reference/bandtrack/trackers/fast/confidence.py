"""Judges each peak against the usual one, and sets how fast the tracker may learn."""

from bandtrack.trackers.fast.settings import Settings

_FLAT = 1e-4  # a response this low comes from a window with nothing in it


class Confidence:
    """`value` is the latest peak over `usual`, up to 1, and `trust` the share of full learning."""

    def __init__(self, first_peak: float, settings: Settings) -> None:
        self._settings = settings
        self._least = max(settings.least_peak * first_peak, _FLAT)
        self.usual = max(settings.first_peak * first_peak, self._least)
        self.value = self.trust = 1.0

    def observe(self, peak: float) -> None:
        settings = self._settings
        ratio = peak / self.usual
        self.value = _unit(ratio)
        self.trust = _unit((ratio - settings.unsure) / (settings.sure - settings.unsure))
        rate = self.trust * settings.peak_rate + (1 - self.trust) * settings.doubtful_peak_rate
        self.usual = max(self.usual + rate * (peak - self.usual), self._least)


def _unit(value: float) -> float:
    return min(max(value, 0.0), 1.0)
