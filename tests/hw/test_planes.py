# amaranth: UnusedElaboratable=no
from dataclasses import replace

import cv2
import numpy as np
import pytest

from bandtrack.fixed.config import TINY, CoreConfig
from bandtrack.fixed.program import BIAS, MIX
from bandtrack.frame import Frame
from bandtrack.pipeline.geometry import max_crop
from bandtrack.sensor import Sensor
from bandtrack_hw.fetch import lanes
from bandtrack_hw.planes import Planes
from bandtrack_sim.runner import run_bench


def case(rng, tiles, exponents=(24, 24, 36), **changes):
    bands = tiles.shape[1] * tiles.shape[3]
    return {
        "tiles": tiles,
        "picks": rng.integers(0, bands, 2),
        "mix": rng.integers(*MIX.limits, bands, endpoint=True),
        "gains": [(rng.integers(1 << 15, 1 << 16), bits) for bits in exponents],
        "biases": (-20, 30, 128),
        "ceiling": rng.integers(1 << 16),
        **changes,
    }


def run(config, cases, **options):
    block = Planes(config)
    facts = {"lanes": lanes(config), "max_bands": config.max_bands, "latency": block.latency}
    run_bench(block, "planes", {**facts, "cases": cases}, **options)


@pytest.mark.parametrize(("bus_bits", "max_bands"), [(64, 25), (128, 32)])
def test_every_kind_of_crop(bus_bits, max_bands):
    rng = np.random.default_rng(bus_bits)
    shapes = [(2, 4, 12, 4), (2, 5, 6, 5), (3, 1, 4, 16), (2, 1, 21, 1), (1, 1, 9, 3)]
    shapes += [(2, 4, columns, 4) for columns in (1, 2, 5, 7, 9)]
    shapes += [(1, 3, columns, 1) for columns in (1, 4, 5, max_crop(TINY.grid))]
    cases = [case(rng, rng.integers(0, 1 << 16, shape)) for shape in shapes]
    full, impulse = np.full((1, 1, 2, max_bands), 65535), np.zeros((2, 4, 3, 4), int)
    impulse[1, 2, 1, 3] = 65535
    counts = np.arange(24).reshape(1, 1, -1, 1)
    cases += [
        case(rng, impulse, picks=(11, 11)),
        case(rng, full, (0, 63, 41), mix=[MIX.limits[0]] * max_bands),
        case(rng, full, (5, 47, 40), mix=[MIX.limits[1]] * max_bands, biases=(*BIAS.limits, 0)),
        case(rng, full, gains=[(1024, 0), (512, 0), (65535, 0)], biases=[BIAS.limits[0]] * 3),
        # Exact halves of both signs, no shift at all, and a ceiling that some pixels meet.
        case(rng, counts, gains=[(3, 1), (11, 0), (1, 2)], mix=[-1], ceiling=12),
    ]
    run(replace(TINY, bus_bits=bus_bits, max_bands=max_bands), cases)


@pytest.mark.slow
def test_the_default_block_on_the_widest_real_crop(data):
    mosaic = cv2.imread(str(data / "hot/kangaroo/HSI/0001.png"), cv2.IMREAD_UNCHANGED)
    config = CoreConfig(bus_bits=128)
    crop = Frame.of(mosaic, Sensor(4, 4, 16)).tiles[140:146, :, 150:][:, :, : max_crop(32)]
    run(config, [case(np.random.default_rng(0), crop, (16, 17, 28))], tests="back_to_back")
