"""The dearest step of the core, over the sizes that a target can have, and its dearest frames."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, product

from bandtrack.arrays import Array
from bandtrack.box import Box
from bandtrack.frame import Frame
from bandtrack.synthetic import Clip
from bandtrack.trackers.fast.motion import Motion
from bandtrack.trackers.fast.settings import Settings
from bandtrack_boards import Board
from bandtrack_firmware.bus import Bus
from bandtrack_host import FpgaMultiTracker, FpgaTracker

# Of the ways to skip rows and columns, this many with the most to read are simulated.
CANDIDATES = 3
MANY, MANY_FRAMES = 16, 4


def in_place(tracker: FpgaTracker | FpgaMultiTracker, clip: Clip) -> Iterator[Array]:
    """The clip's mosaics, each in turn in one buffer that the core reads where it lies."""
    buffer = tracker.frame_buffer(clip.mosaic(0).shape)
    for index in range(len(clip)):
        buffer[:] = clip.mosaic(index)
        yield buffer


def dearest_step(tracker: FpgaTracker, clip: Clip, square: bool) -> tuple[int, Box]:
    """Its cycles and its box, among centred targets of every even width and height."""
    mosaic = next(in_place(tracker, clip))
    frame = Frame.of(mosaic, clip.sensor)
    heights, widths = (range(2, side + 1, 2) for side in frame.shape[:2])
    sizes = zip(widths, widths, strict=True) if square else product(widths, heights)
    steps = []
    for box in _candidates(frame, sizes, tracker.board.core.grid):
        # The same frame again is searched in the window that was ranked.
        tracker.init(mosaic, box)
        tracker.update(mosaic)
        steps.append((tracker.worst_step_cycles, box))
    return max(steps, key=lambda step: step[0])


def many_targets(
    board: Board, bus: Bus, clip: Clip, traffic: Callable[[], int] = int
) -> tuple[float, float]:
    """Cycles and `traffic` a frame, for MANY targets like the clip's own, at the same place.

    These are their first frames, in which every target trains on all but one.
    """
    with FpgaMultiTracker(board, sensor=clip.sensor, bus=bus) as targets:
        mosaics = in_place(targets, clip)
        first = next(mosaics)
        for _ in range(MANY):
            targets.add(first, clip.truth[0])
        before = traffic()
        for mosaic in islice(mosaics, MANY_FRAMES):
            targets.update(mosaic)
        return targets.cycles_per_frame, (traffic() - before) / MANY_FRAMES


def _candidates(frame: Frame, sizes: Iterable[tuple[int, int]], grid: int) -> list[Box]:
    """Skipped columns pass over the bus, so a window costs its rows times its whole width."""
    height, width, _ = frame.shape
    settings = Settings()
    largest: dict[tuple[int, int], tuple[int, Box]] = {}
    for size in sizes:
        box = Box.around(width / 2, height / 2, *size)
        motion = Motion.first(box, frame, grid, settings)
        (rows, _), (columns, _) = motion.bounds.axes(motion.window(ahead=0))
        area = rows.pixels * (columns.slice.stop - columns.start)
        strides = rows.stride, columns.stride
        if strides not in largest or area > largest[strides][0]:
            largest[strides] = area, box
    ranked = sorted(largest.values(), key=lambda entry: entry[0], reverse=True)
    return [box for _, box in ranked[:CANDIDATES]]
