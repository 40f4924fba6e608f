from dataclasses import asdict

import pytest

from bandtrack.fixed.config import CoreConfig
from bandtrack_hw.control.float_unit import FloatUnit
from bandtrack_hw.control.routines import Routine
from bandtrack_hw.control.unit import ControlUnit
from bandtrack_sim.runner import run_bench

LONG = pytest.mark.slow


@pytest.mark.parametrize("operations", [4000, pytest.param(60_000, marks=LONG)])
def test_the_float_unit(operations):
    run_bench(FloatUnit(), "float_unit", {"operations": operations})


# Each frame's likeness to the target. The first trains.
LOST_AND_FOUND = [1, 1, 0.9, *[0.1] * 6, 1, 1, 1, 0.6]


@pytest.mark.parametrize("frames", [[1, 0.9], pytest.param(LOST_AND_FOUND, marks=LONG)], ids=len)
def test_the_control_unit(frames):
    config = CoreConfig()
    unit = ControlUnit(config)
    cycles = {routine.name: unit.cycles(routine) for routine in Routine}
    run_bench(unit, "control", {"config": asdict(config), "frames": frames, "cycles": cycles})
