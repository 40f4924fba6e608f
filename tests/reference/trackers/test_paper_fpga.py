import subprocess
import sys

import numpy as np
import pytest

from bandtrack import Box, InputError, create_tracker
from bandtrack.fixed.config import CoreConfig
from bandtrack.frame import Frame
from bandtrack.scoring import centre_errors
from bandtrack.synthetic import generate
from bandtrack.trackers.bacf.fixed.engine import MAX_GAIN, FixedFilter
from bandtrack.trackers.bacf.geometry import Geometry
from bandtrack.trackers.bacf.presets import choose_preset
from bandtrack.trackers.patches import Surroundings

CLIP = generate(4, frames=7, size=(128, 96), target=(22, 26))


def follow(name, backend, frames, **options):
    tracker = create_tracker(name, backend, **options)
    tracker.init(CLIP[0], CLIP.truth[0])
    results = [tracker.update(CLIP[index]) for index in range(1, frames)]
    return np.array([[*result.box, result.confidence] for result in results]), tracker


@pytest.mark.parametrize("side", [3, 26, 300])
def test_every_target_gets_the_cores_grid(side):
    grid = Geometry.of(Box(10, 20, side, side), (400, 400), shrink_cells=False, cells=32)
    assert (grid.side, grid.cell, grid.support) == (32, 4, (6, 6))
    assert grid.patch * grid.first_scale == pytest.approx(5 * side)
    assert grid.box(grid.first_centre, grid.first_scale) == (10, 20, side, side)


@pytest.mark.parametrize(
    ("frames", "options"),
    [(7, {}), (4, {"features": "hog", "learning_rate": 0.25, "gain": 2, "config": {"grid": 16}})],
)
def test_fixed_mirrors_float(frames, options):
    exact, in_float = follow("paper-fpga", "float", frames, **options)
    mirrored, in_fixed = follow("paper-fpga", "fixed", frames, **options)
    assert centre_errors(exact[:, :4], CLIP.truth[1:frames]).max() < 3
    assert np.abs(mirrored - exact)[:, :4].max() <= 1
    assert mirrored[:, 4] == pytest.approx(exact[:, 4], abs=0.01)
    assert in_fixed.bands == in_float.bands == follow("paper", "float", frames)[1].bands


@pytest.mark.parametrize("kind", ["scene", "noise", "ramp"])
def test_all_145_channels_fit_at_the_greatest_gain(kind):
    image = {
        "scene": CLIP[0],
        "noise": np.random.default_rng(0).integers(0, 256, (128, 128, 3), np.uint8),
        "ramp": np.dstack([np.indices((128, 128), np.uint8)[0]] * 3),
    }[kind]
    fixed = FixedFilter(choose_preset("paper-fpga", {"gain": MAX_GAIN}), CoreConfig())
    fixed.load(Geometry.of(Box(50, 50, 26, 26), (128, 128), False, 32))
    sample = fixed.sample(Surroundings(Frame.of(image), (0, 1, 2), (60, 60), 128, 128).cut(128))
    fixed.learn(sample, afresh=True)
    assert fixed.respond(sample)[1].value > 0
    assert sample.shape == (2, 73, 32, 32)
    assert not fixed.stages["features"][1, -1].any()
    assert not any(clamp.count for clamp in fixed.clamps.values())


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("paper-fpga", {"features": np.abs}, "only on the float backend"),
        ("paper-fpga", {"features": "sift"}, "unknown features"),
        ("paper-fpga", {"gain": 9}, "at most 4"),
        ("paper-fpga", {"learning_rate": 1e-5}, "would be 0"),
        ("paper-fpga", {"shrink_cells": True}, "no option 'shrink_cells'"),
        ("paper", {"config": {"grid": 16}}, "no option 'config'"),
    ],
)
def test_bad_options_name_the_cause(name, options, message):
    with pytest.raises(InputError, match=message):
        create_tracker(name, "float" if name == "paper" else "fixed", **options)


def test_the_fixed_form_needs_no_numba():
    script = """
import sys
sys.modules["numba"] = None
import bandtrack, numpy
frame = numpy.random.default_rng(0).integers(0, 999, (40, 40, 5), "u2")
tracker = bandtrack.create_tracker("paper-fpga", "fixed", config={"grid": 16})
tracker.init(frame, (10, 10, 12, 12))
assert tracker.update(frame).box.centre == (16, 16)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
