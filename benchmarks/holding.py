"""Real video, interrupted: by another scene, a covered lens or one bad frame."""

from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path

import cv2
import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.scoring import overlaps, score
from bandtrack.sequences import open_sequence
from benchmarks.accuracy import ON_TARGET
from benchmarks.page import table
from benchmarks.passes import FAST, Setup, in_parallel, run

BEFORE, GAP, AFTER = 30, 150, 30  # frames
GRACE = 5  # frames of a gap that do not count
OTHER_FRAMES = 40  # of the scene that fills a gap, played to and fro
BAD_PLACES = (1, 3, 20)
CUT, COVER = "A cut to another scene", "A covered, noisy lens"


def interruptions(setup: Setup) -> str:
    videos = setup.videos
    # Neighbours in the list may share a scene.
    others = videos[len(videos) // 2 :] + videos[: len(videos) // 2]
    gaps, losses = zip(*in_parallel(_interrupt, zip(videos, others, strict=True)), strict=True)
    gaps = [each for each in gaps if each]
    rows = [
        [name, *(f"{share:.0%}" for share in np.mean([each[name] for each in gaps], axis=0))]
        for name in (CUT, COVER)
    ]
    bad = [
        [name, f"{np.mean(lost):.3f}", f"{np.mean(np.greater(lost, 0.05)):.1%}", f"{max(lost):.2f}"]
        for name in losses[0]
        for lost in [[loss for each in losses for loss in each[name]]]
    ]
    headings = ["The gap", f"`found` is false, from its frame {GRACE + 1}", "Found again"]
    return f"""
Generated from the real sequences, for `fast` with its default settings. After {BEFORE} frames comes
a gap of {GAP}. Then the scene returns, moved sideways by a third of the frame, and the target must
be found within {AFTER} frames. The {len(gaps)} sequences that are on the target before the gap \
count.

{table(headings, rows)}

Next, frame 2, 4 or 21 is replaced. The loss is in AUC over the first {BEFORE + AFTER} frames.

{table(["The frame is", "Mean loss", "Losses over 0.05", "Greatest"], bad)}"""


def _interrupt(paths: tuple[Path, Path]) -> tuple[dict[str, list[float]], dict[str, list[float]]]:
    sequence, other = map(open_sequence, paths)
    frames, truth = list(islice(sequence, BEFORE + AFTER)), sequence.truth[: BEFORE + AFTER]
    height, width, bands = shape = frames[0].shape
    scene = [
        cv2.resize(frame[..., np.arange(bands) % frame.shape[2]], (width, height)).reshape(shape)
        for frame in islice(other, OTHER_FRAMES)
    ]
    noise = np.random.default_rng(0).poisson(4, (GRACE, *shape)).astype(np.uint8)
    clean = run(FAST, frames, truth[0]).boxes
    gaps = {CUT: scene + scene[::-1], COVER: list(noise)}
    if not overlaps(clean, truth)[BEFORE - 1] > ON_TARGET:
        gaps = {}

    def loss(bad: Array, place: int) -> float:
        video = [*frames[:place], bad, *frames[place + 1 :]]
        spoilt = run(FAST, video, truth[0]).boxes
        return score(clean, truth, "otb").auc - score(spoilt, truth, "otb").auc

    bad_frames = {
        "Black": np.zeros(shape, np.uint8),
        "White": np.full(shape, 255, np.uint8),
        "NaN": np.full(shape, np.nan, np.float32),
    }
    return (
        {name: _across(frames, truth, gap) for name, gap in gaps.items()},
        {name: list(map(partial(loss, bad), BAD_PLACES)) for name, bad in bad_frames.items()},
    )


def _across(frames: list[Array], truth: Floats, gap: list[Array]) -> list[float]:
    """The share of the gap in which nothing is found, and whether the target is found after it."""
    width = frames[0].shape[1]
    shift = width // 3 * (1 if 2 * truth[BEFORE - 1, 0] + truth[BEFORE - 1, 2] < width else -1)
    moved = (np.roll(frame, shift, axis=1) for frame in frames[BEFORE:])
    done = run(FAST, chain(frames[:BEFORE], islice(cycle(gap), GAP), moved), truth[0])
    found = np.array([True, *(result.found for result in done.results)])
    after = slice(BEFORE + GAP, None)
    on_target = overlaps(done.boxes[after], truth[BEFORE:] + np.array([shift, 0, 0, 0])) > ON_TARGET
    return [1 - found[BEFORE + GRACE : BEFORE + GAP].mean(), (found[after] & on_target).any()]
