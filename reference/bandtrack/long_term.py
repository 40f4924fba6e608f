"""Long-term precision, recall and F-score, as the VOT toolkit computes them.

At a threshold, the tracker is taken to report the frames whose confidence reaches it. Precision
is its mean overlap on those, and recall their total overlap over the frames with a target.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.scoring import overlaps

_LEVELS = 98  # of confidence, between the two infinite thresholds


class Trajectory(NamedTuple):
    """N boxes with their confidences and truth, and the frames' width and height if known."""

    boxes: Floats
    confidence: Floats
    truth: Floats
    size: Sequence[int] | None = None


class LongTerm(NamedTuple):
    """At the one threshold that gives the best F-score. Each sequence has the same weight."""

    precision: float
    recall: float
    f_score: float


def long_term(trajectories: Sequence[Trajectory]) -> LongTerm:
    # The toolkit keeps neither a box nor a confidence for the first frame, but counts it.
    confidences = [np.r_[0, one.confidence[1:]] for one in trajectories]
    thresholds = _thresholds(np.concatenate(confidences))
    precision, recall = np.zeros((2, len(thresholds)))
    for one, confidence in zip(trajectories, confidences, strict=True):
        overlap = overlaps(_pixels(one.boxes, one.size), _pixels(one.truth, one.size))
        overlap[0] = 0
        reported = confidence >= thresholds[:, None]
        total, count = reported @ overlap, reported.sum(axis=1)
        precision += np.where(count > 0, total / np.maximum(count, 1), 1) / len(trajectories)
        recall += total / max((one.truth[:, 2:] > 0).all(axis=1).sum(), 1) / len(trajectories)
    f_score = 2 * precision * recall / np.maximum(precision + recall, np.finfo(float).tiny)
    best = f_score.argmax()
    return LongTerm(float(precision[best]), float(recall[best]), float(f_score[best]))


def _thresholds(confidences: Floats) -> Floats:
    """Descending, with about as many frames between each pair."""
    levels = np.sort(confidences[~np.isnan(confidences)])[::-1]
    if len(levels) > _LEVELS:
        step = len(levels) // _LEVELS
        levels = levels[np.linspace(step, len(levels) - step, _LEVELS).round().astype(int)]
    return np.concatenate([[np.inf], levels, [-np.inf]])


def _pixels(boxes: Floats, size: Sequence[int] | None) -> Floats:
    """Overlap is counted in whole pixels, within the frame."""
    low = boxes[:, :2].round()
    high = low + boxes[:, 2:].round()
    if size is not None:
        low, high = low.clip(0, size), high.clip(0, size)
    return np.hstack([low, high - low])
