"""Keeps the gradient and the colour channels about as strong as they were in the first frame.

Otherwise a target that comes into the sun is followed by its colour alone, and one that fades is
outvoted by its background.
"""

from typing import NamedTuple

from bandtrack.pipeline.engine import Measurement
from bandtrack.trackers.fast.confidence import Baseline
from bandtrack.trackers.fast.settings import Settings

MAX_GAIN = 2.5  # either way


class Contrast(NamedTuple):
    gradient_gain: float = 1.0
    colour_gain: float = 1.0

    def after(
        self, found: Measurement, first: Baseline, trust: float, settings: Settings
    ) -> "Contrast":
        gradients = found.gradient_energy, first.gradient_energy
        colours = found.colour_energy, first.colour_energy
        return Contrast(
            _follow(self.gradient_gain, *gradients, trust, settings),
            _follow(self.colour_gain, *colours, trust, settings),
        )


def _follow(gain: float, energy: float, wanted: float, trust: float, settings: Settings) -> float:
    shortfall = (wanted - energy) / (wanted + energy)
    excess = settings.contrast_memory * (gain - 1) / (gain + 1)
    gain *= 1 + trust * settings.contrast_rate * (shortfall - excess)
    return min(max(gain, 1 / MAX_GAIN), MAX_GAIN)
