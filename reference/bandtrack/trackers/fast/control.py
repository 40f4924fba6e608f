"""The pure functions that steer the engine from a track's state.

A frame is `begin_frame`, then `advance` on each measurement until it asks for no further step:

    scan ... scan -> verify -> follow -> retake ... -> recentre

Most frames only follow. The functions see no pixel and no engine, and need no operation but the
four of arithmetic and comparisons.
"""

from typing import NamedTuple

from bandtrack.pipeline.engine import Command, Measurement
from bandtrack.trackers.fast import outcomes
from bandtrack.trackers.fast.confidence import Baseline, judge
from bandtrack.trackers.fast.exposure import Exposure
from bandtrack.trackers.fast.motion import Motion, Window
from bandtrack.trackers.fast.search import MAX_SWEEP
from bandtrack.trackers.fast.settings import Settings
from bandtrack.trackers.fast.state import Candidate, Task, Track, TrackState

MAX_RETAKES = 2  # of one frame, while its light is still being measured
MAX_STEPS = (1 + MAX_SWEEP) + 1 + 1 + MAX_RETAKES + 1  # of one frame, in the order above
EARLY_FRAMES = 6  # the filter is trained on each of these
TRAINING_PERIOD = 4  # and then on every fourth, which also keeps it from chasing an occluder
NEAR_FRAMES = 3  # for which a lost target is sought only near its last place
CONFIRMATIONS = 2  # frames running, before a candidate takes over


class Step(NamedTuple):
    """A command for the engine, and the crop of the frame that it reads."""

    rows: slice
    columns: slice
    command: Command


def training_step(motion: Motion, exposure: Exposure) -> Step:
    """The step that learns the target where it is, and forgets all else."""
    (rows, down), (columns, across) = motion.bounds.axes(motion.window(ahead=0))
    command = Command(
        rows=down,
        columns=across,
        gains=exposure.gains,
        ceiling=exposure.ceiling,
        learn=True,
        train=True,
        rate=1.0,
        template_rate=1.0,
        colour_rate=1.0,
        restart=True,
    )
    return Step(rows, columns, command)


def trained(
    motion: Motion, exposure: Exposure, found: Measurement, settings: Settings
) -> TrackState:
    """The state after training, whose last step measured `found`."""
    exposure = exposure._replace(first_light=found.light or 1.0)
    track = Track.first(motion, exposure, Baseline.first(found, settings))
    return TrackState(track, Task.FOLLOW, motion.window(ahead=0), exposure)


def begin_frame(state: TrackState, settings: Settings) -> tuple[TrackState, Step]:
    """A frame's first step, which also learns as far as the last frame was trusted."""
    track = state.track
    near, swept = _scans(track, settings)
    if track.candidate:
        state = TrackState(track, Task.VERIFY, track.candidate.window, track.exposure)
    elif near or swept:
        search, windows = track.search.next(track.motion.bounds, near, swept, settings)
        state = _scanning(track._replace(search=search), windows, settings)
    else:
        state = _following(track, settings)
    return state, _step(state, settings, learn=track.trust > 0)


def advance(
    state: TrackState, found: Measurement, settings: Settings
) -> tuple[TrackState, Step | None]:
    """Take a step's measurement. Gives another step on this frame, or None once it is settled."""
    if state.task is Task.FOLLOW:
        return _after_following(state, found, settings)
    if state.task is Task.VERIFY:
        return _after_verifying(state, found, settings)
    track, best = state.track, state.track.candidate
    if found.peak > (best.peak if best else _least_peak(track, settings)):
        track = track._replace(candidate=Candidate(state.window.centred_on(found), found.peak))
    return _go_on(_scanning(track, state.queue, settings), settings)


def _scans(track: Track, settings: Settings) -> tuple[bool, int]:
    """Whether this frame scans near the last good place, and its most windows of the sweep."""
    if track.lost_frames:
        return True, MAX_SWEEP if track.lost_frames > NEAR_FRAMES else 0
    near = track.identity < settings.doubted and track.poor_frames < settings.patience
    return near, int(not near and track.result.confidence < settings.suspect)


def _least_peak(track: Track, settings: Settings) -> float:
    """That makes a place worth a second look."""
    baseline = track.baseline
    return settings.candidate * (baseline.usual_peak if track.lost_frames else baseline.first_peak)


def _scanning(track: Track, windows: tuple[Window, ...], settings: Settings) -> TrackState:
    """Scan the next window. With none left, verify the best candidate, if there is one."""
    if windows:
        return TrackState(track, Task.SCAN, windows[0], track.exposure, windows[1:])
    if track.candidate is None:
        return _following(track, settings)
    if not track.lost_frames and track.motion.covers(track.candidate.window):
        return _following(track._replace(candidate=None), settings)
    return TrackState(track, Task.VERIFY, track.candidate.window, track.exposure)


def _following(track: Track, settings: Settings) -> TrackState:
    window = track.motion.window(settings.momentum)
    return TrackState(track, Task.FOLLOW, window, track.exposure, (), MAX_RETAKES, True)


def _after_verifying(
    state: TrackState, found: Measurement, settings: Settings
) -> tuple[TrackState, Step | None]:
    track, place = state.track, state.window.centred_on(found)
    scores = judge(found, track.baseline, settings)
    candidate = None
    if track.candidate and outcomes.passes(track, place, scores, settings):
        candidate = Candidate(place, found.peak, track.candidate.confirmed + 1)
        if candidate.confirmed == CONFIRMATIONS:
            track = outcomes.taken_over(track, place, found.light, scores, settings)
            return state._replace(track=track), None
    return _go_on(_following(track._replace(candidate=candidate), settings), settings)


def _after_following(
    state: TrackState, found: Measurement, settings: Settings
) -> tuple[TrackState, Step | None]:
    track, task, window, exposure, _, retakes_left, may_recentre = state
    if retakes_left:
        exposure, jumped = exposure.after(found.light, settings)
        if jumped:
            state = state._replace(exposure=exposure, retakes_left=retakes_left - 1)
            return _go_on(state, settings)

    place = window.centred_on(found)
    worthwhile = not track.lost_frames or found.peak > _least_peak(track, settings)
    if may_recentre and worthwhile and track.motion.is_leap(found, settings):
        return _go_on(TrackState(track, task, place, exposure), settings)

    scores = outcomes.discounted(track, judge(found, track.baseline, settings), settings)
    if scores.match < outcomes.needed_match(track, settings.lost, settings):
        return TrackState(outcomes.missed(track), task, window, exposure), None
    track = outcomes.followed(track, place, exposure, found, scores, settings)
    return TrackState(track, task, window, exposure), None


def _go_on(state: TrackState, settings: Settings) -> tuple[TrackState, Step]:
    return state, _step(state, settings, learn=False)


def _step(state: TrackState, settings: Settings, learn: bool) -> Step:
    """The step that searches the state's window, and may first learn the last frame's sample."""
    track, task = state.track, state.task
    (rows, down), (columns, across) = track.motion.bounds.axes(state.window)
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
    command = Command(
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
    return Step(rows, columns, command)
