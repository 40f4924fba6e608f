"""How well each band tells the target from its near surround.

The paper's contrast grows with the square of a filter's sensitivity, so it picks bright bands
whatever the target. Here every band is judged in logarithms and against its own spread, which
makes a dim band the equal of a bright one.
"""

import math
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.box import Box
from bandtrack.frame import Frame
from bandtrack.percentiles import percentiles

SURROUND = 2.5  # times the box, on each axis: about what a tracker searches
GRID = 64  # samples a side at most, so that the cost does not grow with the target
CORE = 0.8  # the target is this much of the box's inscribed ellipse; the corners are background
CLIP_PERCENT = 1.0  # of each band's samples at either end: hot and dead pixels
DARK = 0.05  # of a band's mean, added before the logarithm so that shadows' noise stays small
SUSPECTS = 4  # bands in which a camouflaged target may differ, and at most half of all
SHORTLIST = 20  # bands among which those are sought, which bounds the cost
SHRINKAGE = 0.003  # of each band's variance: keeps the fit sound with few pixels or many bands
MIN_VARIANCE = 0.005**2  # no sensor resolves less than half a percent of its reading


class Separability(NamedTuple):
    """Per band, except `likeness`, which is the bands' squared correlation matrix."""

    brightness: Floats  # Bhattacharyya distance of target and surround in the band itself
    material: Floats  # the same for what the pixel's other bands do not predict
    likeness: Floats
    varies: Array


def separability(frame: Frame, box: Box) -> Separability:
    samples, target, surround = _sample(frame, box)
    varies = np.ptp(samples, axis=0) > 0
    low, high = percentiles(samples, [CLIP_PERCENT, 100 - CLIP_PERCENT])
    samples = np.clip(samples, low, high)
    mean = samples.mean(axis=0)
    logs = np.log(samples / np.where(mean > 0, mean, 1) + DARK)
    logs -= logs.mean(axis=0)
    residual = _unexplained(logs, target, surround)

    covariance = logs.T @ logs / len(logs)
    variance = np.maximum(np.diag(covariance), MIN_VARIANCE)
    return Separability(
        brightness=_distance(logs[target], logs[surround]),
        material=_distance(residual[target], residual[surround]),
        likeness=covariance**2 / np.outer(variance, variance),
        varies=varies,
    )


def _unexplained(logs: Floats, target: Array, surround: Array) -> Floats:
    """Each band less its prediction from the others, by a regression fitted to the surround.

    That removes the background's shading and materials. Bands in which the target differs would
    predict that difference in one another, so they are found first, and predict nothing.
    """
    centred = logs - logs[surround].mean(axis=0)
    covariance = centred[surround].T @ centred[surround] / surround.sum()
    covariance += np.diag(SHRINKAGE * np.diag(covariance) + MIN_VARIANCE)
    precision = np.linalg.inv(covariance)
    suspects = _suspects(precision, centred[target].mean(axis=0))

    # The Schur complement: the precision of the remaining bands alone.
    links = precision[suspects]
    precision -= links.T @ np.linalg.solve(links[:, suspects], links)
    trusted = np.setdiff1d(np.arange(len(precision)), suspects)
    weights = np.eye(len(precision)) - precision @ covariance
    weights[:, trusted] = precision[:, trusted] / np.diag(precision)[trusted]
    residual: Floats = centred @ weights
    return residual


def _suspects(precision: Floats, gap: Floats) -> Array:
    """The few bands whose change best explains the gap between the target and the surround.

    Every subset is tried: taken one at a time, the bands just beside a change would get the blame.
    """
    evidence = precision @ gap
    shortlist = np.argsort(-(evidence**2) / np.diag(precision), kind="stable")[:SHORTLIST]
    subsets = shortlist[_subsets(len(shortlist), min(SUSPECTS, len(gap) // 2))]
    blocks = precision[subsets[:, :, None], subsets[:, None, :]]
    changes = np.linalg.solve(blocks, evidence[subsets][..., None])[..., 0]
    best: Array = subsets[(changes * evidence[subsets]).sum(axis=1).argmax()]
    return best


@cache
def _subsets(count: int, size: int) -> Array:
    return np.array(list(combinations(range(count), size)), np.intp)


def _sample(frame: Frame, box: Box) -> tuple[Floats, Array, Array]:
    """Pixels x bands on a grid about the box, and masks of the target and of the surround."""
    height, width, bands = frame.shape
    rows, columns = box.pixels(height, width)
    y, down = _axis(rows, height)
    x, across = _axis(columns, width)
    # A band's samples lie together, which makes every sum over them quicker.
    samples = frame.crop(y, x).cube().reshape(-1, bands).astype(np.float64, order="F")
    if not frame.is_digital:
        samples = np.maximum(np.nan_to_num(samples, nan=0, posinf=0), 0)

    radius = np.hypot(down[:, None], across).ravel()
    target = radius <= max(CORE, radius.min())
    surround = np.maximum(down[:, None], across).ravel() > 1
    if not surround.any():  # the box fills the frame, so its rim is all the background there is
        surround = radius >= min(1, radius.max())
    return samples, target, surround


def _axis(span: slice, limit: int) -> tuple[slice, Floats]:
    """The grid along one axis, and each point's distance from the centre in half box sides."""
    half, centre = (span.stop - span.start) / 2, (span.stop + span.start) / 2
    first = max(math.floor(centre - SURROUND * half), 0)
    stop = min(math.ceil(centre + SURROUND * half), limit)
    step = math.ceil((stop - first) / GRID)
    return slice(first, stop, step), np.abs(np.arange(first, stop, step) + 0.5 - centre) / half


def _distance(target: Floats, surround: Floats) -> Floats:
    """The Bhattacharyya distance between Gaussians fitted to each column."""
    a, b = target.var(axis=0) + MIN_VARIANCE, surround.var(axis=0) + MIN_VARIANCE
    gap = target.mean(axis=0) - surround.mean(axis=0)
    distance: Floats = gap**2 / (4 * (a + b)) + np.log((a + b) ** 2 / (4 * a * b)) / 4
    return distance
