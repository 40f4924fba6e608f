"""Success and precision of tracked boxes, under the HOT and OTB protocols.

Boxes are N x 4 arrays of x, y, w, h. A row of NaN in the truth means that the target is absent,
and that frame is left out. A row of NaN in the result is a miss.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.errors import InputError

# Centre errors, in pixels, at which the precision curve is sampled.
DISTANCES = np.arange(51.0)
_DP_DISTANCE = 20


@dataclass(frozen=True)
class Protocol:
    """A benchmark's overlap thresholds, and how it treats a value that equals a threshold."""

    overlaps: Floats
    overlap_passes: np.ufunc
    distance_passes: np.ufunc


PROTOCOLS = {
    "hot": Protocol(np.arange(1, 51) / 50, np.greater_equal, np.less),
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

    @property
    def auc(self) -> float:
        return float(self.success.mean())

    @property
    def dp20(self) -> float:
        return float(self.precision[_DP_DISTANCE])


def default_protocol(bands: int) -> str:
    """HOT for hyperspectral video; OTB for colour, grey and thermal."""
    return "hot" if bands > 3 else "otb"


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
    boxes, truth, rules = boxes[present], truth[present], PROTOCOLS[protocol]
    return Score(
        protocol,
        success=rules.overlap_passes(overlaps(boxes, truth)[:, None], rules.overlaps).mean(axis=0),
        precision=rules.distance_passes(centre_errors(boxes, truth)[:, None], DISTANCES).mean(0),
        frames=len(truth),
        absent=int((~present).sum()),
    )


def mean_score(scores: Sequence[Score]) -> Score:
    """Score a data set: each sequence has the same weight, whatever its length."""
    if len({one.protocol for one in scores}) != 1:
        raise InputError("a mean needs at least one score, and all under the same protocol")
    return Score(
        scores[0].protocol,
        success=np.mean([one.success for one in scores], axis=0),
        precision=np.mean([one.precision for one in scores], axis=0),
        frames=sum(one.frames for one in scores),
        absent=sum(one.absent for one in scores),
    )
