"""From a tracker's own score to the likelihood that its box is on the target."""

import math
from typing import NamedTuple


class Odds(NamedTuple):
    """A logistic curve, fitted to frames of real video that are clearly on or off the target."""

    even: float  # the score at which either is as likely
    slope: float

    def __call__(self, score: float) -> float:
        return 1 / (1 + math.exp(self.slope * (self.even - score)))
