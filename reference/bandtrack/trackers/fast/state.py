"""All that the control knows of a track. The engine has the rest: its model and histograms."""

from enum import IntEnum, auto
from typing import NamedTuple

from bandtrack.tracker import Result
from bandtrack.trackers.fast.confidence import Baseline
from bandtrack.trackers.fast.contrast import Contrast
from bandtrack.trackers.fast.exposure import Exposure
from bandtrack.trackers.fast.motion import Motion, Window
from bandtrack.trackers.fast.search import Search


class Candidate(NamedTuple):
    """A place away from the track that may be the target."""

    window: Window
    peak: float
    confirmed: int = 0  # frames running in which it has passed for the target


class Track(NamedTuple):
    """What lasts from one frame to the next."""

    motion: Motion
    exposure: Exposure
    baseline: Baseline
    search: Search
    result: Result
    contrast: Contrast = Contrast()
    candidate: Candidate | None = None
    identity: float = 1.0  # smoothed over a few frames
    usual_identity: float = 0.8  # and over many
    age: int = 1  # frames since the target was learnt afresh, that one included
    lost_frames: int = 0  # running, in which nothing has matched
    poor_frames: int = 0  # since the last good place
    trust: float = 0.0  # the share of the full rates at which the last sample is to be learnt
    jumped: bool = False  # the last sample comes from a candidate, in place of a wrong target

    @classmethod
    def first(cls, motion: Motion, exposure: Exposure, baseline: Baseline) -> "Track":
        search = Search(motion.window(ahead=0))
        return cls(motion, exposure, baseline, search, Result(motion.box, 1.0))


class Task(IntEnum):
    """Why a window is being searched."""

    TRAIN = auto()  # to learn the target, which is at its centre
    SCAN = auto()  # for a candidate, anywhere in it
    VERIFY = auto()  # to judge the candidate, which is at its centre
    FOLLOW = auto()  # for the target, near where it last was
    NONE = auto()  # the frame is settled


class TrackState(NamedTuple):
    """A track, and the step that it has under way or took last."""

    track: Track
    task: Task
    window: Window
    exposure: Exposure  # of this step; the track keeps it only if the target is then found
    retakes_left: int = 0  # of this window: in training, or for a jump of the light
    may_recentre: bool = False  # in this frame, after a leap
    sweeps_left: int = 0  # windows of the sweep that this frame has yet to scan
    learn: bool = False  # the last frame's sample, before this step searches
