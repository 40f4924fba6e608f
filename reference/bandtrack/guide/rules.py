"""How often a guide looks, and how far it is believed."""

import math
from dataclasses import dataclass
from numbers import Real

from bandtrack.errors import InputError


@dataclass(frozen=True)
class Rules:
    # Frames between looks
    sure_period: int = 8
    unsure_period: int = 3
    lost_period: int = 2
    stuck_period: int = 8  # once the guide has had no fair score for `patience` looks
    patience: int = 20
    sure: float = 0.6  # the tracker's confidence

    # The guide's scores
    weak: float = 0.25  # an answer counts from here
    fair: float = 0.35  # stands in for a lost tracker from here
    strong: float = 0.75  # and from here counts in full, and may restart the track
    disputes: int = 2  # strong answers running that overrule the tracker

    # Overlaps
    agreeing: float = 0.3  # of the guide's box with the reported one
    fitting: float = 0.5  # of that with the tracker's, under which it has learnt the wrong extent

    # The offset between those last two
    rate: float = 0.7  # at which it follows the guide
    leak: float = 0.5  # at which it fades, while the target looks as it did in the first frame

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            low, high = (1, math.inf) if isinstance(getattr(Rules, name), int) else (0, 1)
            if not isinstance(value, Real) or not low <= float(value) <= high:
                raise InputError(f"{name} is a number from {low} to {high}, not {value!r}")
        if self.weak >= self.strong:
            raise InputError(f"weak ({self.weak}) must be less than strong ({self.strong})")
