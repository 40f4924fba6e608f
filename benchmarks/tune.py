"""Tunes `fast` on each half of the real sequences, so that the other half can score it.

    python -m benchmarks.tune FOLDER

The search is an evolution strategy. Each trial tracks a random stretch of a sequence twice, with
all the settings moved a little one way and then the other, and the settings drift towards the
better of the two. It starts from `folds.json`'s `start`, and writes each half's settings there.
"""

import json
import math
import os
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import click

from benchmarks import ONE_THREAD

os.environ.update(ONE_THREAD)

import numpy as np

from bandtrack import create_tracker, open_sequence
from bandtrack.arrays import Array, Floats
from bandtrack.scoring import overlaps
from benchmarks.clips import DATA
from benchmarks.folds import FOLDS, fold_of
from benchmarks.passes import Setup

SPREAD = 0.2  # of a setting's logarithm, in a trial
FINE = {"region": 0.07, "mask": 0.08, "support": 0.1, "core": 0.1, "surround": 0.1, "lost": 0.1}
FINE |= {"unsure": 0.1, "sure": 0.1, "doubted": 0.1, "takeover": 0.1, "good": 0.08}
STEP = 0.22  # spreads, for a difference of 1 in overlap
MOST_DIFFERENCE = 0.15  # beyond which one lost target would outweigh many better boxes
STEP_COST = 0.015  # in overlap, for each further step of the engine in a frame
STRETCH = 200  # frames
MOST_FRAMES = 500  # of a sequence
LARGE_FRAME, LARGE_TARGET = 800_000, 38  # samples and pixels: such a sequence is kept at half size


def unpack(path: Path, folder: Path) -> None:
    """Keep a sequence's frames decoded, where every trial can map them."""
    if (folder / f"{path.name}.truth.npy").exists():
        return
    sequence = open_sequence(path)
    truth = sequence.truth[:MOST_FRAMES]
    side = np.nanpercentile(np.sqrt(truth[:, 2] * truth[:, 3]), 30)
    skip = 2 if sequence[0].size > LARGE_FRAME and side > LARGE_TARGET else 1
    np.save(folder / path.name, [sequence[i][::skip, ::skip].copy() for i in range(len(truth))])
    corner = (skip - 1) / (2 * skip)
    np.save(folder / f"{path.name}.truth.npy", truth / skip + (corner, corner, 0, 0))


def stretch(truth: Floats, random: np.random.Generator) -> slice:
    """From a frame that shows the target, forwards or backwards, at single or double speed."""
    shown = np.flatnonzero(truth[:, 2] > 0)
    skipped = random.integers(len(shown) // 2) if random.random() > 0.25 else 0
    step = 2 if len(truth) > STRETCH and random.random() < 0.35 else 1
    if random.random() < 0.65:
        return slice(shown[skipped], None, step)
    return slice(shown[-1 - skipped], None, -step)


def merit(settings: dict[str, float], frames: Array, truth: Floats) -> float:
    tracker = create_tracker("fast", **settings)
    tracker.init(frames[0], truth[0])
    boxes, steps = [], 0
    for frame in frames[1:]:
        boxes.append(tracker.update(frame).box)
        steps += tracker.steps
    shown = truth[1:, 2] > 0
    return overlaps(np.array(boxes), truth[1:])[shown].mean() - STEP_COST * steps / len(boxes)


def tune(
    start: dict[str, float], folder: Path, seconds: float, names: list[str]
) -> dict[str, float]:
    """The mean of the settings over the second half of the search."""
    random, end = np.random.default_rng(len(names)), time.monotonic() + seconds
    videos = [
        (np.load(folder / f"{name}.npy", mmap_mode="r"), np.load(folder / f"{name}.truth.npy"))
        for name in names
    ]
    spreads = np.array([FINE.get(name, SPREAD) for name in start])
    path = [np.log(list(start.values()))]
    while time.monotonic() < end:
        frames, truth = videos[len(path) % len(videos)]
        part, move = stretch(truth, random), spreads * random.choice((-1, 1), len(start))
        one, other = (
            merit(
                dict(zip(start, np.exp(logs).tolist(), strict=True)),
                np.asarray(frames[part][:STRETCH]),
                truth[part][:STRETCH],
            )
            for logs in (path[-1] + move, path[-1] - move)
        )
        path.append(
            path[-1] + STEP * np.clip(one - other, -MOST_DIFFERENCE, MOST_DIFFERENCE) * move
        )
    click.echo(f"{len(path) - 1} trials on {len(names)} sequences")
    return _rounded(start, np.mean(path[len(path) // 2 :], axis=0))


def _rounded(names: dict[str, float], logs: Floats) -> dict[str, float]:
    return {name: float(f"{math.exp(log):.3g}") for name, log in zip(names, logs, strict=True)}


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--minutes", default=20.0, show_default=True)
def main(folder: Path, minutes: float) -> None:
    """FOLDER gets the decoded frames, about 12 GB. Prints the mean of the two halves' settings."""
    folder.mkdir(parents=True, exist_ok=True)
    videos, start = Setup(DATA, None).videos, json.loads(FOLDS.read_text())["start"]
    halves = [[path.name for path in videos if fold_of(path.name) == fold] for fold in (0, 1)]
    with ProcessPoolExecutor(len(halves), get_context("spawn")) as pool:
        list(pool.map(partial(unpack, folder=folder), videos))
        tuned = list(pool.map(partial(tune, start, folder, 60 * minutes), halves))
    FOLDS.write_text(
        json.dumps({"start": start, "halves": halves, "tuned": tuned}, indent=1) + "\n"
    )
    click.echo(_rounded(start, np.log([list(each.values()) for each in tuned]).mean(axis=0)))


if __name__ == "__main__":
    main()
