"""The soak: thousands of frames through one core that is never reset. `make soak` runs it.

Every word of every stage is compared with the model on every step, and each box with that of a
separate fixed tracker. Generated clips make up for any real sequences that are absent.
"""

from contextlib import closing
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
    """Run one video on the checked core beside a fixed tracker, and return its length."""
    measure = partial(statistics.measure, sums=core.band_sums)
    rtl = FastTracker(FixedEngine(core, config), measure=measure, **options)
    fixed = bandtrack.create_tracker("fast", backend="fixed", config=config, **options)
    for number, frame in enumerate(frames, 1):
        if number == 1:
            rtl.init(frame, box)
            fixed.init(frame, box)
        else:
            assert rtl.update(frame) == fixed.update(frame), f"frame {number}"
    for name in ("first", "model", "histograms"):
        final = getattr(fixed.engine.core, name)
        assert np.array_equal(core.stages[name].reshape(final.shape), final), name
    return number


@pytest.mark.parametrize("name", one_board_per_core())
def test_not_one_bit_differs(name):
    board, total, clips = load_board(name), 0, 0
    with closing(CheckedCore(board, MEMORY)) as core:
        for video, frames, box, options in videos():
            length = track(core, board.core, frames, box, options)
            total, clips = total + length, clips + video.startswith("generated")
            print(f"{name}: {video}: {length} frames", flush=True)
            if total >= FRAMES and clips >= len(BAND_COUNTS):
                break
        print(f"{name}: {total:,} frames and {core.words:,} words, all equal")
