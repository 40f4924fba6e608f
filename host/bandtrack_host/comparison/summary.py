"""The figures of a comparison, over its sequences."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.scoring import Score, mean_score, score
from bandtrack_host.comparison.errors import StageError
from bandtrack_host.comparison.trial import BACKENDS, Trial
from bandtrack_host.comparison.words import STAGES


@dataclass(frozen=True)
class Summary:
    """`trials` and `truths` are by sequence. A sequence without truth has no scores."""

    trials: dict[str, Trial]
    truths: dict[str, Floats]
    protocol: str

    @cached_property
    def errors(self) -> list[dict[str, StageError]]:
        return [frame for trial in self.trials.values() for frame in trial.errors]

    @cached_property
    def stages(self) -> dict[str, StageError]:
        """Those that ran: a tracker may lack some, and may skip a frame that shows nothing."""
        found = {name: [frame[name] for frame in self.errors if name in frame] for name in STAGES}
        return {name: sum(errors, StageError()) for name, errors in found.items() if errors}

    def scores(self, *names: str) -> dict[str, Score]:
        """Each backend's mean over those of the named sequences that have truth."""
        known = [(self.trials[name], self.truths[name]) for name in names if name in self.truths]
        return {
            backend: mean_score(
                [score(t.boxes[backend], truth, self.protocol) for t, truth in known]
            )
            for backend in (BACKENDS if known else ())
        }

    def end_to_end(self, *names: str) -> dict[str, Any]:
        """Scores, and how far the fixed boxes are from the float ones after the first."""
        trials = [self.trials[name] for name in names]
        distances = np.concatenate([trial.distances[1:] for trial in trials])
        overlaps = np.concatenate([trial.overlaps[1:] for trial in trials])
        return {
            "frames": sum(len(trial.distances) for trial in trials),
            **{key: {"auc": s.auc, "dp20": s.dp20} for key, s in self.scores(*names).items()},
            "median_distance": float(np.median(distances)),
            "worst_distance": float(distances.max()),
            "mean_overlap": float(overlaps.mean()),
            "same_bands": all(trial.bands["float"] == trial.bands["fixed"] for trial in trials),
        }

    def facts(self) -> dict[str, Any]:
        figures = ("sqnr", "worst", "rms", "mean", "saturated", "words")
        return {
            "protocol": self.protocol,
            "stages": {
                name: {figure: getattr(error, figure) for figure in figures}
                for name, error in self.stages.items()
            },
            "sequences": {
                name: {**self.end_to_end(name), "bands": trial.bands}
                for name, trial in self.trials.items()
            },
            "overall": self.end_to_end(*self.trials),
        }
