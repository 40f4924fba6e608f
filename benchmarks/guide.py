"""`fast` with NanoTrack V3 as its guide, beside each of them alone."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.stats import sem

from bandtrack import Box, create_tracker, open_sequence
from bandtrack.guide import InStep, Late, NanoTrack, Rules
from bandtrack.scoring import Score, mean_score, score
from benchmarks.clips import RECIPES, real_clips
from benchmarks.folds import fold_of, held_out_settings
from benchmarks.nanotrack import NetworkAlone
from benchmarks.page import table
from benchmarks.passes import Setup, in_parallel

FOLDER = "nanotrack-v3"
LATE = 10  # frames
CANDIDATES = [Rules(strong=strong, leak=leak) for strong in (0.65, 0.85) for leak in (0.0, 0.5)]
GUIDED, PLAIN, ALONE = "`fast` with the guide", "`fast`", "NanoTrack V3 alone"
DELAYED = f"With the guide {LATE} frames late (simulated)"
HELD_OUT = "`fast`, cross-validated"


class Timed(NamedTuple):
    score: Score
    updates: int
    seconds: float
    cpu_seconds: float


def with_guide(setup: Setup) -> str:
    folder = setup.data / FOLDER
    NanoTrack(folder)  # so that its absence is one error, and at once
    videos = in_parallel(partial(_on_video, folder), setup.videos)
    clips = np.array(in_parallel(partial(_on_clip, setup), range(len(RECIPES))))
    few = np.array([recipe.few_band for recipe in RECIPES])

    halves = [fold_of(path.name) for path in setup.videos]
    validated = {
        f"{GUIDED}, cross-validated": _cross_validated(videos, halves),
        HELD_OUT: [each[HELD_OUT].score for each in videos],
    }
    rows = [[name, *_accuracy(scores), "", "", ""] for name, scores in validated.items()]
    passes = {name: [each[name] for each in videos] for name in (GUIDED, DELAYED, PLAIN, ALONE)}
    for name, timed in passes.items():
        speed = _speed(timed, passes[ALONE]) if name != DELAYED else [""] * 3
        rows.append([name, *_accuracy([one.score for one in timed]), *speed])
    auc = {name: np.array([one.score.auc for one in timed]) for name, timed in passes.items()}
    gain, late_gain = auc[GUIDED] - auc[PLAIN], auc[DELAYED] - auc[PLAIN]
    clip_rows = [
        [name, f"{column[few].mean():.3f}", f"{column[~few].mean():.3f}"]
        for name, column in zip((GUIDED, PLAIN), clips.T, strict=True)
    ]
    headings = ["Tracker", "AUC", "DP@20", "Frames/s", "Over the network", "By CPU time"]
    return f"""
Measured on the {len(videos)} real sequences, as in the first section, with NanoTrack V3 as the
[guide](guide.md). Speed is that of `update` on one thread, looks and restarts included. The network
alone has its makers' post-processing, and the same crops and runtime as the guide.

For the first row, each half of the sequences is tracked with the settings of `fast` that the other
half tuned, and with the best there of {len(CANDIDATES)} sets of rules. The guide's design and
its other constants were chosen with up to 400 frames of every sequence in view, so even that row
may flatter it. The rows after the second have the defaults.

{table(headings, rows)}

With the defaults the guide gains {gain.mean():.3f}, with a standard error of {sem(gain):.3f}. It
gains over 0.1 on {(gain > 0.1).sum()} sequences, and loses as much on {(gain < -0.1).sum()}. When
each look takes {LATE} frames, as it might on an ARM, {late_gain.mean():.3f} of the gain is left.

Generated: mean AUC on the hyperspectral clips, where the guide sees false colour.

{table(["Tracker", f"{few.sum()} few-band clips", f"{(~few).sum()} others"], clip_rows)}"""


def _cross_validated(videos: Sequence[dict], halves: Sequence[int]) -> list[Score]:
    def best_on(half: int) -> Rules:
        part = [each for each, own in zip(videos, halves, strict=True) if own == half]
        return max(CANDIDATES, key=lambda rules: sum(each[rules].score.auc for each in part))

    return [each[best_on(1 - half)].score for each, half in zip(videos, halves, strict=True)]


def _accuracy(scores: Sequence[Score]) -> list[str]:
    mean = mean_score(scores)
    return [f"{mean.auc:.3f}", f"{mean.dp20:.3f}"]


def _speed(timed: Sequence[Timed], peer: Sequence[Timed]) -> list[str]:
    (updates, seconds, cpu), (_, peer_seconds, peer_cpu) = (
        np.sum([one[1:] for one in passes], axis=0) for passes in (timed, peer)
    )
    return [f"{updates / seconds:,.0f}", f"{peer_seconds / seconds:.1f}", f"{peer_cpu / cpu:.1f}"]


def _on_video(folder: Path, path: Path) -> dict[str | Rules, Timed]:
    cv2.setNumThreads(1)
    sequence, held_out = open_sequence(path), held_out_settings(path.name)
    frames, truth = list(sequence), sequence.truth
    # The untimed passes come first, and load the kernels.
    trackers = {
        HELD_OUT: create_tracker(**held_out),
        **{rules: create_tracker(guide=InStep(folder, rules), **held_out) for rules in CANDIDATES},
        DELAYED: create_tracker(guide=Late(folder, LATE)),
        GUIDED: create_tracker(guide=folder),
        PLAIN: create_tracker(),
        ALONE: NetworkAlone(NanoTrack(folder)),
    }
    return {name: _timed(one, frames, truth, "otb") for name, one in trackers.items()}


def _on_clip(setup: Setup, index: int) -> list[float]:
    clip = real_clips(setup.data)[index]
    frames, trackers = list(clip), (create_tracker(guide=setup.data / FOLDER), create_tracker())
    return [_timed(one, frames, clip.truth, "hot").score.auc for one in trackers]


def _timed(tracker, frames, truth, protocol: str) -> Timed:
    tracker.init(frames[0], Box(*truth[0]))
    start, cpu_start = time.perf_counter(), time.process_time()
    boxes = [tracker.update(frame).box for frame in frames[1:]]
    seconds = time.perf_counter() - start, time.process_time() - cpu_start
    return Timed(score(np.array([truth[0], *boxes]), truth, protocol), len(boxes), *seconds)
