"""The time of `update`, beside the peer's and at extremes of size; and of band selection."""

import time
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.bands.selection import SELECT_FRAMES, BandSelector
from bandtrack.box import Box
from bandtrack.frame import Frame
from bandtrack.sequences import open_sequence
from bandtrack.synthetic import Clip, generate
from bandtrack_host.running.choice import TrackerChoice
from benchmarks.accuracy import OTHER_TRACKERS
from benchmarks.clips import real_clips
from benchmarks.page import table
from benchmarks.passes import FAST, FIXED, PEER, Setup, run, run_csrt

VIDEO_FRAMES = 30  # of each sequence
PEER_FRAMES = 8  # of each whole sequence
VIDEO_TRACKERS = {"`fast`": FAST, "`fast`, fixed point": FIXED, **OTHER_TRACKERS}
CUBE_CLIPS = 3
SIZE_FRAMES = 20
REPEATS = 9
UHD = (3840, 2160)
# The target's side, the scene's size, and the size of the frame that the scene is set in.
SIZES = {
    "40-pixel target, 512x256": (40, (512, 256), (512, 256)),
    "10-pixel target, 512x256": (10, (512, 256), (512, 256)),
    "400-pixel target, 1024x800": (400, (1024, 800), (1024, 800)),
    "40-pixel target, 3840x2160": (40, (512, 256), UHD),
}
COLOUR_BANDS = [13, 8, 2]


def beside_peer(setup: Setup) -> str:
    videos = (open_sequence(path) for path in setup.few_videos)
    on_video = _rates(setup, ((list(islice(s, VIDEO_FRAMES)), s.truth[0]) for s in videos))
    clips = real_clips(setup.data)[:CUBE_CLIPS]
    on_cubes = _rates(setup, ((list(clip), clip.truth[0]) for clip in clips))

    def cells(name: str, rates: dict[str, float]) -> list[str]:
        ratio = f"{rates[name] / rates[PEER]:.1f}" if PEER in rates else "not run"
        return [f"{rates[name]:,.0f}", ratio]

    rows = [[name, *cells(name, on_video), *cells(name, on_cubes)] for name in on_video]
    headings = ["Tracker", "Video, frames/s", "Times CSRT", "Cubes, frames/s", "Times CSRT"]
    return f"""
Measured: updates over their total time, on one thread, with the frames in memory. The trackers
take turns on each sequence. Video is the first {VIDEO_FRAMES} frames of {len(setup.few_videos)} \
real sequences.
Cubes are {CUBE_CLIPS} generated clips: ours get all 16 bands of 16 bits, and CSRT gets three
ready-made 8-bit bands.

{table(headings, rows)}

{_whole_sequences(setup)}"""


def _whole_sequences(setup: Setup) -> str:
    """Targets are seldom lost in the first frames, so these are what count the searches."""
    ours, peer = [], []
    for sequence in map(open_sequence, setup.videos):
        frames = list(sequence)
        _warm(FAST, frames, sequence.truth[0])
        ours.extend(run(FAST, frames, sequence.truth[0]).seconds)
        if setup.peer:
            seconds = run_csrt(setup.peer, frames[:PEER_FRAMES], sequence.truth[0]).seconds
            peer.append(np.median(seconds) * (len(frames) - 1))
    text = f"""\
Over all {len(ours):,} updates of {len(setup.videos)} whole sequences, searches included, `fast` \
makes {1 / np.mean(ours):,.0f} frames/s.
Its median update takes {1e3 * np.median(ours):.2f} ms, and the slowest hundredth take over \
{1e3 * np.percentile(ours, 99):.1f} ms."""
    if peer:
        text += f"""
That is {sum(peer) / sum(ours):.0f} times CSRT, whose time is estimated from the first \
{PEER_FRAMES} frames of each."""
    return text


def _rates(setup: Setup, tracks: Iterable[tuple[list[Array], Floats]]) -> dict[str, float]:
    seconds: dict[str, list[float]] = {}
    for frames, box in tracks:
        for name, choice in VIDEO_TRACKERS.items():
            _warm(choice, frames, box)
            seconds.setdefault(name, []).extend(run(choice, frames, box).seconds)
        if setup.peer:
            seconds.setdefault(PEER, []).extend(run_csrt(setup.peer, frames, box).seconds)
    return {name: len(each) / sum(each) for name, each in seconds.items()}


def _warm(choice: TrackerChoice, frames: list[Array], box: Floats) -> None:
    """Load the kernels for this kind of frame."""
    run(choice, frames[:2], box)


def by_size(setup: Setup) -> str:
    times = {}
    for name, (side, scene, size) in SIZES.items():
        clip = generate(frames=SIZE_FRAMES, size=scene, target=(side, side))
        cubes = list(clip)
        gain = 255 / cubes[0].max()
        colour = [(cube[..., COLOUR_BANDS] * gain).clip(0, 255).astype(np.uint8) for cube in cubes]
        passes = (run(FAST, _set_in(frames, size), clip.truth[0]) for frames in (colour, cubes))
        times[name] = np.array([np.median(each.seconds) for each in passes])
    usual = next(iter(times.values()))
    rows = [
        [name, *(f"{1e3 * t:.2f} ms ({t / u:.1f}x)" for t, u in zip(pair, usual, strict=True))]
        for name, pair in times.items()
    ]
    return f"""
Measured on generated frames: the median `update` of `fast` in float, on one thread.

{table(["Case", "Colour", "16 bands"], rows)}"""


def _set_in(frames: list[Array], size: tuple[int, int]) -> Iterator[Array]:
    """Each frame in the corner of one large picture, which spares the memory of many."""
    height, width, _ = frames[0].shape
    canvas = np.pad(frames[0], ((0, size[1] - height), (0, size[0] - width), (0, 0)), mode="wrap")
    for frame in frames:
        canvas[:height, :width] = frame
        yield canvas


def full_size_clip(setup: Setup) -> Clip:
    """A clip of 512x256x16, the HOT camera's whole frame, with a target of ordinary size."""
    return next(clip for clip in real_clips(setup.data) if clip.name == "real-toy2")


def selection(setup: Setup) -> str:
    clip = full_size_clip(setup)
    seen = [
        (Frame.of(clip.mosaic(index), clip.sensor), Box(*clip.truth[index]))
        for index in range(SELECT_FRAMES)
    ]

    def once(method: str) -> float:
        selector, start = BandSelector(method), time.perf_counter()
        for frame, box in seen:
            selector.observe(frame, box)
        return time.perf_counter() - start

    rows = [
        [f"`{method}`", f"{1e3 * np.median([once(method) for _ in range(REPEATS)]):.1f} ms"]
        for method in ("paper", "separability")
    ]
    return f"""
Measured on a real 512x256x16 mosaic with a generated target: one thread, median of {REPEATS} runs.

{table(["Method", "Five frames"], rows)}"""
