# amaranth: UnusedElaboratable=no
import math

import cv2
import numpy as np
import pytest

from bandtrack.bands import statistics
from bandtrack.bands.sums import Region, Statistics
from bandtrack.frame import Frame
from bandtrack.synthetic import generate
from bandtrack_hw.statistics import BandStatistics
from bandtrack_sim.runner import run_bench

rng = np.random.default_rng(0)


def case(block, samples, white, region):
    """A stimulus, with its statistics in float. Whites divide 255 x 2^16, so gains are exact."""
    levels = np.minimum(np.floor(samples * (255 / white) + 0.5), 255).astype(np.uint8)
    region = Region(*region)
    reference = Statistics.of([statistics.band_sums(levels, region)], Frame.of(levels), region)
    return {
        "samples": samples,
        "gain": (255 << 16) // white,
        "region": region,
        "cycles": block.cycles(*samples.shape[::-1]),
        "reference": np.ravel(reference),
        "tolerance": [1e-9, 0.002 + (8 - block.mean_bits) * math.log10(2), 1e-9],
    }


def run(block, stimuli, **options):
    cases = [case(block, *stimulus) for stimulus in stimuli]
    run_bench(block, "statistics", {"mean_bits": block.mean_bits, "cases": cases}, **options)


def test_a_small_block_on_every_kind_of_frame():
    impulse = np.zeros((5, 7), int)
    impulse[2, 3] = 65535
    stimuli = [
        (generate(size=(16, 12), target=(5, 4))[0][..., 0], 512, (3, 2, 9, 7)),
        (rng.integers(0, 3, (9, 11)), 128, (0, 0, 4, 9)),  # the same few bins, again and again
        (rng.integers(0, 65536, (6, 32)), 32768, (20, 3, 32, 6)),
        (np.indices((8, 8)).sum(axis=0) % 2 * 65535, 1, (0, 0, 8, 8)),
        (np.full((32, 32), 77), 256, (31, 31, 32, 32)),  # the largest count
        (impulse, 256, (3, 2, 4, 3)),
        *(
            (rng.integers(0, 256, shape), 256, (0, 0, 1, 1))
            for shape in [(1, 1), (1, 6), (6, 1), (5, 2), (5, 3)]
        ),
    ]
    run(BandStatistics(mean_bits=1, max_side=32), stimuli)


@pytest.mark.slow
def test_the_default_block_on_a_real_band(data):
    mosaic = cv2.imread(str(data / "hot/kangaroo/HSI/0001.png"), cv2.IMREAD_UNCHANGED)
    block = BandStatistics()
    real = case(block, mosaic[2::4, 1::4][110:190, 200:300], 512, (42, 20, 59, 67))
    real["tolerance"][1] = 0.03
    widest = case(block, np.full((9, 4096), 65535), 256, (4000, 2, 4096, 5))
    parameters = {"mean_bits": block.mean_bits, "cases": [real, widest]}
    run_bench(block, "statistics", parameters, tests="back_to_back_bands/gaps=0.0")


def test_a_full_frame_takes_less_than_a_frame_time_at_100_mhz():
    assert 16 * BandStatistics().cycles(512, 256) < 4_000_000


@pytest.mark.parametrize("options", [{"mean_bits": 9}, {"max_side": 8}, {"max_side": 5000}])
def test_impossible_sizes_are_refused(options):
    with pytest.raises(ValueError, match="runs from"):
        BandStatistics(**options)
