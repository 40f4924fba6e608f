import pytest

from bandtrack_boards.synthesis import synthesise
from bandtrack_hw.axi import Reader, RegisterFile, Writer
from bandtrack_sim.runner import run_bench
from tests.probe import REGISTERS


@pytest.mark.parametrize("bus_bits", [64, pytest.param(128, marks=pytest.mark.slow)])
def test_reader(bus_bits):
    run_bench(Reader(bus_bits), "reader", {"bus_bits": bus_bits, "latency": Reader.LATENCY})


@pytest.mark.parametrize("bus_bits", [64, pytest.param(128, marks=pytest.mark.slow)])
def test_writer(bus_bits):
    run_bench(Writer(bus_bits), "writer", {"bus_bits": bus_bits, "slack": Writer.SLACK})


def test_register_file():
    run_bench(RegisterFile(REGISTERS), "register_file", {"module": "tests.probe"})


@pytest.mark.slow
@pytest.mark.parametrize("master", [Reader, Writer])
def test_a_master_is_pipelined_for_200_megahertz_and_takes_no_block_ram(master):
    estimate = synthesise(master(128))
    assert estimate.delay.nanoseconds <= 2.5
    assert estimate.resources.bram36 == 0
