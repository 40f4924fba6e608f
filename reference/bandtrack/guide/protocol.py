"""What a guide is, and the checks on what a user's own gives back."""

import math
from collections.abc import Iterable
from os import PathLike
from typing import NamedTuple, Protocol, runtime_checkable

from bandtrack.arrays import Array
from bandtrack.box import Box
from bandtrack.errors import InputError


class Answer(NamedTuple):
    """`score` is the chance, from 0 to 1, that `box` is on the target."""

    box: Box
    score: float


@runtime_checkable
class Looker(Protocol):
    """A guide that needs no first box, such as a detector. All targets share it."""

    def look(self, image: Array, box: Box) -> tuple[Iterable[float], float] | None:
        """The target's box and score, or None. The tracker has it at `box`."""


@runtime_checkable
class Starter(Protocol):
    """A guide that learns each target, such as a tracker."""

    def start(self, image: Array, box: Box) -> Looker:
        """A new object that looks for this target alone."""


Guide = Looker | Starter
GuideSource = Guide | str | PathLike[str]


def started(guide: Guide, image: Array, box: Box) -> Looker:
    looker = guide.start(image, box) if isinstance(guide, Starter) else guide
    if not isinstance(looker, Looker):
        raise InputError(f"a guide's start returns an object with look, not {looker!r}")
    return looker


def answer_of(looker: Looker, image: Array, box: Box) -> Answer | None:
    given = looker.look(image, box)
    if given is None:
        return None
    try:
        values, score = given
        answer = Answer(Box(*map(float, values)), float(score))
    except (TypeError, ValueError) as error:
        raise InputError(f"a guide answers ((x, y, w, h), score) or None, not {given!r}") from error
    if not all(map(math.isfinite, answer.box)) or not 0 <= answer.score <= 1:
        raise InputError(f"a guide's box is finite and its score from 0 to 1, not {given!r}")
    return answer
