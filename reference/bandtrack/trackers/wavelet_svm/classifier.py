"""The online linear SVM, and the paper's running statistics, which standardise its input."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.linear_model import SGDClassifier

from bandtrack.arrays import Array, Floats

MEMORY = 0.85  # the paper's lambda: the weight of the old statistics
# Each update is one pass over the first frame's examples, the latest frames' and some older ones.
RECENT = 6
OLDER = 6
KEPT = 100  # frames that the older ones are drawn from
FIRST_PASSES = 30
STEP = 0.1  # for inputs of about unit length
DECAY = 1e-3  # the weight of the margin term
TARGET_WEIGHT = 3.0  # examples of the target are the fewer
MIN_VARIANCE = 1e-6


class Examples(NamedTuple):
    """Rows of features, and whether each shows the target."""

    features: Floats
    is_target: Array


@dataclass(frozen=True)
class Gaussian:
    """The mean and variance of each feature within one class."""

    mean: Floats
    variance: Floats

    @classmethod
    def of(cls, samples: Floats) -> "Gaussian":
        """Equations 13 to 16."""
        return cls(samples.mean(axis=0), samples.var(axis=0))

    def mixed(self, new: "Gaussian", memory: float) -> "Gaussian":
        """Equations 9 to 12: the moments of a mixture that is `memory` parts this one."""
        between = memory * (1 - memory) * (self.mean - new.mean) ** 2
        return Gaussian(
            memory * self.mean + (1 - memory) * new.mean,
            memory * self.variance + (1 - memory) * new.variance + between,
        )


class Classifier:
    """Learns on features compressed by `matrix`. A score of 1 is the target's margin."""

    def __init__(self, first: Examples, matrix: Floats, random: np.random.Generator) -> None:
        self._matrix, self._random = matrix, random
        self._svm = SGDClassifier(
            loss="hinge",
            alpha=DECAY,
            learning_rate="constant",
            eta0=STEP,
            class_weight={1: TARGET_WEIGHT, 0: 1},
            shuffle=False,
            random_state=0,  # unused, but without one it draws from NumPy's global generator
        )
        self._first, self._target, self._background = self._compress(first)
        self._frames: deque[Examples] = deque(maxlen=KEPT)
        self._fit([self._first] * FIRST_PASSES)

    def score(self, features: Floats) -> Floats:
        return features @ self._weights + self._bias

    def learn(self, examples: Examples) -> None:
        compressed, target, background = self._compress(examples)
        self._target = self._target.mixed(target, MEMORY)
        self._background = self._background.mixed(background, MEMORY)
        self._frames.append(compressed)
        frames = list(self._frames)
        older = [frames[index] for index in self._random.integers(len(frames), size=OLDER)]
        self._fit([self._first, *older, *frames[-RECENT:]])

    def _compress(self, examples: Examples) -> tuple[Examples, Gaussian, Gaussian]:
        rows, is_target = examples.features @ self._matrix, examples.is_target
        target, background = Gaussian.of(rows[is_target]), Gaussian.of(rows[~is_target])
        return Examples(rows, is_target), target, background

    def _fit(self, batches: list[Examples]) -> None:
        both = self._target.mixed(self._background, 0.5)
        gain = 1 / np.sqrt((both.variance + MIN_VARIANCE) * len(both.mean))
        rows, labels = (np.concatenate(parts) for parts in zip(*batches, strict=True))
        order = self._random.permutation(len(labels))
        with config_context(assume_finite=True):
            self._svm.partial_fit((rows[order] - both.mean) * gain, labels[order], classes=(0, 1))
        # Projection, standardising and the SVM are all linear, so scoring needs only their product.
        weights = (self._svm.coef_[0] * gain).astype(np.float32)
        self._weights: Floats = self._matrix @ weights
        self._bias = float(self._svm.intercept_[0] - both.mean @ weights)
