"""Accuracy on the real sequences, and on the clips built from real parts."""

from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

import numpy as np

from bandtrack.scoring import Score, mean_score, score
from bandtrack.sequences import open_sequence
from bandtrack_host.running.choice import TrackerChoice
from benchmarks.clips import RECIPES, real_clips
from benchmarks.page import table
from benchmarks.passes import FAST, FIXED, OTHERS, Setup, run, run_csrt

Job = TypeVar("Job")
PEER = "OpenCV's CSRT"

VIDEO_TRACKERS = {
    "`fast`": FAST,
    "`fast`, fixed point": FIXED,
    **{f"`{name}`": TrackerChoice(name) for name in OTHERS},
}
CLIP_TRACKERS = {
    "`fast`": FAST,
    "`fast`, fixed point": FIXED,
    "`fast` on the paper's bands": TrackerChoice("fast", options={"bands": "paper"}),
    "`paper`": TrackerChoice("paper"),
}
# Other ways through each sequence: where to start, as a share of its length, and which way to go.
VARIANTS = {
    "from a third of the way": (1 / 3, 1),
    "from two thirds": (2 / 3, 1),
    "backwards": (1, -1),
}


def on_videos(setup: Setup) -> str:
    scores = _in_parallel(partial(_score_video, setup), setup.videos)
    means = {name: mean_score([each[name] for each in scores]) for name in scores[0]}
    overall = [[name, f"{mean.auc:.3f}", f"{mean.dp20:.3f}"] for name, mean in means.items()]
    names = [name for name in (*VIDEO_TRACKERS, PEER) if name in means]
    singly = [
        [path.name, *(f"{each[name].auc:.2f}" for name in names)]
        for path, each in zip(setup.videos, scores, strict=True)
    ]
    return f"""
Measured on {len(scores)} colour, grey and thermal sequences from OTB, VOT, DTB70, UAV123, PTB-TIR
and VOT-TIR: one pass from the first box, OTB protocol, mean over sequences. One lost sequence
moves a mean by about 0.03. The settings of `fast` were chosen on these same sequences.
ECO-HC is not part of this run: its pyCFTrackers port scored 0.531 under the same rules.

{table(["Tracker", "AUC", "DP@20"], overall)}

{table(["AUC", *names], singly)}"""


def on_clips(setup: Setup) -> str:
    scores = _in_parallel(partial(_score_clip, setup), range(len(RECIPES)))
    few = np.array([recipe.few_band for recipe in RECIPES])
    rows = []
    for name in scores[0]:
        auc = np.array([each[name].auc for each in scores])
        rows.append([name, *(f"{part.mean():.3f}" for part in (auc[few], auc[~few], auc))])
    headings = ["Tracker", f"{few.sum()} few-band clips", f"{(~few).sum()} others", "All"]
    return f"""
Generated: 16-band clips built from real HOT frames and real HOT paths. Mean AUC, HOT protocol.
These are not scores on HOT, and `fast` was developed with these clips in view.

{table(headings, rows)}"""


def _in_parallel(
    work: Callable[[Job], dict[str, Score]], jobs: Iterable[Job]
) -> list[dict[str, Score]]:
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        return list(pool.map(work, jobs))


def _score_video(setup: Setup, path: Path) -> dict[str, Score]:
    sequence = open_sequence(path)
    frames, truth = list(sequence), sequence.truth
    assert truth is not None
    scores = {
        name: score(run(choice, frames, truth[0]).boxes, truth, "otb")
        for name, choice in VIDEO_TRACKERS.items()
    }
    if setup.peer:
        scores[PEER] = score(run_csrt(setup.peer, frames, truth[0]).boxes, truth, "otb")
    present = np.flatnonzero(~np.isnan(truth[:, 0]))
    for name, (share, step) in VARIANTS.items():
        part = slice(present[round(share * (len(present) - 1))], None, step)
        boxes = run(FAST, frames[part], truth[part][0]).boxes
        scores[f"`fast`, {name}"] = score(boxes, truth[part], "otb")
    return scores


def _score_clip(setup: Setup, index: int) -> dict[str, Score]:
    clip = real_clips(setup.data)[index]
    frames, box = list(clip), clip.truth[0]
    passes = {name: run(choice, frames, box) for name, choice in CLIP_TRACKERS.items()}
    if setup.peer:
        passes[f"{PEER} on the paper's bands"] = run_csrt(setup.peer, frames, box)
    return {name: score(each.boxes, clip.truth, "hot") for name, each in passes.items()}
