# amaranth: UnusedElaboratable=no
from dataclasses import asdict, replace

import cv2
import numpy as np
import pytest

from bandtrack.fixed.config import TINY, CoreConfig
from bandtrack.fixed.program import PHASE, STEP
from bandtrack.pipeline.geometry import max_crop
from bandtrack_hw.resample import Resample
from bandtrack_sim.runner import run_bench

ONE = 1 << STEP.fraction


def run(config, cases, **options):
    cases = [dict(zip(("planes", "rows", "columns"), case, strict=True)) for case in cases]
    given = {"config": asdict(config), "latency": Resample.LATENCY, "cases": cases}
    run_bench(Resample(config), "resample", given, **options)


def noise(height, width):
    return np.random.default_rng(height).integers(0, 256, (3, height, width))


@pytest.mark.parametrize("lanes", [3, pytest.param(1, marks=pytest.mark.slow)])
def test_every_kind_of_window(lanes):
    side, impulse = max_crop(TINY.grid), np.zeros((3, 5, 5), int)
    impulse[:, 2, 3] = 255
    board = np.broadcast_to(np.indices((side, 4)).sum(axis=0) % 2 * 255, (3, side, 4))
    run(
        replace(TINY, lanes=lanes),
        [
            (noise(side, side), (ONE // 3, 5 * ONE // 4), (ONE - 1, 5 * ONE // 4)),
            (noise(9, 12), (-3 * ONE, 7001), (-5 * ONE - 129, 9999)),  # over every edge
            (impulse, (0, ONE // 8), (128, ONE // 8)),
            (board, (ONE // 2, STEP.limits[1]), (0, 2000)),  # rows that no sample needs
            (noise(30, 1), (20 * ONE, 100), (0, ONE)),  # and at both ends
            (np.full((3, 2, 2), 255), (PHASE.limits[1], STEP.limits[1]), (PHASE.limits[0], 0)),
        ],
    )


@pytest.mark.parametrize("bits", [1, 8])
def test_other_weights(bits):
    case = noise(20, 17), (-ONE, 9001), (-777, 8500)
    run(replace(TINY, interpolation_bits=bits), [case], tests="back_to_back")


@pytest.mark.slow
def test_the_default_block_on_a_real_window(data):
    mosaic = cv2.imread(str(data / "hot/kangaroo/HSI/0001.png"), cv2.IMREAD_UNCHANGED)
    side = max_crop(32)
    planes = np.stack([mosaic[200 + i :: 4, 600::4][:side, :side] for i in range(3)]).clip(0, 255)
    run(CoreConfig(), [(planes, (5000, 5 * ONE // 4), (100, 5 * ONE // 4))], tests="back_to_back")
