"""The loop of wavelet-svm: scatter particles, score them, resample, score again, and learn.

A particle is a shift of the box along x and y, in units of its mean side, and a log scale.
"""

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.frame import Frame
from bandtrack.trackers.odds import Odds
from bandtrack.trackers.particles import ParticleTracker, normalise, resample
from bandtrack.trackers.view import View
from bandtrack.trackers.wavelet_svm.appearance import CONTEXT, SIDE, Appearance, random_matrix
from bandtrack.trackers.wavelet_svm.classifier import Classifier, Examples

WIDE = (0.35, 0.35, 0.0)  # deviations of the first two thirds of the particles
NARROW = (0.04, 0.04, 0.03)  # of the last third, about their parents
REACH = 3.0  # the view holds this many wide deviations each way
SHARPNESS = 8.0  # log likelihood for each unit of the SVM's score
SHIFT_COST = 0.12  # in score, for a shift of one wide deviation
SCALE_RATE = 0.5
LOST = -0.8  # a best score under this leaves the box where it is
SURE = -0.4  # and one under this teaches nothing

POSITIVES, SHIFTED, RESIZED, HARD = 6, 24, 4, 10  # examples from each frame
FIRST_SETS = 4  # the first frame gives this many times as many
JITTER = (0.02, 0.02, 0.0)
MISS = 0.25  # a box that is off by this share of its own size is background
WRONG_SIZE = 1.4  # so is one that is too large or too small by this factor


class WaveletSvmTracker(ParticleTracker):
    """Tracks by detection, and learns only from frames in which it finds the target."""

    PARTICLES = 300
    ODDS = Odds(even=0.12, slope=1.8)

    def _begin(self, frame: Frame) -> None:
        examples = self._examples(Appearance(self._view(frame)), FIRST_SETS)
        matrix = random_matrix(examples.features.shape[1], self._seed)
        self._classifier = Classifier(examples, matrix, self._random)

    def _follow(self, frame: Frame) -> float | None:
        view = self._view(frame)
        if view.flat:
            return None
        appearance = Appearance(view)

        wide = self._random.normal(0, WIDE, (self._count - self._count // 3, 3))
        wide[0] = 0
        wide_boxes = self._boxes(wide)
        features = appearance.describe(wide_boxes)
        weights = _weights(wide, self._classifier.score(features))
        parents = wide[resample(weights, max(self._count // 3, 1), self._random)]
        narrow = self._random.normal(parents, NARROW)
        scores = self._classifier.score(appearance.describe(self._boxes(narrow)))
        best = float(scores.max())
        score = min(max((best - LOST) / (1 - LOST), 0.0), 1.0)
        if self._blackout.cut(score) or best <= LOST:
            return None

        estimate = _mode(narrow, _weights(narrow, scores))
        growth = float(np.exp(SCALE_RATE * estimate[2]))
        x, y = self._boxes(estimate[None])[0, :2]
        self._move(x, y, growth, growth)
        if best > SURE:
            self._learn(appearance, wide_boxes, features)
        return score

    def _view(self, frame: Frame) -> View:
        box = self._box
        extent = WRONG_SIZE * CONTEXT * max(box.w, box.h) + 2 * REACH * WIDE[0] * self._side
        return View(frame, self._planes, box.centre, extent, CONTEXT * self._side / SIDE)

    def _boxes(self, particles: Floats) -> Floats:
        centres = np.array(self._box.centre) + self._side * particles[:, :2]
        return np.hstack([centres, np.exp(particles[:, 2:]) * self._box[2:]])

    def _learn(self, appearance: Appearance, tried: Floats, features: Floats) -> None:
        """Train on fresh examples, and on the wrong particles that scored highest."""
        offsets = np.abs(tried[:, :2] - self._box.centre) / tried[:, 2:]
        wrong = features[offsets.sum(axis=1) > 1.5 * MISS]
        hard = wrong[np.argsort(-self._classifier.score(wrong))[:HARD]]
        fresh, is_target = self._examples(appearance, 1)
        labels = np.append(is_target, np.zeros(len(hard), bool))
        self._classifier.learn(Examples(np.vstack([fresh, hard]), labels))

    def _examples(self, appearance: Appearance, sets: int) -> Examples:
        """The box itself, then a ring of shifted boxes, most of them near, and some resized."""
        random, count = self._random, sets * SHIFTED
        positives = random.normal(0, JITTER, (sets * POSITIVES, 3))
        positives -= positives.mean(axis=0)  # any bias would build up into drift
        angles = 2 * np.pi * (np.arange(count) + random.random()) / count
        radii = MISS ** (1 - random.random(count) ** 2)
        shifted = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), np.zeros(count)])
        resized = random.normal(0, JITTER, (sets * RESIZED, 3))
        resized[:, 2] = np.log(WRONG_SIZE) * np.resize([1, -1], len(resized))
        particles = np.vstack([positives, shifted, resized])
        particles[:, :2] *= np.array(self._box[2:]) / self._side
        is_target = np.arange(len(particles)) < len(positives)
        return Examples(appearance.describe(self._boxes(particles)), is_target)


def _weights(particles: Floats, scores: Floats) -> Floats:
    shifts = (particles[:, :2] ** 2).sum(axis=1) / WIDE[0] ** 2
    return normalise(SHARPNESS * (scores - SHIFT_COST * shifts))


def _mode(particles: Floats, weights: Floats) -> Floats:
    """The weighted mean near the best particle. That of all could fall between two objects."""
    near = np.abs(particles - particles[weights.argmax()]).max(axis=1) < MISS
    mean: Floats = np.average(particles[near], axis=0, weights=weights[near])
    return mean
