"""Every selection method's view of the first frames of a track."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from bandtrack.bands.selection import (
    METHODS,
    PAPER_WEIGHTS,
    SELECT_FRAMES,
    STRATEGIES,
    BandSelector,
)
from bandtrack.bands.sums import Measure, Statistics
from bandtrack.box import Box
from bandtrack.errors import InputError
from bandtrack.frame import Frame
from bandtrack.nodata import screen
from bandtrack.sequences import Sequence
from bandtrack_boards import load_board
from bandtrack_host.running.choice import TrackerChoice

TRACKED_BANDS = 3  # every tracker takes this many, whatever the count being chosen


@dataclass(frozen=True)
class Survey:
    """Each method's selector, after it has seen `frames` frames."""

    selectors: dict[str, BandSelector]
    frames: int
    weights: tuple[float, ...]


def survey(
    sequence: Sequence,
    box: Box,
    method: str,
    follower: TrackerChoice,
    count: int = 3,
    frames: int = SELECT_FRAMES,
    weights: tuple[float, ...] = PAPER_WEIGHTS,
    truth_boxes: bool = False,
) -> Survey:
    """Score the bands on boxes that `follower` tracks in `method`'s first choice, as `track` does.

    `truth_boxes` takes the truth's instead. Strategies that the weights empty are left out.
    """
    frames = min(frames, len(sequence)) if sequence.shape[2] > count else 1
    measure, latest = _measure(follower), list[Statistics]()

    def selector(name: str) -> BandSelector:
        return BandSelector(name, count, frames, weights, lambda frame, box: latest[-1])

    leader = selector(method)
    weighted = {term for term, weight in zip(Statistics._fields, weights, strict=True) if weight}
    selectors = {
        name: leader if name == method else selector(name)
        for name in METHODS
        if name not in STRATEGIES or weighted & set(STRATEGIES[name])
    }

    def following() -> TrackerChoice:
        # Trackers know neither other weights nor other counts, so those get the choice as a list.
        usual = count == TRACKED_BANDS and weights == PAPER_WEIGHTS
        bands = method if usual else sorted(leader.ranked[:TRACKED_BANDS])
        return replace(follower, options={"bands": bands, "select_frames": frames})

    boxes = _true(sequence, box) if truth_boxes else _tracked(sequence, box, following)
    for stored, seen in islice(boxes, frames):
        frame = screen(stored, seen)
        latest.append(measure(frame, seen))
        for each in selectors.values():
            each.observe(frame, seen)
    return Survey(selectors, len(latest), weights)


def _measure(follower: TrackerChoice) -> Measure:
    if follower.backend == "fixed":
        from bandtrack.fixed.statistics import fixed_measure

        return fixed_measure(load_board(follower.board).core)
    from bandtrack.bands import statistics

    return statistics.measure


def _tracked(
    sequence: Sequence, box: Box, following: Callable[[], TrackerChoice]
) -> Iterator[tuple[Frame, Box]]:
    """The tracker is made only after the first frame has been scored."""
    first = sequence.raw(0)
    yield Frame.of(first, sequence.sensor), box
    with following().open(sequence.sensor) as tracker:
        tracker.init(first, box)
        for index in range(1, len(sequence)):
            pixels = sequence.raw(index)
            if (result := tracker.update(pixels)).found:
                yield Frame.of(pixels, sequence.sensor), result.box


def _true(sequence: Sequence, box: Box) -> Iterator[tuple[Frame, Box]]:
    if sequence.truth is None:
        raise InputError(f"--truth-boxes needs a box for each frame, and {sequence.name} has none")
    for index, row in enumerate(sequence.truth):
        if index:
            box = Box(*row)
            if not box.w > 0:
                raise InputError(
                    f"--truth-boxes: the target is absent from frame {sequence.indices[index] + 1}"
                )
        yield Frame.of(sequence.raw(index), sequence.sensor), box
