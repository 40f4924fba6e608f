"""Success and precision of tracked boxes, under the HOT and OTB protocols.

Boxes are N x 4 arrays of x, y, w, h. A row of NaN in the truth means that the target is absent,
and that frame is left out, except by `hot23`. A row of NaN in the result is a miss.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.errors import InputError

# Centre errors, in pixels, at which the precision curve is sampled.
DISTANCES = np.arange(51.0)
_DP_DISTANCE = 20
FIGURES = ("auc", "dp20", "centre_error", "pooled_auc", "pooled_dp20")


@dataclass(frozen=True)
class Protocol:
    """A benchmark's overlap thresholds, and how it treats a value that equals a threshold."""

    overlaps: Floats
    overlap_passes: np.ufunc
    distance_passes: np.ufunc
    # Knows of no absence: takes each row as written, and gives no overlap with a truth that has
    # any value of 0 or less, so neither with a box on the frame's top or left edge.
    literal: bool = False


PROTOCOLS = {
    "hot": Protocol(np.arange(1, 51) / 50, np.greater_equal, np.less),
    # `compile_results`, the challenge's scorer since 2023. Its steps have these rounding errors.
    "hot23": Protocol(np.arange(0.02, 1.02, 0.02), np.greater_equal, np.less, literal=True),
    "otb": Protocol(np.linspace(0, 1, 21), np.greater, np.less_equal),
}


@dataclass(frozen=True)
class Score:
    """The fraction of frames that pass each of the protocol's `overlaps`, and each of DISTANCES."""

    protocol: str
    success: Floats
    precision: Floats
    frames: int
    absent: int
    # The mean, in pixels. For a frame without a box, the last one given counts.
    centre_error: float

    @property
    def auc(self) -> float:
        return float(self.success.mean())

    @property
    def dp20(self) -> float:
        return float(self.precision[_DP_DISTANCE])


def default_protocol(bands: int, camera: str | None = None) -> str:
    """OTB for colour, grey and thermal video, unless it lies under a `camera` of the later HOT."""
    return "hot23" if camera else "hot" if bands > 3 else "otb"


def held(boxes: Floats) -> Floats:
    """With each missing box replaced by the last before it, or else by the first after it."""
    given = ~np.isnan(boxes).any(axis=1)
    return boxes[np.maximum.accumulate(np.where(given, np.arange(len(boxes)), given.argmax()))]


def overlaps(boxes: Floats, truth: Floats) -> Floats:
    """Intersection over union, row by row; 0 where either box is missing or empty."""
    low = np.stack([boxes[..., :2], truth[..., :2]]).astype(float)
    high = low + np.stack([boxes[..., 2:], truth[..., 2:]])
    # Areas come from the same rounded corners as the intersection, so equal boxes give exactly 1.
    shared = np.maximum(high.min(axis=0) - low.max(axis=0), 0).prod(axis=-1)
    union = (high - low).prod(axis=-1).sum(axis=0) - shared
    ratio: Floats = np.divide(shared, union, out=np.zeros_like(shared), where=shared > 0)
    return ratio


def centre_errors(boxes: Floats, truth: Floats) -> Floats:
    """Distance between centres, row by row; infinite where either box is missing."""
    offset = boxes[..., :2] + boxes[..., 2:] / 2 - (truth[..., :2] + truth[..., 2:] / 2)
    distance = np.sqrt((offset**2).sum(axis=-1))
    return np.where(np.isnan(distance), np.inf, distance)


def score(boxes: Floats, truth: Floats, protocol: str = "hot") -> Score:
    """Score one sequence. The first frame counts."""
    if protocol not in PROTOCOLS:
        raise InputError(f"unknown protocol {protocol!r}: choose from {', '.join(PROTOCOLS)}")
    boxes, truth = np.asarray(boxes, float), np.asarray(truth, float)
    if boxes.shape != truth.shape or truth.shape[1:] != (4,):
        raise InputError(f"boxes and truth must both be N x 4, not {boxes.shape} and {truth.shape}")
    present = ~np.isnan(truth).any(axis=1)
    if not present.any():
        raise InputError("the truth marks the target absent in every frame")
    rules = PROTOCOLS[protocol]
    overlap, distance = overlaps(boxes, truth), centre_errors(boxes, truth)
    if rules.literal:
        overlap[~(truth > 0).all(axis=1)] = 0
    counted = present | rules.literal
    return Score(
        protocol,
        success=rules.overlap_passes(overlap[counted, None], rules.overlaps).mean(axis=0),
        precision=rules.distance_passes(distance[counted, None], DISTANCES).mean(axis=0),
        frames=int(counted.sum()),
        absent=int((~counted).sum()),
        centre_error=float(centre_errors(held(boxes), truth)[present].mean()),
    )


def mean_score(scores: Sequence[Score], pooled: bool = False) -> Score:
    """Score a data set: each sequence has the same weight or, if `pooled`, each frame."""
    if len({one.protocol for one in scores}) != 1:
        raise InputError("a mean needs at least one score, and all under the same protocol")
    weights = [one.frames for one in scores] if pooled else None
    return Score(
        scores[0].protocol,
        success=np.average([one.success for one in scores], 0, weights),
        precision=np.average([one.precision for one in scores], 0, weights),
        frames=sum(one.frames for one in scores),
        absent=sum(one.absent for one in scores),
        centre_error=float(np.average([one.centre_error for one in scores], 0, weights)),
    )


def figures(scores: Sequence[Score]) -> dict[str, float | None]:
    """A data set's figures by name: the means over its sequences, and pooled over its frames."""
    mean, pooled = mean_score(scores), mean_score(scores, pooled=True)
    error = mean.centre_error if np.isfinite(mean.centre_error) else None
    return dict(zip(FIGURES, (mean.auc, mean.dp20, error, pooled.auc, pooled.dp20), strict=True))
