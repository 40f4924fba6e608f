"""The pure functions that steer the engine from a track's state.

A frame is `begin_frame`, then `next_step` and `advance` in turn until there is no task:

    scan ... scan -> verify -> follow -> retake ... -> recentre

Most frames only follow. The core's control unit runs these same functions, so they and all that
they call keep to the Python that `bandtrack.dataflow.tracing` knows.
"""

import math
from typing import NamedTuple

from bandtrack.pipeline.engine import Command, Measurement
from bandtrack.pipeline.geometry import Sampling, Span
from bandtrack.trackers.fast.confidence import Baseline, judge
from bandtrack.trackers.fast.exposure import Exposure
from bandtrack.trackers.fast.motion import Motion, Window
from bandtrack.trackers.fast.outcomes import (
    discounted,
    followed,
    missed,
    needed_match,
    passes,
    taken_over,
)
from bandtrack.trackers.fast.search import MAX_SWEEP
from bandtrack.trackers.fast.settings import Settings
from bandtrack.trackers.fast.state import Candidate, Task, Track, TrackState

# The first step fills the colour histograms, the second takes a sample with their likelihoods,
# and the third makes that sample the model.
FIRST_STEPS = 3
MAX_RETAKES = 2  # of one frame, while its light is still being measured
MAX_STEPS = (1 + MAX_SWEEP) + 1 + 1 + MAX_RETAKES + 1  # of one frame, in the order above
EARLY_FRAMES = 6  # the filter is trained on each of these
TRAINING_PERIOD = 4  # and then on every fourth, which also keeps it from chasing an occluder
NEAR_FRAMES = 3  # for which a lost target is sought only near its last place
CONFIRMATIONS = 2  # frames running, before a candidate takes over


class Step(NamedTuple):
    """A command for the engine, and the crop of the frame that it reads."""

    rows: Span
    columns: Span
    command: Command


class Reach(NamedTuple):
    """Columns `left` to `right` and rows `top` to `bottom`, less the last of each."""

    left: int
    top: int
    right: int
    bottom: int


def untrained(motion: Motion, exposure: Exposure) -> TrackState:
    """The state whose next frame learns the target where it is, and forgets all else."""
    track = Track.first(motion, exposure, Baseline(1.0, 1.0, 1.0, 1.0))
    return TrackState(track, Task.TRAIN, motion.window(ahead=0), exposure, FIRST_STEPS - 1)


def begin_frame(state: TrackState, settings: Settings) -> TrackState:
    """Choose a frame's first step, which also learns as far as the last frame was trusted."""
    if state.task is Task.TRAIN:
        return state
    track = state.track
    near, sweeps = _scans(track, settings)
    if track.candidate:
        state = TrackState(track, Task.VERIFY, track.candidate.window, track.exposure)
    elif near:
        search, window = track.search.next_around(track.motion.bounds, settings)
        state = _scanning(track._replace(search=search), window, sweeps)
    elif sweeps:
        state = _sweeping(track, sweeps, settings)
    else:
        state = _following(track, settings)
    return state._replace(learn=True) if track.trust > 0 else state


def next_step(state: TrackState, settings: Settings) -> Step:
    """The step that does the state's task in its window."""
    (rows, down), (columns, across) = state.track.motion.bounds.axes(state.window)
    if state.task is not Task.TRAIN:
        return Step(rows, columns, _search_command(state, down, across, settings))
    command = Command(
        rows=down,
        columns=across,
        gains=state.exposure.gains,
        ceiling=state.exposure.ceiling,
        learn=True,
        train=True,
        rate=1.0,
        template_rate=1.0,
        colour_rate=1.0,
        restart=True,
    )
    return Step(rows, columns, command)


def advance(state: TrackState, found: Measurement, settings: Settings) -> TrackState:
    """Take a step's measurement, and choose the frame's next step, if it needs one."""
    if state.task is Task.FOLLOW:
        return _after_following(state, found, settings)
    if state.task is Task.VERIFY:
        return _after_verifying(state, found, settings)
    if state.task is Task.SCAN:
        return _after_scanning(state, found, settings)
    return _after_training(state, found, settings)


def reach(state: TrackState, settings: Settings) -> Reach:
    """What the next frame may read. A host that must copy the frame need copy no more."""
    track, bounds = state.track, state.track.motion.bounds
    near, sweeps = _scans(track, settings)
    if track.candidate or near or sweeps:
        return Reach(0, 0, bounds.columns, bounds.rows)
    window = state.window if state.task is Task.TRAIN else _following(track, settings).window
    left, right = _reach(window.x, window.cell_w, bounds.columns, bounds.grid)
    top, bottom = _reach(window.y, window.cell_h, bounds.rows, bounds.grid)
    return Reach(left, top, right, bottom)


def _reach(centre: float, cell: float, length: int, grid: int) -> tuple[int, int]:
    """The window, half of it again for a leap, and a margin for rounding to skipped pixels."""
    half, inside = (grid + 3) * cell + 3, min(max(centre, 0), length)
    return max(math.floor(inside - half), 0), min(math.ceil(inside + half), length)


