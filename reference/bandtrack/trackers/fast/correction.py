"""When a guide looks at a track, and what its answer changes. These functions see no pixel.

The filter is most precise when it is left on what it has learnt. So where the two agree, the guide
moves only an offset between the tracker's box and the one that is reported. The track restarts
only where a sure guide finds the target elsewhere, or that offset has grown large.
"""

from typing import NamedTuple

import numpy as np

from bandtrack.box import Box
from bandtrack.guide.offset import Offset
from bandtrack.guide.protocol import Answer
from bandtrack.scoring import overlaps
from bandtrack.tracker import Result

# Frames between looks: while the tracker is sure, unsure or lost, and once the guide is stuck too.
SURE_PERIOD, UNSURE_PERIOD, LOST_PERIOD, STUCK_PERIOD = 8, 3, 2, 6
PATIENCE = 20  # looks running without a fair score, after which it is stuck
SURE = 0.6  # the tracker's confidence

# A score counts from WEAK, and in full from STRONG. From FAIR it stands in for a lost tracker.
WEAK, FAIR, STRONG = 0.25, 0.5, 0.75
AGREEING = 0.3  # the overlap of the guide's box with the reported one
FITTING = 0.5  # and of that with the tracker's, under which the filter has learnt the wrong extent
RATE = 0.7  # at which the offset follows the guide
LEAK = 0.15  # and returns to nothing
MAX_OFFSET = 1.0
DISPUTES = 2  # strong answers running that overrule the tracker


class Steering(NamedTuple):
    """What the guide's answers have left."""

    offset: Offset = Offset()
    stand_in: Result | None = None  # the guide's own track, while the tracker has none
    disputes: int = 0
    poor_looks: int = 0


def period(steering: Steering, own: Result) -> int:
    """Frames from the last look to the next, given the tracker's `own` result."""
    if steering.disputes:
        return 1
    if own.found and own.confidence >= SURE:
        return SURE_PERIOD
    if steering.poor_looks > PATIENCE:
        return STUCK_PERIOD
    return UNSURE_PERIOD if own.found else LOST_PERIOD


def corrected(
    steering: Steering, own: Result, answer: Answer | None
) -> tuple[Steering, Box | None]:
    """Take an answer about the frame that gave `own`. Also gives the box to restart at, if any."""
    offset, stand_in, disputes, poor_looks = steering
    box, score = answer or Answer(own.box, 0.0)
    poor_looks = 0 if score >= FAIR else poor_looks + 1
    if not own.found:
        if score >= FAIR:
            stand_in = Result(box, score)
        elif stand_in is not None:
            stand_in = Result(stand_in.box, score, found=False)
        return Steering(offset, stand_in, 0, poor_looks), box if score >= STRONG else None
    if _overlap(box, offset.of(own.box)) < AGREEING:
        disputes = disputes + 1 if score >= STRONG else 0
        return Steering(offset, None, disputes, poor_looks), box if disputes >= DISPUTES else None

    weight = min(max((score - WEAK) / (STRONG - WEAK), 0.0), 1.0)
    offset = offset.towards(Offset.between(own.box, box), weight * RATE).within(MAX_OFFSET)
    offset = offset.towards(Offset(), weight * LEAK)
    box = offset.of(own.box)
    misfit = score >= STRONG and _overlap(box, own.box) < FITTING
    return Steering(offset, None, 0, poor_looks), box if misfit else None


def _overlap(one: Box, other: Box) -> float:
    return float(overlaps(np.array(one), np.array(other)))
