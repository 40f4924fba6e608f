"""Judges what a step found: is it what the track has been following, and is that the target?

The two differ because a track learns. After ten frames on an occluder it matches the occluder
well, and only the first frame still shows that this is not the target.
"""

from typing import NamedTuple

from bandtrack.pipeline.engine import Measurement
from bandtrack.trackers.fast.settings import Settings

_FLAT = 1e-4  # a response or an energy this low comes from a window with nothing in it
_MOST_PEAK = 1.3  # a peak counts for no more than this many usual ones
_MOST_RIVAL = 1.2  # a rival can beat the peak only where the prior has overruled it
_USUAL_RIVAL = 0.5

# A logistic regression of being on the target, fitted on real tracks.
_ODDS_BASE = 0.7
_ODDS_PEAK, _ODDS_FIRST_PEAK, _ODDS_RIVAL = -1.1, 4.7, -4.4
_ODDS_RECENT_GRADIENTS, _ODDS_FIRST_GRADIENTS, _ODDS_FIRST_COLOURS = -5.0, 5.0, 3.0


class Baseline(NamedTuple):
    """What the target gave in the first frame, and the height of its recent peaks."""

    first_peak: float
    gradient_energy: float
    colour_energy: float
    usual_peak: float

    @classmethod
    def first(cls, found: Measurement, settings: Settings) -> "Baseline":
        """From the first frame's response to its own filter."""
        return cls(
            first_peak=max(found.peak, _FLAT),
            gradient_energy=found.gradient_energy + _FLAT,
            colour_energy=found.colour_energy + _FLAT,
            usual_peak=max(settings.first_peak * found.peak, _FLAT),
        )

    def after(self, peak: float, trust: float, settings: Settings) -> "Baseline":
        rate = trust * settings.peak_rate + (1 - trust) * settings.doubtful_peak_rate
        least = max(settings.least_peak * self.first_peak, _FLAT)
        usual = max(self.usual_peak + rate * (peak - self.usual_peak), least)
        return Baseline(self.first_peak, self.gradient_energy, self.colour_energy, usual)


class Scores(NamedTuple):
    match: float  # with what the track has lately followed: near 1 if alike, near 0 if unrelated
    identity: float  # the same, with the first frame
    confidence: float  # the chance, by this step alone, that the box is on the target


def judge(found: Measurement, baseline: Baseline, settings: Settings) -> Scores:
    gradients, colours = found.gradient_energy + _FLAT, found.colour_energy + _FLAT
    # Dice's coefficient, which unlike a cosine also falls when the contrast differs.
    recent_gradients = 2 * found.gradient_recent / (gradients + found.gradient_template)
    recent_colours = 2 * found.colour_recent / (colours + found.colour_template)
    first_gradients = 2 * found.gradient_first / (gradients + baseline.gradient_energy)
    first_colours = 2 * found.colour_first / (colours + baseline.colour_energy)
    peak = min(found.peak / baseline.usual_peak, _MOST_PEAK)
    rival = min(max(found.rival / max(found.peak, _FLAT), 0.0), _MOST_RIVAL)

    recent = (recent_gradients + recent_colours) / 2
    match = recent + settings.peak_share * (peak - recent)
    log_odds = (
        _ODDS_BASE
        + _ODDS_PEAK * peak
        + _ODDS_FIRST_PEAK * min(found.peak / baseline.first_peak, _MOST_PEAK)
        + _ODDS_RIVAL * rival
        + _ODDS_RECENT_GRADIENTS * recent_gradients
        + _ODDS_FIRST_GRADIENTS * first_gradients
        + _ODDS_FIRST_COLOURS * first_colours
    )
    return Scores(
        match + settings.rival_weight * (_USUAL_RIVAL - rival),
        first_gradients + settings.colour_share * (first_colours - first_gradients),
        _chance(log_odds),
    )


def trust_in(match: float, settings: Settings) -> float:
    """The share of the full learning rates that a match earns."""
    return min(max((match - settings.unsure) / (settings.sure - settings.unsure), 0.0), 1.0)


def _chance(log_odds: float) -> float:
    """Within 0.02 of the logistic function, with no exponential."""
    odds = 1 + abs(log_odds) + 0.75 * log_odds**2
    return (odds if log_odds > 0 else 1) / (1 + odds)
