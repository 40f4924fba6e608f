"""Asks a guide about a track between frames, and acts on its answers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bandtrack.box import Box
from bandtrack.errors import InputError
from bandtrack.frame import Frame
from bandtrack.guide.protocol import GuideSource, Looker, Starter, answer_of, started
from bandtrack.tracker import Result
from bandtrack.trackers.fast.digitise import Digitiser
from bandtrack.trackers.fast.plane_mapping import PlaneMapping

if TYPE_CHECKING:
    from bandtrack.trackers.fast.tracker import FastTracker


class Guidance:
    def __init__(self, guide: GuideSource) -> None:
        if not isinstance(guide, Looker | Starter):
            raise InputError(f"a guide is an object with look or start, not {guide!r}")
        self._guide = guide

    def start(self, frame: Frame, box: Box, digitise: Digitiser, mapping: PlaneMapping) -> None:
        self._looker = started(self._guide, frame.cube(), box)

    def steer(self, tracker: FastTracker, frame: Frame, result: Result) -> Result:
        """The frame's result, which may have been corrected."""
        answer = None if result.found else answer_of(self._looker, frame.cube(), result.box)
        if answer is None or answer.score < 0.5:
            return result
        tracker.restart(frame, answer.box)
        return Result(answer.box, answer.score)
