"""Live tracking: the delay from a frame to its box, the page's rate, and several targets."""

import io
import json
import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import numpy as np

from bandtrack import create_multi_tracker
from bandtrack.synthetic import Clip, generate
from benchmarks.page import table
from benchmarks.passes import Setup
from tests.host.live.running import CHROMIUM, browser_page, live

SIZE = 512, 256
CAMERA_RATE = 30
WARM_FRAMES, TIMED_FRAMES = 60, 300
TARGETS, RUN_SECONDS = 16, 8
COUNT_PICTURES = """() => {
  const pen = CanvasRenderingContext2D.prototype, draw = pen.drawImage;
  window.pictures = 0;
  pen.drawImage = function (...rest) { window.pictures++; draw.apply(this, rest); };
}"""


def timings(setup: Setup) -> str:
    # `live` is ended by Ctrl-C, which the children of a background job would ignore.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    load, clip = os.getloadavg()[0], generate(frames=20, size=SIZE)
    with TemporaryDirectory() as folder:
        rows = [["No page open", *_through_live(clip, False)]]
        if CHROMIUM:
            rows.append(["Chromium open", *_through_live(clip, True)])
        rows.append(
            ["Calibrated, no page", *_through_live(clip, False, _calibration(clip, folder))]
        )
    delays = table(["", "Median delay", "95th percentile", "Page"], rows)
    several = table(
        ["Backend", "One core", "All cores"],
        [
            [backend, *(_several(clip, backend, n) for n in (1, None))]
            for backend in ("float", "fixed")
        ],
    )
    return f"""Measured on generated {SIZE[0]}x{SIZE[1]}x16 mosaics, piped to `bandtrack live` at \
{CAMERA_RATE} frames/s, with `fast` in float and one target.
The delay runs from the write of a frame's last byte to the reading of its JSON line, over \
{TIMED_FRAMES} frames.
The page's rate counts the pictures that headless Chromium draws, on the same cores. \
Calibration is dark, white and wavelength order.

{delays}

The median `update` of {TARGETS} targets in those frames, over \
the second half of a run of {RUN_SECONDS} s:

{several}

The computer's load average was {load:.1f} at the start. \
Above 1, other work has slowed these figures."""


def _calibration(clip: Clip, folder: str) -> list[str]:
    for name, level in ("dark", 5), ("white", 600):
        np.save(Path(folder, name), np.full_like(clip.mosaic(0), level))
    wavelengths = ",".join(map(str, range(620, 460, -10)))
    return [
        f"--dark={folder}/dark.npy",
        f"--white={folder}/white.npy",
        f"--wavelengths={wavelengths}",
    ]


def _through_live(clip: Clip, watched: bool, more: Iterable[str] = ()) -> list[str]:
    frames = [clip.mosaic(index).tobytes() for index in range(len(clip))]
    box = ",".join(map(str, clip.truth[0]))
    raw = f"--raw={4 * SIZE[0]}x{4 * SIZE[1]}:uint16"
    arguments = "-", raw, "--sensor=4x4", f"--box={box}", "--jsonl=-", *more
    sent: list[float] = []

    def film(pipe: IO[bytes]) -> None:
        with suppress(OSError, ValueError):
            for frame in cycle(frames + frames[-2:0:-1]):
                began = time.perf_counter()
                pipe.write(memoryview(frame)[:-1])
                sent.append(time.perf_counter())
                pipe.write(frame[-1:])
                time.sleep(max(began + 1 / CAMERA_RATE - time.perf_counter(), 0))

    def start(process: subprocess.Popen[bytes]) -> None:
        threading.Thread(target=film, args=(process.stdin,), daemon=True).start()

    with (
        browser_page() if watched else nullcontext() as page,
        live(*arguments, on_start=start, stdin=subprocess.PIPE) as (url, process),
    ):
        if page:
            page.goto(url)
            page.locator("article").wait_for()
        lines = io.BufferedReader(process.stdout)
        while json.loads(lines.readline())["frame"] < max(len(sent) - 1, WARM_FRAMES):
            pass
        if page:
            page.evaluate(COUNT_PICTURES)
        began, delays = time.perf_counter(), []
        for _ in range(TIMED_FRAMES):
            number = json.loads(lines.readline())["frame"]
            delays.append(1e3 * (time.perf_counter() - sent[number - 1]))
        drawn = page and page.evaluate("pictures") / (time.perf_counter() - began)
    return [
        *(f"{ms:.1f} ms" for ms in np.percentile(delays, (50, 95))),
        f"{drawn:.0f} frames/s" if page else "",
    ]


def _several(clip: Clip, backend: str, cores: int | None) -> str:
    frames, seconds = [clip.mosaic(index) for index in range(len(clip))], []
    with create_multi_tracker("fast", backend, cores=cores, sensor=clip.sensor) as targets:
        for index in range(TARGETS):
            targets.add(frames[0], (40 + 56 * (index // 2), 60 + 100 * (index % 2), 32, 32))
        for frame in cycle(frames[1:] + frames[-2::-1]):
            began = time.perf_counter()
            targets.update(frame)
            seconds.append(time.perf_counter() - began)
            if sum(seconds) > RUN_SECONDS:
                break
    return f"{1e3 * np.median(seconds[len(seconds) // 2 :]):.1f} ms"
