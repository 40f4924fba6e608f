"""Accuracy on the real sequences, and on the clips built from real parts."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu

from bandtrack.arrays import Floats
from bandtrack.scoring import Score, mean_score, overlaps, score
from bandtrack.sequences import open_sequence
from bandtrack_host.running.choice import TrackerChoice
from benchmarks.clips import RECIPES, real_clips
from benchmarks.folds import held_out_settings
from benchmarks.page import table
from benchmarks.passes import FAST, FIXED, OTHERS, PEER, Setup, in_parallel, run, run_csrt
from benchmarks.simulated_sensor import SimulatedSensor

HELD_OUT = "`fast`, cross-validated"
ON_TARGET, OFF_TARGET = 0.4, 0.05  # overlaps
SENSOR_FRAMES, SENSOR_SAMPLES = 150, 1_000_000  # the most of a sequence, and of a frame

OTHER_TRACKERS = {f"`{name}`": TrackerChoice(name) for name in OTHERS}
CLIP_TRACKERS = {
    "`fast`": FAST,
    "`fast`, fixed point": FIXED,
    "`fast` on the paper's bands": TrackerChoice("fast", options={"bands": "paper"}),
    "`paper`": TrackerChoice("paper"),
}


def on_videos(setup: Setup) -> str:
    scores, frames = zip(*in_parallel(_score_fast, setup.videos), strict=True)
    overlap, confidence, found = np.concatenate(frames).T
    on, off = overlap > ON_TARGET, overlap < OFF_TARGET
    roc = mannwhitneyu(confidence[on], confidence[off]).statistic / (on.sum() * off.sum())
    judged = [
        ["ROC area of `confidence`", f"{roc:.2f}"],
        [
            f"`found` is false, of {off.sum():,} frames off the target",
            f"{1 - found[off].mean():.0%}",
        ],
        [f"`found` is false, of {on.sum():,} frames on it", f"{1 - found[on].mean():.1%}"],
    ]
    ranked = sorted(zip(setup.videos, scores, strict=True), key=lambda pair: pair[1][HELD_OUT].auc)
    worst = ", ".join(f"{path.name} {each[HELD_OUT].auc:.2f}" for path, each in ranked[:10])
    return f"""
Measured on {len(scores)} colour, grey and thermal sequences from OTB, VOT, DTB70, UAV123, UAVDT,
PTB-TIR and VOT-TIR: one pass from the first box, OTB protocol, mean over sequences. One lost
sequence moves a mean by about 0.01.

For the first row, each half of the sequences is tracked with the settings that the other half
[tuned](tracker.md#how-the-settings-were-chosen). The design, and the values that the tuning starts
from, were chosen with all the sequences in view, so even that row may flatter it a little.

{_means(scores)}

Supplied, and not part of this run: under the same rules on the 65, OpenCV's CSRT scores 0.475.
The Siamese network NanoTrack V3 is measured [below](#with-a-guide).

In the cross-validated pass, a frame is on the target if its overlap is over {ON_TARGET}, and off it
if that is under {OFF_TARGET} or the target is absent:

{table(["Knowing when it is lost", "Figure"], judged)}

The ten lowest AUCs: {worst}."""


def of_others(setup: Setup) -> str:
    scores = in_parallel(partial(_score_others, setup), setup.few_videos)
    return f"""
Measured as above, on the {len(scores)} sequences in `video/` and `thermal/`, which also helped to
choose these trackers' settings. One lost sequence moves a mean by about 0.03.

{_means(scores)}"""


def through_sensor(setup: Setup) -> str:
    scores = [each for each in in_parallel(_score_sensor, setup.videos) if each]
    return f"""
Generated: the first {SENSOR_FRAMES} frames of the {len(scores)} colour sequences of under
{SENSOR_SAMPLES:,} samples a frame, through 16 broad filters of unequal gain, with an offset and
noise. Such cubes hold three colours and no more, so they say nothing about the material plane.

{_means(scores)}"""


def _means(scores: Sequence[dict[str, Score]]) -> str:
    means = {name: mean_score([each[name] for each in scores]) for name in scores[0]}
    rows = [[name, f"{mean.auc:.3f}", f"{mean.dp20:.3f}"] for name, mean in means.items()]
    return table(["Tracker", "AUC", "DP@20"], rows)


def on_clips(setup: Setup) -> str:
    scores = in_parallel(partial(_score_clip, setup), range(len(RECIPES)))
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


def _score_fast(path: Path) -> tuple[dict[str, Score], Floats]:
    """Its scores, and each cross-validated update's overlap, confidence and `found`."""
    sequence = open_sequence(path)
    frames, truth = list(sequence), sequence.truth
    choices = {
        HELD_OUT: TrackerChoice("fast", options=held_out_settings(path.name)),
        "`fast`, default settings": FAST,
        "The same in fixed point": FIXED,
    }
    passes = {name: run(choice, frames, truth[0]) for name, choice in choices.items()}
    scores = {name: score(each.boxes, truth, "otb") for name, each in passes.items()}
    backwards = slice(np.flatnonzero(truth[:, 2] > 0)[-1], None, -1)
    boxes = run(choices[HELD_OUT], frames[backwards], truth[backwards][0]).boxes
    scores["Cross-validated, played backwards"] = score(boxes, truth[backwards], "otb")
    judged = [(result.confidence, result.found) for result in passes[HELD_OUT].results]
    return scores, np.column_stack([overlaps(passes[HELD_OUT].boxes, truth)[1:], judged])


def _score_others(setup: Setup, path: Path) -> dict[str, Score]:
    sequence = open_sequence(path)
    frames, truth = list(sequence), sequence.truth
    choices = {"`fast`": FAST, **OTHER_TRACKERS}
    passes = {name: run(choice, frames, truth[0]) for name, choice in choices.items()}
    if setup.peer:
        passes[PEER] = run_csrt(setup.peer, frames, truth[0])
    return {name: score(each.boxes, truth, "otb") for name, each in passes.items()}


def _score_sensor(path: Path) -> dict[str, Score]:
    sequence = open_sequence(path)
    if sequence[0].shape[2] != 3 or sequence[0].size >= SENSOR_SAMPLES:
        return {}
    frames, truth = list(islice(sequence, SENSOR_FRAMES)), sequence.truth[:SENSOR_FRAMES]
    sensor = SimulatedSensor(frames[0].shape, seed=len(sequence))
    videos = {"`fast` on the colour video": frames, "`fast` on its 16 bands": map(sensor, frames)}
    return {
        name: score(run(FAST, video, truth[0]).boxes, truth, "otb")
        for name, video in videos.items()
    }


def _score_clip(setup: Setup, index: int) -> dict[str, Score]:
    clip = real_clips(setup.data)[index]
    frames, box = list(clip), clip.truth[0]
    passes = {name: run(choice, frames, box) for name, choice in CLIP_TRACKERS.items()}
    if setup.peer:
        passes[f"{PEER} on the paper's bands"] = run_csrt(setup.peer, frames, box)
    return {name: score(each.boxes, clip.truth, "hot") for name, each in passes.items()}