def _scans(track: Track, settings: Settings) -> tuple[bool, int]:
    """Whether this frame scans near the last good place, and how many windows of the sweep."""
    if track.lost_frames > NEAR_FRAMES:
        return True, min(track.search.pace(track.motion.bounds, settings), MAX_SWEEP)
    doubted = track.identity < settings.doubted and track.poor_frames < settings.patience
    near = track.lost_frames > 0 or doubted
    return near, 1 if not near and track.result.confidence < settings.suspect else 0


def _least_peak(track: Track, settings: Settings) -> float:
    """That makes a place worth a second look."""
    baseline = track.baseline
    return settings.candidate * (baseline.usual_peak if track.lost_frames else baseline.first_peak)


def _scanning(track: Track, window: Window, sweeps_left: int) -> TrackState:
    return TrackState(track, Task.SCAN, window, track.exposure, sweeps_left=sweeps_left)


def _sweeping(track: Track, sweeps: int, settings: Settings) -> TrackState:
    search, window = track.search.next_swept(track.motion.bounds, settings)
    return _scanning(track._replace(search=search), window, sweeps - 1)


def _following(track: Track, settings: Settings) -> TrackState:
    window = track.motion.window(settings.momentum)
    return TrackState(track, Task.FOLLOW, window, track.exposure, MAX_RETAKES, may_recentre=True)


def _settled(track: Track, state: TrackState) -> TrackState:
    return TrackState(track, Task.NONE, state.window, state.exposure)


def _after_training(state: TrackState, found: Measurement, settings: Settings) -> TrackState:
    if state.retakes_left:
        return state._replace(retakes_left=state.retakes_left - 1)
    exposure = state.exposure._replace(first_light=found.light or 1.0)
    track = state.track._replace(exposure=exposure, baseline=Baseline.first(found, settings))
    return _settled(track, state)


def _after_scanning(state: TrackState, found: Measurement, settings: Settings) -> TrackState:
    """Scan the next window. With none left, verify the best candidate, if there is one."""
    track, best = state.track, state.track.candidate
    if found.peak > (best.peak if best else _least_peak(track, settings)):
        track = track._replace(candidate=Candidate(state.window.centred_on(found), found.peak))
    if state.sweeps_left:
        return _sweeping(track, state.sweeps_left, settings)
    if track.candidate is None:
        return _following(track, settings)
    if not track.lost_frames and track.motion.covers(track.candidate.window):
        return _following(track._replace(candidate=None), settings)
    return TrackState(track, Task.VERIFY, track.candidate.window, track.exposure)


def _after_verifying(state: TrackState, found: Measurement, settings: Settings) -> TrackState:
    track, place = state.track, state.window.centred_on(found)
    scores = judge(found, track.baseline, settings)
    candidate = None
    if track.candidate and passes(track, place, scores, settings):
        candidate = Candidate(place, found.peak, track.candidate.confirmed + 1)
        if candidate.confirmed == CONFIRMATIONS:
            return _settled(taken_over(track, place, found.light, scores, settings), state)
    return _following(track._replace(candidate=candidate), settings)


def _after_following(state: TrackState, found: Measurement, settings: Settings) -> TrackState:
    track, exposure = state.track, state.exposure
    if state.retakes_left:
        exposure, jumped = exposure.after(found.light, settings)
        if jumped:
            retakes_left = state.retakes_left - 1
            return state._replace(exposure=exposure, retakes_left=retakes_left, learn=False)

    place = state.window.centred_on(found)
    worthwhile = not track.lost_frames or found.peak > _least_peak(track, settings)
    if state.may_recentre and worthwhile and track.motion.is_leap(found, settings):
        return TrackState(track, Task.FOLLOW, place, exposure)

    scores = discounted(track, judge(found, track.baseline, settings), settings)
    if scores.match < needed_match(track, settings.lost, settings):
        return _settled(missed(track), state)
    return _settled(followed(track, place, exposure, found, scores, settings), state)


def _search_command(
    state: TrackState, down: Sampling, across: Sampling, settings: Settings
) -> Command:
    track, task, learn = state.track, state.task, state.learn
    early = track.age < EARLY_FRAMES
    due = early or track.jumped or track.age % TRAINING_PERIOD == 0
    rate = template_rate = colour_rate = 0.0
    least = settings.takeover_rate if track.jumped else settings.early_rate / (track.age + 1)
    if learn:
        rate = track.trust * max(settings.rate, least)
        template_rate = track.trust * max(settings.template_rate, least)
    # The histograms learn from the frame's first look for the target, as often as the filter.
    if due and state.retakes_left == MAX_RETAKES:
        colour_rate = track.trust * (least if early else TRAINING_PERIOD * settings.colour_rate)
    return Command(
        rows=down,
        columns=across,
        gains=state.exposure.gains,
        ceiling=state.exposure.ceiling,
        gradient_gain=track.contrast.gradient_gain,
        colour_gain=track.contrast.colour_gain,
        learn=learn,
        train=learn and due,
        rate=rate,
        template_rate=template_rate,
        colour_rate=min(colour_rate, 1.0),
        box_weight=settings.box_weight * track.baseline.usual_peak / settings.likelihood_weight,
        anywhere=task is Task.SCAN,
        # A track that may be on the wrong thing has learnt the wrong thing.
        first_filter=task is not Task.FOLLOW and not track.lost_frames,
    )
