# amaranth: UnusedElaboratable=no
from dataclasses import asdict, replace

import cv2
import numpy as np
import pytest

from bandtrack.fixed.config import TINY, CoreConfig
from bandtrack.fixed.features.orientation import orientation
from bandtrack.pipeline.layout import CUES, patch_side
from bandtrack_hw.features import Features
from bandtrack_hw.features.cells import cell_clocks
from bandtrack_hw.features.histograms import Histograms
from bandtrack_hw.features.likelihood import Likelihood
from bandtrack_hw.features.normalise import Normalise
from bandtrack_hw.features.orientation import Orientation
from bandtrack_hw.features.projection import Projection
from bandtrack_sim.runner import run_bench
from tests.float_forms import ORIENTATION_BOUNDS, float_orientation, float_shares
from tests.stimuli import random_coefficients

WIDE = replace(TINY, lanes=3)
each_width = pytest.mark.parametrize("config", [TINY, WIDE], ids=["narrow", "wide"])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def patches(rng, config):
    """Noise, soft noise, full-scale diagonals, an impulse and a flat field."""
    shape = (3, patch_side(config.grid), patch_side(config.grid))
    impulse = np.zeros(shape, int)
    impulse[:, 4, 5] = 255
    soft = rng.integers(0, 70, shape) + rng.integers(0, 186, shape[1:])
    stripes = np.broadcast_to(np.indices(shape[1:]).sum(axis=0) // 2 % 2 * 255, shape)
    return [rng.integers(0, 256, shape), soft, stripes, impulse, np.full(shape, 255)]


def steps(config, pictures):
    """Each picture with a pseudocount, rate and shift, which take in the extremes of each."""
    reach = config.grid * 16
    shifts = [(0, 0), (-reach - 16, 23), (8, reach - 16), (-9, -8), (-8, 7)]
    pseudocounts = [300, 1, 40_000, 2**24 - 1, 77]
    rates = [4096, 1500, 4095, 0, 1]
    return [
        {
            "patch": patch,
            "pseudocount": pseudocounts[n % 5],
            "rate": rates[n % 5],
            "shift": shifts[n % 5],
        }
        for n, patch in enumerate(pictures)
    ]


def run_features(rng, config, pictures, strength=0.1, **options):
    block, given = Features(config), random_coefficients(rng, config, strength=strength)
    parameters = {
        "config": asdict(config),
        "projection": given.projection,
        "window": given.maps["window"],
        "shares": [given.maps["target"], given.maps["surround"]],
        "floor": given.floor,
        "clip": given.clip,
        "latency": block.latency,
        "steps": steps(config, pictures),
    }
    run_bench(block, "features", parameters, **options)


@each_width
def test_orientation(rng, config):
    block, stimuli = Orientation(config), patches(rng, config)
    exact = {"reference": list(map(float_orientation, stimuli)), "tolerance": ORIENTATION_BOUNDS}
    pace = {"lanes": config.patch_lanes, "latency": block.latency}
    run_bench(block, "orientation", {"patches": stimuli, **pace, **exact})


@each_width
def test_normalise(rng, config):
    noise, soft, stripes, impulse, flat = map(orientation, patches(rng, config))
    lone = np.zeros_like(flat)
    lone[:, 1, 3, 3] = lone[:, 2, 0, 7] = 8191
    stimuli = [(noise, 900, 1023), (soft, 5, 300), (stripes, 2**18 - 1, 1023), (lone, 1, 1023)]
    cases = [
        {"histograms": h, "floor": floor, "clip": clip, "reference": float_shares(h, floor, clip)}
        for h, floor, clip in [*stimuli, (impulse + flat, 700, 1000)]
    ]
    block = Normalise(config)
    pace = {"cell_clocks": cell_clocks(config), "latency": block.latency}
    run_bench(block, "normalise", {"cases": cases, **pace})


@each_width
def test_histograms(config):
    block = Histograms(3, config.patch_lanes)
    latencies = {"read_latency": block.read_latency, "vote_latency": block.vote_latency}
    run_bench(block, "histograms", {"bins": 8, "lanes": config.patch_lanes, **latencies})


@each_width
def test_likelihood(rng, config):
    config = replace(config, colour_bits=3)
    block, maps = Likelihood(config), random_coefficients(rng, config).maps
    noise, soft, *_, flat = patches(rng, config)
    parameters = {
        "config": asdict(config),
        "shares": [maps["target"], maps["surround"]],
        "latency": block.latency,
        "learning_cycles": block.learning_cycles(config),
        "steps": steps(config, [soft, soft, flat, noise, soft, flat]),
    }
    run_bench(block, "likelihood", parameters)


@pytest.mark.parametrize(
    "config",
    [
        replace(TINY, channels=8),
        replace(TINY, channels=8, lanes=2),
        pytest.param(replace(TINY, channels=12, lanes=3), marks=pytest.mark.slow),
        pytest.param(replace(TINY, channels=16, word_bits=24), marks=pytest.mark.slow),
        pytest.param(replace(TINY, channels=10, word_bits=10), marks=pytest.mark.slow),
    ],
)
def test_projection(rng, config):
    block, given = Projection(config), random_coefficients(rng, config)
    noise = rng.integers(0, 1024, (CUES, config.grid, config.grid))
    full, lone = np.full_like(given.projection, 2**17 - 1), np.full_like(noise, 1023)
    lone[:, 2, 2] = 0
    # Channels that fit, at +48 in one cell and -48 in the rest, but not once the mean is off.
    opposed = np.zeros_like(full)
    opposed[1, :6] = [-32768] * 3 + [32767] * 3
    lone[:3, 2, 2], lone[3:6] = 0, 1023 - lone[3:6]
    window = given.maps["window"]
    window[2, 2] = 4096
    stimuli = [
        (noise, given.projection, (601, 103), False),
        (noise // 2 + 512, full * (-1) ** np.arange(config.channels)[:, None], (256, 256), True),
        (noise, given.projection // 50, (1023, 1000), False),
        (lone, opposed, (256, 256), True),
    ]
    cases = [{"cues": c, "projection": p, "gains": g, "saturates": s} for c, p, g, s in stimuli]
    parameters = {"config": asdict(config), "window": window, "latency": block.latency(config)}
    run_bench(
        block, "projection", {**parameters, "cell_clocks": cell_clocks(config), "cases": cases}
    )


@pytest.mark.parametrize(
    "config", [pytest.param(TINY, marks=pytest.mark.slow), WIDE], ids=["narrow", "wide"]
)
def test_the_joined_stages(rng, config):
    noise, soft, stripes, impulse, _ = patches(rng, config)
    run_features(rng, config, [soft, noise, stripes, impulse])


@pytest.mark.slow
def test_other_sizes_with_saturation(rng):
    config = CoreConfig(grid=16, channels=12, colour_bits=1, word_bits=12)
    run_features(rng, config, patches(rng, config)[:2], strength=1, tests="steps_in_turn")


@pytest.mark.slow
def test_the_default_block_on_real_frames(rng, data):
    files = sorted((data / "hot/kangaroo/HSI").glob("*.png"))[:2]
    mosaics = [cv2.imread(str(file), cv2.IMREAD_UNCHANGED) for file in files]
    bands = [
        np.stack([mosaic[k::4, k::4][60:190, 180:310] for k in range(3)]) for mosaic in mosaics
    ]
    pictures = [np.minimum(patch // 2, 255) for patch in bands]
    run_features(rng, CoreConfig(), pictures, tests="steps_in_turn")


def test_a_patch_takes_the_cycles_that_the_core_allows_it():
    block = Features(CoreConfig())
    assert block.latency < 1200
    assert block.learning_cycles < 4200
    wide = Features(CoreConfig(lanes=4))
    assert wide.latency < 600
    assert wide.learning_cycles < 2250  # which the filter takes from the peak to `done`
