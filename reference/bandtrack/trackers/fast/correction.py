"""When a guide looks at a track, and what its answer changes. These functions see no pixel.

The filter is most precise when it is left on what it has learnt. So where the two agree, the guide
moves only an offset between the tracker's box and the one that is reported. The track restarts
only where a sure guide finds the target elsewhere, or that offset has grown large.
"""

from typing import NamedTuple

import numpy as np

from bandtrack.box import Box
from bandtrack.guide.offset import Offset
from bandtrack.guide.protocol import SUREST_GUESS, Answer
from bandtrack.guide.rules import Rules
from bandtrack.scoring import overlaps
from bandtrack.tracker import Result

CHANGED, UNCHANGED = 0.4, 0.8  # identities, between which the first box is trusted more and more
MAX_OFFSET = 1.0


class Steering(NamedTuple):
    """What the guide's answers have left."""

    offset: Offset = Offset()
    stand_in: Result | None = None  # the guide's own track, while the tracker has none
    disputes: int = 0
    poor_looks: int = 0


def period(steering: Steering, own: Result, rules: Rules) -> int:
    """Frames from the last look to the next, given the tracker's `own` result."""
    if steering.disputes:
        return 1
    if own.found and own.confidence >= rules.sure:
        return rules.sure_period
    if steering.poor_looks > rules.patience:
        return rules.stuck_period
    return rules.unsure_period if own.found else rules.lost_period


def corrected(
    steering: Steering, own: Result, identity: float, answer: Answer | None, rules: Rules
) -> tuple[Steering, Box | None]:
    """Take an answer about the frame that gave `own`. Also gives the box to restart at, if any.

    `identity` is the likeness of what the tracker follows to what the user first gave it.
    """
    offset, stand_in, disputes, poor_looks = steering
    box, score = answer or Answer(own.box, 0.0)
    poor_looks, strong = 0 if score >= rules.fair else poor_looks + 1, score >= rules.strong
    if not own.found:
        if score >= rules.fair:
            stand_in = Result(box, score)
        elif stand_in is not None:
            stand_in = Result(stand_in.box, score, found=False)
        return Steering(offset, stand_in, 0, poor_looks), box if strong else None
    if _overlap(box, offset.of(own.box)) < rules.agreeing:
        disputes = disputes + 1 if strong else 0
        overruled = disputes >= rules.disputes
        return Steering(offset, None, disputes, poor_looks), box if overruled else None

    weight = _share(score, rules.weak, rules.strong)
    unchanged = _share(identity, CHANGED, UNCHANGED) * _share(score, 1, SUREST_GUESS)
    offset = offset.towards(Offset.between(own.box, box), weight * rules.rate)
    offset = offset.towards(Offset(), weight * unchanged * rules.leak).within(MAX_OFFSET)
    box = offset.of(own.box)
    misfit = strong and _overlap(box, own.box) < rules.fitting
    return Steering(offset, None, 0, poor_looks), box if misfit else None


def _share(value: float, none: float, whole: float) -> float:
    return min(max((value - none) / (whole - none), 0.0), 1.0)


def _overlap(one: Box, other: Box) -> float:
    return float(overlaps(np.array(one), np.array(other)))
