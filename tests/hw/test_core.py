# amaranth: UnusedElaboratable=no
from dataclasses import asdict, replace

import numpy as np

from bandtrack.fixed.config import TINY
from bandtrack.frame import Frame
from bandtrack_hw.core import Core
from bandtrack_sim.runner import run_bench
from tests.stimuli import random_coefficients, random_step


def test_the_tiny_core_on_icarus():
    config, rng = replace(TINY, bus_bits=128), np.random.default_rng(0)
    frame = Frame(rng.integers(0, 1 << 16, (20, 4, 22, 4)), 16)
    steps = []
    for index in range(5):
        crop, control = random_step(rng, config, frame, restart=index < 3)
        steps.append({"tiles": crop.tiles, "control": asdict(control)})
    coefficients = asdict(random_coefficients(rng, config, frame.bands))
    run_bench(
        Core(config),
        "core",
        {"config": asdict(config), "coefficients": coefficients, "steps": steps},
    )
