"""How far a stage's words are from their float values."""

import math
from dataclasses import dataclass

import numpy as np

from bandtrack.arrays import Array, Floats


@dataclass(frozen=True)
class StageError:
    """Sums over words, which add up across steps and sequences. Errors are in last places."""

    words: int = 0
    signal: float = 0.0  # the sum of squares of the float values
    noise: float = 0.0  # and of the errors
    total: float = 0.0
    worst: float = 0.0
    saturated: int = 0

    @classmethod
    def of(cls, words: Array, exact: Floats, saturated: int = 0) -> "StageError":
        error = (words - exact).ravel()
        signal, noise = (float(np.vdot(values, values)) for values in (exact, error))
        return cls(
            error.size, signal, noise, float(error.sum()), float(abs(error).max()), saturated
        )

    def __add__(self, other: "StageError") -> "StageError":
        return StageError(
            self.words + other.words,
            self.signal + other.signal,
            self.noise + other.noise,
            self.total + other.total,
            max(self.worst, other.worst),
            self.saturated + other.saturated,
        )

    @property
    def sqnr(self) -> float | None:
        """In decibels, or None where there is no error or no signal."""
        return 10 * math.log10(self.signal / self.noise) if self.signal and self.noise else None

    @property
    def mean(self) -> float:
        """With its sign, so that it shows a bias."""
        return self.total / self.words

    @property
    def rms(self) -> float:
        return math.sqrt(self.noise / self.words)
