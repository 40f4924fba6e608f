"""The soak: thousands of frames through one core that is never reset. `make soak` runs it.

Every word of every stage is compared with the model on every step, and each box with that of a
separate fixed tracker. Generated clips make up for any real sequences that are absent. A second
soak feeds the video input.
"""

from collections import Counter
from contextlib import closing
from dataclasses import asdict
from functools import partial
from itertools import count

import numpy as np
import pytest

import bandtrack
from bandtrack.fixed import statistics
from bandtrack.fixed.engine import FixedEngine
from bandtrack.synthetic import generate
from bandtrack.trackers.fast.tracker import FastTracker
from bandtrack_boards import load_board
from bandtrack_boards.board import one_board_per_core
from bandtrack_host.comparison.rtl import CheckedCore
from bandtrack_sim.simulator import Memory
from tests.conftest import DATA
from tests.cores import SMALL, simulate
from tests.filming import Filming
from tests.scenes import lost_and_found, overgrown

FRAMES = 2000  # on each board
MEMORY = Memory(latency=(1, 100), stall_percent=10, seed=1)
REAL = (
    *("video/DragonBaby", "video/Human7", "video/book", "video/Deer"),  # colour
    *("video/Freeman1", "video/Toy"),  # grey
    *("thermal/airplane", "thermal/horse"),
    "hot/kangaroo",
)
BAND_COUNTS = (15, 16, 25)
CLIP_FRAMES = 80
# The camera runs through its scene until this many clocks have passed.
CAMERA_CYCLES = {"small": 4_000_000, "pynq-z2": 30_000_000, "zcu104": 10_000_000}
# Each must occur. A step that searches with the first filter, or anywhere, counts as that too.
KINDS = ("restart", "train", "blend", "search", "anywhere", "first_filter")


class CountingCore(CheckedCore):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.kinds = Counter()

    def start(self, crop, control):
        learning = ("train" if control.train else "blend") if control.learn else "search"
        self.kinds["restart" if control.restart else learning] += 1
        self.kinds.update(flag for flag in ("anywhere", "first_filter") if getattr(control, flag))
        super().start(crop, control)


def generated(seed):
    """A name, frames, the first box, and options. Clips take turns in kind and in layout."""
    bands = BAND_COUNTS[seed % len(BAND_COUNTS)]
    changes = dict.fromkeys(("occlusion", "size_change", "shape_change", "light_change"), True)
    clip = generate(seed, frames=CLIP_FRAMES, bands=bands, few_band=seed % 2 == 1, **changes)
    name = f"generated, {bands} bands"
    if seed % 2:
        return name, clip, clip.truth[0], {}
    # The paper's selection brings in the statistics block.
    options = {"sensor": clip.sensor, "bands": "paper"}
    return f"{name}, mosaic", map(clip.mosaic, range(len(clip))), clip.truth[0], options


def videos():
    for path in REAL if DATA.is_dir() else ():
        sequence = bandtrack.open_sequence(DATA / path)
        yield path, sequence, sequence.first_box, {}
    yield from map(generated, count())


def track(core, config, frames, box, options):
    """Run one video on the checked core beside a fixed tracker, and return what was found."""
    measure = partial(statistics.measure, sums=core.band_sums)
    rtl = FastTracker(FixedEngine(core, config), measure=measure, **options)
    fixed = bandtrack.create_tracker("fast", backend="fixed", config=config, **options)
    found = []
    for number, frame in enumerate(frames, 1):
        if number == 1:
            rtl.init(frame, box)
            fixed.init(frame, box)
        else:
            result = rtl.update(frame)
            assert result == fixed.update(frame), f"frame {number}"
            found.append(result.found)
    for name in ("first", "model", "template", "filter", "histograms"):
        final = getattr(fixed.loop.engine.core, name)
        assert np.array_equal(core.stages[name].reshape(final.shape), final), name
    return found


def lose_and_search(core, config):
    """Take the core through every kind of step, and return the frames that this took."""
    found = track(core, config, *lost_and_found(), {})
    assert found[0] and not all(found) and found[-1], found
    found += track(core, config, *overgrown(), {})
    assert all(core.kinds[kind] for kind in KINDS), core.kinds
    return len(found) + 2


@pytest.mark.parametrize("name", one_board_per_core())
def test_not_one_bit_differs(name):
    board, clips = load_board(name), 0
    with closing(CountingCore(board, MEMORY)) as core:
        total = lose_and_search(core, board.core)
        for video, frames, box, options in videos():
            length = 1 + len(track(core, board.core, frames, box, options))
            total, clips = total + length, clips + video.startswith("generated")
            print(f"{name}: {video}: {length} frames", flush=True)
            if total >= FRAMES and clips >= len(BAND_COUNTS):
                break
        print(f"{name}: {total:,} frames and {core.words:,} words, all equal: {dict(core.kinds)}")


def spoilers(rng):
    """Ways to spoil a frame's beats: a short line, a long one, and an early end."""
    return (
        lambda beats: np.delete(beats, rng.integers(1, beats.size)),
        lambda beats: np.insert(beats, rng.integers(1, beats.size), beats[1]),
        lambda beats: beats[: rng.integers(1, beats.size)],
    )


@pytest.mark.parametrize("name", ["small", *one_board_per_core()])
def test_a_camera_with_targets_that_come_and_go(name):
    """Each result is compared with that of a fixed tracker which saw the same frames."""
    board, rng = SMALL if name == "small" else load_board(name), np.random.default_rng(0)
    bus, tally = simulate(board, **asdict(MEMORY)), Counter()
    cubes, box = lost_and_found()
    frames = [cube[..., ::8] for cube in cubes]
    # Half the bus's rate. At all of it, a memory that stalls would drop every frame.
    samples_per_beat = board.core.bus_bits // 32
    with Filming(board, bus, frames[0], samples_per_beat, timeout=1) as filming:
        camera, seen = filming.camera, {}
        while bus.state.cycles < CAMERA_CYCLES[name]:
            filming.send(frames[0])
            bus.run(2 * frames[0].size)
            first = filming.add(filming.snapshot(), box)
            for frame in frames[1:]:
                # All but the last of a rush are at risk: dropped, or sent spoilt.
                for _ in range(rng.choice([0, 0, 0, 1, 4])):
                    spoilt = rng.random() < 0.3
                    filming.send(frame, spoil=rng.choice(spoilers(rng)) if spoilt else np.copy)
                    tally["spoilt"] += spoilt
                filming.send(frame)
                if len(camera.targets) < 4 and rng.random() < 0.3:
                    place = *rng.uniform(0, 100, 2), *rng.uniform(8, 50, 2)
                    filming.add(filming.snapshot(), place)
                    tally["added"] += 1
                if len(camera.targets) > 1 and rng.random() < 0.2:
                    camera.remove(rng.choice([n for n in camera.targets if n != first]))
                while filming.served[-1:] != [len(filming.frames)]:
                    for number, result in filming.read().items():
                        was_found, seen[number] = seen.get(number, True), result.found
                        tally["results"] += 1
                        tally["losses"] += was_found and not result.found
                        tally["returns"] += result.found and not was_found
            for number in camera.targets:
                camera.remove(number)
        counts = camera.counts
    print(f"{name}: {counts}, {len(filming.served):,} served, all equal: {dict(tally)}")
    assert (counts.seen, counts.spoilt) == (len(filming.frames), tally["spoilt"])
    assert counts.dropped and all(tally.values())
    assert not bus.state.stray_beats and not bus.state.video_stalls
