"""Judges each peak against the usual one, and sets how fast the tracker may learn."""

from typing import NamedTuple

from bandtrack.trackers.fast.settings import Settings

_FLAT = 1e-4  # a response this low comes from a window with nothing in it


class Confidence(NamedTuple):
    usual: float  # the height of a typical recent peak
    least: float  # that `usual` may fall to
    value: float = 1.0  # the latest peak over `usual`, up to 1
    trust: float = 1.0  # the share of full learning

    @classmethod
    def first(cls, peak: float, settings: Settings) -> "Confidence":
        """From the first frame's response to its own filter."""
        least = max(settings.least_peak * peak, _FLAT)
        return cls(usual=max(settings.first_peak * peak, least), least=least)

    def after(self, peak: float, settings: Settings) -> "Confidence":
        ratio = peak / self.usual
        trust = _unit((ratio - settings.unsure) / (settings.sure - settings.unsure))
        rate = trust * settings.peak_rate + (1 - trust) * settings.doubtful_peak_rate
        usual = max(self.usual + rate * (peak - self.usual), self.least)
        return Confidence(usual=usual, least=self.least, value=_unit(ratio), trust=trust)


def _unit(value: float) -> float:
    return min(max(value, 0.0), 1.0)
