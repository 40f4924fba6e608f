"""Shows a guide a track's frames, and acts on its answers between them, as `correction` directs."""

from __future__ import annotations

from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from bandtrack.arrays import Array
from bandtrack.box import Box
from bandtrack.frame import Frame
from bandtrack.guide.offset import Offset
from bandtrack.guide.protocol import Answer, Guide, GuideSource, answer_of, can_start, started
from bandtrack.guide.timing import InStep
from bandtrack.tracker import Result
from bandtrack.trackers.fast import correction
from bandtrack.trackers.fast.correction import Steering
from bandtrack.trackers.fast.digitise import Digitiser
from bandtrack.trackers.fast.picture import Picture
from bandtrack.trackers.fast.plane_mapping import PlaneMapping
from bandtrack.trackers.fast.state import TrackState

if TYPE_CHECKING:
    from bandtrack.trackers.fast.tracker import FastTracker


class _Viewer:
    """The guide's side of one track, which may run on another thread."""

    def __init__(self, guide: Guide, picture: Picture) -> None:
        self._guide, self._picture = guide, picture

    def start(self, frame: Frame, box: Box) -> Answer | None:
        self._looker = started(self._guide, self._image(frame, box), box)
        return None

    def look(self, frame: Frame, box: Box) -> Answer | None:
        return answer_of(self._looker, self._image(frame, box), box)

    def _image(self, frame: Frame, box: Box) -> Array:
        if getattr(self._guide, "wants_cube", False):
            return frame.cube()
        return self._picture(frame, box, getattr(self._guide, "reach", None))


class _Question(NamedTuple):
    frame: Frame
    own: Result  # what the tracker made of that frame
    identity: float
    answer: Future[Answer | None]


class Guidance:
    """One track's dealings with a guide. At most one question is open at a time."""

    def __init__(self, guide: GuideSource) -> None:
        self._timing = guide if isinstance(guide, InStep) else InStep(guide)

    def start(self, frame: Frame, box: Box, digitise: Digitiser, mapping: PlaneMapping) -> None:
        self._viewer = _Viewer(self._timing.guide, Picture(frame, digitise, mapping))
        self._steering, self._known, self._waited = Steering(), box, 0
        self._restarted = False
        frame = self._kept(frame)
        ready = self._timing.run(partial(self._viewer.start, frame, box))
        # It stands as a question, so that a failure on another thread is raised here too.
        self._open = _Question(frame, Result(box, 1.0), 1.0, ready) if self._keeps else None

    def steer(self, tracker: FastTracker, frame: Frame, own: Result) -> Result:
        """The frame's result, given the tracker's `own`."""
        self._waited += 1
        if own.found and self._steering.stand_in is not None:
            self._steering = self._steering._replace(stand_in=None)
        own = self._listen(tracker, frame, own)
        if self._open is None and self._waited >= self._period(own):
            self._ask(tracker, frame, own)
            own = self._listen(tracker, frame, own)

        if own.found:
            result = Result(self._steering.offset.of(own.box), own.confidence)
        else:
            result = self._steering.stand_in or Result(self._known, own.confidence, found=False)
        self._known = result.box
        return result

    def _period(self, own: Result) -> int:
        return correction.period(self._steering, own, self._timing.rules)

    def _ask(self, tracker: FastTracker, frame: Frame, own: Result) -> None:
        offset, stand_in, *_ = self._steering
        track = _state(tracker).track
        # An unsure tracker reports its last known box, but may still be following something.
        box = stand_in.box if stand_in else offset.of(track.motion.box)
        frame, self._waited = self._kept(frame), 0
        answer = self._timing.run(partial(self._viewer.look, frame, box))
        # After a restart, identity is the likeness to one of the guide's own boxes.
        self._open = _Question(frame, own, 0.0 if self._restarted else track.identity, answer)

    def _listen(self, tracker: FastTracker, frame: Frame, own: Result) -> Result:
        """Take the answer if it has come. Gives the tracker's result, after any restart."""
        asked = self._open
        if asked is None or self._waited < self._timing.lag or not asked.answer.done():
            return own
        self._open = None
        answer = asked.answer.result()
        if own.found and not asked.own.found:
            return own  # The tracker has found the target itself, and the motion since is unknown.
        self._steering, then = correction.corrected(
            self._steering, asked.own, asked.identity, answer, self._timing.rules
        )
        if answer is None or then is None:
            return own
        now = Offset.between(asked.own.box, then).of(own.box) if self._waited else then
        if not (can_start(then, frame.shape) and can_start(now, frame.shape)):
            return own
        # The target is learnt where the guide saw it, and then carried forward.
        tracker.restart(asked.frame, then)
        if self._waited:
            _move(tracker, now)
        self._steering, self._restarted = Steering(), True
        return Result(now, answer.score)

    @property
    def _keeps(self) -> bool:
        return self._timing.outlasts_frame

    def _kept(self, frame: Frame) -> Frame:
        """The caller may refill a frame as soon as the update returns."""
        return replace(frame, stored=frame.stored.copy()) if self._keeps else frame


def _state(tracker: FastTracker) -> TrackState:
    state = tracker.state
    assert state is not None
    return state


def _move(tracker: FastTracker, box: Box) -> None:
    state = _state(tracker)
    track, (x, y) = state.track, box.centre
    growth = box.w / track.motion.box.w, box.h / track.motion.box.h
    w, h = track.motion.w * growth[0], track.motion.h * growth[1]
    motion = track.motion._replace(x=x, y=y, w=w, h=h)
    result = Result(box, track.result.confidence)
    tracker.state = state._replace(track=track._replace(motion=motion, result=result))
