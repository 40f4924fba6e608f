"""The wall time of whole commands, as a user runs them."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from bandtrack.errors import BandtrackError
from benchmarks import ONE_THREAD
from benchmarks.page import table
from benchmarks.passes import Setup
from benchmarks.speed import full_size_clip

LONG_FRAMES = 500
DRAWN_FRAMES = 40  # played back and forth to make the long sequence
REPEATS = 2


def whole_commands(setup: Setup) -> str:
    with TemporaryDirectory(prefix="bandtrack-bench-") as name:
        folder = Path(name)
        sequence = _long_sequence(setup, folder)
        first_box = ("track", sequence, "--frames", "1:2")
        # This run comes first, so it also fills the kernel cache that the others use.
        cache = {"NUMBA_CACHE_DIR": str(folder / "kernels")}
        cold = _seconds(lambda: _bandtrack(*first_box, **cache), repeats=1)
        helping = _seconds(lambda: _bandtrack("--help"))
        warm = _seconds(lambda: _bandtrack(*first_box, **cache))
        track = _seconds(lambda: _bandtrack("track", sequence, "--out", folder / "a.txt", **cache))
        decode = _seconds(lambda: _decode(sequence))

        dataset = ("eval", setup.data / "video", "--fresh", "--out", folder / "eval")
        _bandtrack(*dataset, "--frames", "1:3", **cache)
        scaling = [_scaling(dataset, backends, cache) for backends in ("float", "float,fixed")]
    rows = [
        ["`--help`", f"{helping:.2f} s"],
        ["`track` to its first tracked box, with warm caches", f"{warm:.2f} s"],
        ["The same on the first run ever, which compiles the kernels", f"{cold:.1f} s"],
        [f"`track` on {LONG_FRAMES} generated 2048x1024 16-bit PNGs", f"{track:.2f} s"],
        [
            "Only decoding them, on every core",
            f"{decode:.2f} s; `track` takes {track / decode:.2f}x",
        ],
        *scaling,
    ]
    return f"""
Measured: the whole process, start-up included. The better of {REPEATS} runs, except for the first
run and `eval`, which run once. `eval` runs `fast` on the real colour and grey video. Its start-up
and its report are not shared among jobs, which tells on a short run.

{table(["Command", "Wall time"], rows)}"""


def _scaling(command: tuple[object, ...], backends: str, variables: dict[str, str]) -> list[str]:
    run = partial(_bandtrack, *command, "--backend", backends, **variables)
    one, two = (_seconds(partial(run, "--jobs", jobs), repeats=1) for jobs in (1, 2))
    times = f"{one:.1f} s, then {two:.1f} s: {one / two:.2f}x as fast"
    return [f"`eval --backend {backends}` with `--jobs 1`, then 2", times]


def _long_sequence(setup: Setup, root: Path) -> Path:
    clip = full_size_clip(setup)
    folder = replace(clip, truth=clip.truth[:DRAWN_FRAMES]).save(root)
    turn = DRAWN_FRAMES - 1
    order = turn - np.abs(np.arange(LONG_FRAMES) % (2 * turn) - turn)
    for index in range(DRAWN_FRAMES, LONG_FRAMES):
        shutil.copy(folder / f"{order[index] + 1:04}.png", folder / f"{index + 1:04}.png")
    np.savetxt(folder / "groundtruth_rect.txt", clip.truth[order], fmt="%.2f")
    return folder


def _decode(folder: Path) -> None:
    def read(file: Path) -> None:
        cv2.imread(str(file), cv2.IMREAD_UNCHANGED)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(read, folder.glob("*.png")))


def _bandtrack(*arguments: object, **variables: str) -> None:
    usual = {name: value for name, value in os.environ.items() if name not in ONE_THREAD}
    command = [sys.executable, "-m", "bandtrack_host.cli", *map(str, arguments)]
    done = subprocess.run(
        command, env=usual | variables, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise BandtrackError(f"bandtrack {arguments[0]} failed: {done.stderr.strip()}")


def _seconds(work: Callable[[], None], repeats: int = REPEATS) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
