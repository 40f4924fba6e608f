"""What a guide is, and the checks on what a user's own gives back.

A guide is shown H x W x 3 bytes in RGB order, which it must not change. Two optional attributes
say otherwise. With `wants_cube = True` it gets the frame's own H x W x bands. With `reach = r` it
reads no farther than r x (w + h) from the box's centre, so the rest of the image may be black.
"""

import math
from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias, runtime_checkable

from bandtrack.arrays import Array
from bandtrack.box import Box, first_box
from bandtrack.errors import InputError

if TYPE_CHECKING:
    from bandtrack.guide.timing import InStep

# A score of 1 is obeyed. Up to this one, an answer is weighed against the tracker's own box.
SUREST_GUESS = 0.9


class Answer(NamedTuple):
    """`score` says, from 0 to 1, how sure the guide is that `box` is on the target."""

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
GuideSource: TypeAlias = "Guide | InStep | str | PathLike[str]"


def started(guide: Guide, image: Array, box: Box) -> Looker:
    looker = guide.start(image, box) if isinstance(guide, Starter) else guide
    if not isinstance(looker, Looker):
        raise InputError(f"a guide's start returns an object that has look, not {_shown(looker)}")
    return looker


def answer_of(looker: Looker, image: Array, box: Box) -> Answer | None:
    """A box in which no track could start, such as an empty one, is no answer."""
    given = looker.look(image, box)
    if given is None:
        return None
    try:
        values, score = given
        answer = Answer(Box(*map(float, values)), float(score))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"a guide answers ((x, y, w, h), score) or None, not {_shown(given)}"
        ) from error
    if not all(map(math.isfinite, answer.box)) or not 0 <= answer.score <= 1:
        raise InputError(f"a guide's box is finite and its score from 0 to 1, not {_shown(given)}")
    return answer if can_start(answer.box, image.shape) else None


def can_start(box: Box, shape: tuple[int, ...]) -> bool:
    try:
        first_box(box, *shape[:2])
    except InputError:
        return False
    return min(box.w, box.h) >= 1


def _shown(value: object) -> str:
    return " ".join(repr(value).split())[:80]
