"""The state of a track, and the pure functions that steer the engine from it.

A frame is `begin_frame`, then `advance` on each measurement until it asks for no further step.
They see no pixel and no engine, and take a few dozen scalar operations.
"""

from typing import NamedTuple

from bandtrack.pipeline.engine import Command, Measurement
from bandtrack.trackers.fast.confidence import Confidence
from bandtrack.trackers.fast.exposure import Exposure
from bandtrack.trackers.fast.motion import Motion, Window
from bandtrack.trackers.fast.settings import Settings

MAX_RETAKES = 2  # of one frame, while its light is still being measured


class TrackState(NamedTuple):
    """All that the host knows of a track. The engine has the rest: its model and histograms."""

    motion: Motion
    exposure: Exposure
    confidence: Confidence
    window: Window  # of the latest step
    age: int = 1  # frames since the target was learnt afresh, that one included
    retakes_left: int = 0  # in this frame, for a jump of the light
    may_recentre: bool = False  # in this frame, after a leap


class Step(NamedTuple):
    """A command for the engine, and the crop of the frame that it reads."""

    rows: slice
    columns: slice
    command: Command


def placed(motion: Motion) -> TrackState:
    """A track that knows only where its target is. It must be trained before its first frame."""
    return TrackState(
        motion=motion,
        exposure=Exposure(first_gains=(), first_bright=0.0),
        confidence=Confidence(usual=0.0, least=0.0),
        window=motion.window(ahead=0),
    )


def training_step(motion: Motion, exposure: Exposure) -> Step:
    """The step that learns the target where it is, and forgets all else."""
    (rows, down), (columns, across) = motion.bounds.axes(motion.window(ahead=0))
    command = Command(
        rows=down,
        columns=across,
        gains=exposure.gains,
        ceiling=exposure.ceiling,
        rate=1.0,
        colour_rate=1.0,
        box_weight=0.0,
        restart=True,
    )
    return Step(rows, columns, command)


def trained(
    motion: Motion, exposure: Exposure, found: Measurement, settings: Settings
) -> TrackState:
    """The state after training, whose last step measured `found`."""
    return TrackState(
        motion=motion,
        exposure=exposure._replace(first_light=found.light or 1.0),
        confidence=Confidence.first(found.peak, settings),
        window=motion.window(ahead=0),
    )


def begin_frame(state: TrackState, settings: Settings) -> tuple[TrackState, Step]:
    """A frame's first step, which also learns as far as the last frame was trusted."""
    state = state._replace(
        window=state.motion.window(settings.momentum),
        age=state.age + 1,
        retakes_left=MAX_RETAKES,
        may_recentre=True,
    )
    return state, _search(state, settings, trust=state.confidence.trust)


def advance(
    state: TrackState, found: Measurement, settings: Settings
) -> tuple[TrackState, Step | None]:
    """Take a step's measurement. Gives another step on this frame, or None once it is settled."""
    exposure = state.exposure
    if state.retakes_left:
        exposure, jumped = exposure.after(found.light, settings)
        if jumped:
            state = state._replace(exposure=exposure, retakes_left=state.retakes_left - 1)
            return state, _search(state, settings, trust=0.0)

    motion, target = state.motion, state.window.centred_on(found)
    if state.may_recentre and motion.is_leap(found, settings):
        state = state._replace(exposure=exposure, window=target, retakes_left=0, may_recentre=False)
        return state, _search(state, settings, trust=0.0)

    confidence = state.confidence.after(found.peak, settings)
    if confidence.value >= settings.lost:
        motion = motion.moved(target).resized(found, confidence.trust, settings)
    return state._replace(motion=motion, exposure=exposure, confidence=confidence), None


def _search(state: TrackState, settings: Settings, trust: float) -> Step:
    """The step that searches the state's window, learning at `trust` of the full rates."""
    (rows, down), (columns, across) = state.motion.bounds.axes(state.window)
    early = settings.early_rate / state.age
    command = Command(
        rows=down,
        columns=across,
        gains=state.exposure.gains,
        ceiling=state.exposure.ceiling,
        rate=trust * max(settings.rate, early),
        colour_rate=trust * max(settings.colour_rate, early),
        box_weight=settings.box_weight * state.confidence.usual / settings.likelihood_weight,
    )
    return Step(rows, columns, command)
