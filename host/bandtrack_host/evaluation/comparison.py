"""Scores of several trackers on the same videos, and how sure their differences are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from bandtrack.errors import some
from bandtrack.scoring import Score, mean_score, score
from bandtrack_host.evaluation.dataset import Video
from bandtrack_host.evaluation.experiment import Results

CONFIDENCE = 0.95


class Difference(NamedTuple):
    """A mean over videos and its interval, whose ends are None for a single video."""

    mean: float
    low: float | None
    high: float | None


def paired_difference(first: Sequence[float], second: Sequence[float]) -> Difference:
    """Student's interval on the paired differences. Videos are the units: frames correlate."""
    gaps = np.subtract(first, second)
    mean = float(gaps.mean())
    if len(gaps) < 2:
        return Difference(mean, None, None)
    error = float(gaps.std(ddof=1)) / math.sqrt(len(gaps))
    margin = float(stdtrit(len(gaps) - 1, (1 + CONFIDENCE) / 2)) * error
    return Difference(mean, mean - margin, mean + margin)


@dataclass(frozen=True)
class Standing:
    """One tracker's scores by video, and its means over the videos that all trackers have."""

    label: str
    results: Results
    scores: dict[str, Score]
    mean: Score | None
    fps: float | None


class Comparison:
    """Means over different videos would not compare, so all use those that every tracker has.

    A tracker without any result has no mean, and does not narrow the others'.
    """

    def __init__(self, rows: dict[str, Results], videos: Sequence[Video], protocol: str) -> None:
        self.videos, self.protocol = videos, protocol
        scorable = [video for video in videos if video.truth is not None]
        active = [row for row in rows.values() if any(v.name in row.boxes for v in scorable)]
        self.common = [v for v in scorable if active and all(v.name in r.boxes for r in active)]
        self.standings = [self._standing(label, results) for label, results in rows.items()]
        self.scored = [standing for standing in self.standings if standing.mean is not None]
        self.notes = []
        if active and (left := [video.name for video in scorable if video not in self.common]):
            self.notes.append(
                f"the means are over the {len(self.common)} of {len(scorable)} sequences "
                f"that every tracker has a result for, without {some(left)}"
            )

    def difference(self, first: Standing, second: Standing, measure: str) -> Difference:
        """`first` less `second`, in "auc" or "dp20"."""
        ours, theirs = (
            [getattr(standing.scores[video.name], measure) for video in self.common]
            for standing in (first, second)
        )
        return paired_difference(ours, theirs)

    def by_attribute(self) -> dict[str, tuple[int, list[Score]]]:
        """For each attribute: how many videos have it, and each scored tracker's mean on it."""
        table = {}
        for name in sorted({name for video in self.common for name in video.attributes}):
            parts = {
                video.name: np.where(video.attributes[name][:, None], video.truth, np.nan)
                for video in self.common
                if name in video.attributes and video.truth is not None
            }
            parts = {video: truth for video, truth in parts.items() if not np.isnan(truth).all()}
            if parts:
                means = [
                    mean_score([score(s.results.boxes[v], parts[v], self.protocol) for v in parts])
                    for s in self.scored
                ]
                table[name] = len(parts), means
        return table

    def _standing(self, label: str, results: Results) -> Standing:
        scores = {
            video.name: score(results.boxes[video.name], video.truth, self.protocol)
            for video in self.videos
            if video.truth is not None and video.name in results.boxes
        }
        mean = mean_score([scores[v.name] for v in self.common]) if scores and self.common else None
        # All updates over all their time: a mean of rates would favour the easy videos.
        timed = [video for video in self.common or self.videos if video.name in results.fps]
        seconds = sum((video.frames - 1) / results.fps[video.name] for video in timed)
        fps = sum(video.frames - 1 for video in timed) / seconds if timed else None
        return Standing(label, results, scores, mean, fps)
