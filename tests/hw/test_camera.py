import pytest

from bandtrack_hw.camera import Camera
from bandtrack_sim.runner import run_bench


@pytest.mark.parametrize("bus_bits", [pytest.param(64, marks=pytest.mark.slow), 128])
def test_the_camera(bus_bits):
    run_bench(Camera(bus_bits, depth=64), "camera", {"bus_bits": bus_bits})
