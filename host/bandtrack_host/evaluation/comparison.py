"""Scores of several trackers on the same videos, and how sure their differences are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from bandtrack.arrays import Array
from bandtrack.errors import some
from bandtrack.long_term import LongTerm, Trajectory, long_term
from bandtrack.scoring import FIGURES, Score, figures, mean_score, score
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


@dataclass(frozen=True, eq=False)
class Standing:
    """One tracker's scores by video, and its means over the videos that all trackers have."""

    label: str
    results: Results
    scores: dict[str, Score]
    mean: Score | None
    fps: float | None
    long_term: LongTerm | None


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
                video: frames
                for video in self.common
                if (frames := video.attributes.get(name)) is not None
                and video.truth is not None
                and not np.isnan(video.truth[frames]).all()
            }
            if parts:
                means = [
                    mean_score([self._score(s.results, *part) for part in parts.items()])
                    for s in self.scored
                ]
                table[name] = len(parts), means
        return table

    def by_camera(self) -> dict[str, list[Video]]:
        """The later HOT sets' videos of each camera."""
        cameras = sorted({video.entry.camera for video in self.common if video.entry.camera})
        return {name: [v for v in self.common if v.entry.camera == name] for name in cameras}

    def figures(self, standing: Standing, videos: Sequence[Video]) -> dict[str, float | None]:
        scores = [standing.scores[video.name] for video in videos if standing.mean]
        return figures(scores) if scores else dict.fromkeys(FIGURES)

    def _score(self, results: Results, video: Video, frames: Array | slice = slice(None)) -> Score:
        truth = video.truth_for(self.protocol)
        assert truth is not None
        return score(results.boxes[video.name][frames], truth[frames], self.protocol)

    def _standing(self, label: str, results: Results) -> Standing:
        scores = {
            video.name: self._score(results, video)
            for video in self.videos
            if video.truth is not None and video.name in results.boxes
        }
        mean = mean_score([scores[v.name] for v in self.common]) if scores and self.common else None
        # All updates over all their time: a mean of rates would favour the easy videos.
        timed = [video for video in self.common or self.videos if video.name in results.fps]
        seconds = sum((video.frames - 1) / results.fps[video.name] for video in timed)
        fps = sum(video.frames - 1 for video in timed) / seconds if timed else None
        tracks = [
            Trajectory(results.boxes[v.name], results.confidence[v.name], v.truth, v.size)
            for v in self.common
            if v.name in results.confidence and v.truth is not None
        ]
        lasting = long_term(tracks) if mean and len(tracks) == len(self.common) else None
        return Standing(label, results, scores, mean, fps, lasting)
