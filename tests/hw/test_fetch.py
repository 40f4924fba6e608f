# amaranth: UnusedElaboratable=no
from dataclasses import asdict, replace

import pytest

from bandtrack.fixed.config import TINY
from bandtrack_hw.crop_reader import CropReader
from bandtrack_hw.fetch import Fetch
from bandtrack_sim.runner import run_bench


@pytest.mark.parametrize(("bus_bits", "max_bands"), [(64, 25), (128, 32)])
def test_the_fetch(bus_bits, max_bands):
    settings = {"bus_bits": bus_bits, "max_bands": max_bands}
    run_bench(Fetch(replace(TINY, **settings)), "fetch", {**settings, "latency": Fetch.LATENCY})


@pytest.mark.parametrize(("bus_bits", "ports"), [(64, 3), (128, 2)])
def test_several_ports(bus_bits, ports):
    config = replace(TINY, bus_bits=bus_bits, ports=ports)
    run_bench(CropReader(config), "crop_reader", {"config": asdict(config)})
