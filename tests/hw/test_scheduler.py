from dataclasses import asdict, replace

import pytest

from bandtrack.fixed.config import TINY
from bandtrack_hw.scheduler.block import Scheduler
from bandtrack_hw.scheduler.swap import Swap
from bandtrack_sim.runner import run_bench


@pytest.mark.parametrize(
    "config",
    [TINY, pytest.param(replace(TINY, bus_bits=128, word_bits=24), marks=pytest.mark.slow)],
    ids=lambda config: config.bus_bits,
)
def test_the_swap(config):
    run_bench(Swap(config), "swap", {"config": asdict(config)})


def test_the_scheduler():
    config = replace(TINY, bus_bits=128)
    run_bench(Scheduler(config), "scheduler", {"config": asdict(config)})
