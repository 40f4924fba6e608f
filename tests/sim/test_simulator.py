import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from bandtrack import BandtrackError, cache_file
from bandtrack_firmware.access import Registers
from bandtrack_hw.axi import Reader
from bandtrack_sim import library
from bandtrack_sim.library import simulator_library
from bandtrack_sim.simulator import Memory, SimulatedBus
from tests.probe import IDENTITY, REGISTERS, fill, probe_design, start_sum

ROOT = Path(__file__).parents[2]
SIZE = 8192


def open_probe(bus_bits=64, **memory):
    bus = SimulatedBus(simulator_library(probe_design(bus_bits)), Memory(**memory))
    buffer = bus.allocate(SIZE)
    total = fill(buffer)
    buffer.flush()
    return bus, buffer, total


def finished(registers):
    return registers.wait("status", "done", cycles=50_000)


@pytest.mark.parametrize("bus_bits", [64, pytest.param(128, marks=pytest.mark.slow)])
def test_memory_answers_in_sixty_cycles_then_a_beat_a_clock(bus_bits):
    bus, buffer, total = open_probe(bus_bits)
    registers = start_sum(bus, buffer, bus_bits, bias=-7)
    assert finished(registers)["done"]
    assert bus.state.accesses == 5
    assert (registers["identity"], registers["total"]) == (IDENTITY, total - 7)
    assert bus.state.beats == SIZE * 8 // bus_bits
    assert registers["cycles"] == 60 + Reader.LATENCY + bus.state.beats - 1


@pytest.mark.parametrize("outstanding", [1, 2])
def test_a_burst_holds_its_place_in_the_port_until_its_last_beat(outstanding):
    bus, buffer, total = open_probe(outstanding=outstanding)
    registers = start_sum(bus, buffer, 64)
    finished(registers)
    assert registers["total"] == total
    rounds = bus.state.beats // 16 // outstanding
    assert registers["cycles"] == pytest.approx(rounds * (60 + 16), abs=32)


def test_random_timing_is_seeded_and_changes_only_the_cycles():
    cycles = []
    for seed in (1, 1, 2):
        bus, buffer, total = open_probe(latency=(1, 200), stall_percent=30, seed=seed)
        registers = start_sum(bus, buffer, 64)
        finished(registers)
        assert registers["total"] == total
        cycles.append(registers["cycles"])
    assert cycles[0] == cycles[1] != cycles[2]


def test_a_missing_flush_shows():
    bus, buffer, old_total = open_probe()
    assert fill(buffer, seed=1) != old_total
    registers = start_sum(bus, buffer, 64)
    finished(registers)
    assert registers["total"] == old_total


def test_a_hang_ends_at_the_deadline_and_the_core_recovers():
    bus, buffer, total = open_probe()
    bus.state.hung = 1
    registers = start_sum(bus, buffer, 64)
    before = bus.state.cycles
    assert not finished(registers)["done"]
    assert 50_000 <= bus.state.cycles - before < 50_010
    registers.write("command", stop=1)
    assert not registers.wait("status", "idle", cycles=1000)["idle"]
    bus.state.hung = 0
    assert registers.wait("status", "idle", cycles=1000)["idle"]
    assert finished(start_sum(bus, buffer, 64))["done"]
    assert registers["total"] == total


def test_an_injected_bus_error_reaches_the_core():
    bus, buffer, _ = open_probe()
    bus.state.failing_beats = 1
    assert finished(start_sum(bus, buffer, 64))["bus_error"]


def test_reads_of_a_freed_buffer_are_recorded():
    bus, buffer, _ = open_probe()
    buffer.free()
    buffer.free()
    finished(start_sum(bus, buffer, 64))
    assert (bus.state.stray_beats, bus.state.first_stray_address) == (SIZE // 8, buffer.address)


def test_memory_runs_out_and_is_reused():
    bus, first, _ = open_probe(size=5 * SIZE)
    second = bus.allocate(2 * SIZE + 1)
    assert second.address % 4096 == 0
    assert second.address > first.address + SIZE
    with pytest.raises(BandtrackError, match="no room"):
        bus.allocate(SIZE)
    first.free()
    assert bus.allocate(SIZE).address == first.address


def test_ctrl_c_interrupts_a_long_wait():
    bus, _, _ = open_probe()
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
    with pytest.raises(KeyboardInterrupt):
        Registers(bus, REGISTERS).wait("status", "done", cycles=10**9)
    signal.signal(signal.SIGVTALRM, previous)
    assert bus.state.cycles < 10**9
    assert bus.read(0) == IDENTITY


def test_a_closed_simulator_refuses():
    bus, buffer, _ = open_probe()
    bus.close()
    buffer.free()
    bus.close()
    with pytest.raises(BandtrackError, match="closed"):
        bus.read(0)


OPEN_PROBE = """
import sys
from bandtrack_host.fabric.device import open_bus
from tests.probe import IDENTITY, probe_design
assert open_bus("pynq-z2", design=probe_design(64)).read(0) == IDENTITY
print("amaranth" in sys.modules)
"""


def start_process():
    command = [sys.executable, "-c", OPEN_PROBE]
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)


def test_a_warm_start_imports_no_amaranth():
    open_probe()
    assert start_process().communicate()[0] == "False\n"


@pytest.mark.slow
def test_two_cold_starts_build_once(tmp_path, monkeypatch):
    monkeypatch.setenv("BANDTRACK_CACHE", str(tmp_path / "a café & co"))
    processes = [start_process(), start_process()]
    assert sorted(process.communicate()[0] for process in processes) == ["False\n", "True\n"]


def test_an_edit_that_keeps_the_verilog_compiles_nothing(tmp_path, monkeypatch, capsys):
    built = simulator_library(probe_design(64))
    (tmp_path / "simulators").mkdir()
    shutil.copy(built, tmp_path / "simulators")
    monkeypatch.setenv("BANDTRACK_CACHE", str(tmp_path))
    monkeypatch.delattr(library, "_compile")
    assert simulator_library(replace(probe_design(64), fingerprint="edited")).name == built.name
    assert "building the simulator" in capsys.readouterr().err


@pytest.fixture
def quick_compiler(monkeypatch):
    """Gives the probe's real library at once, and lists the times that it was asked."""
    code, calls = cache_file.read(simulator_library(probe_design(64))), []
    monkeypatch.setattr(library, "_compile", lambda *_: calls.append(None) or code)
    return calls


def probe_identity():
    return SimulatedBus(simulator_library(probe_design(64))).read(0)


@pytest.mark.parametrize(("pattern", "kept", "builds"), [("*.so", 0.5, 2), ("*.index", 0, 1)])
def test_a_cut_file_is_made_again(quick_compiler, tmp_path, monkeypatch, pattern, builds, kept):
    monkeypatch.setenv("BANDTRACK_CACHE", str(tmp_path))
    (path,) = simulator_library(probe_design(64)).parent.glob(pattern)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    assert [probe_identity(), probe_identity()] == [IDENTITY] * 2
    assert len(quick_compiler) == builds


def test_a_cache_that_cannot_be_written_is_done_without(quick_compiler, tmp_path, monkeypatch):
    # A file in a folder's place stops root too.
    (tmp_path / "file").touch()
    monkeypatch.setenv("BANDTRACK_CACHE", str(tmp_path / "file"))
    assert [probe_identity(), probe_identity()] == [IDENTITY] * 2
    assert len(quick_compiler) == 1


def test_a_library_that_cannot_be_stored_still_runs(quick_compiler, tmp_path, monkeypatch):
    monkeypatch.setenv("BANDTRACK_CACHE", str(tmp_path))
    for path in list(simulator_library(probe_design(64)).parent.iterdir()):
        path.unlink()
        path.mkdir()
    assert probe_identity() == IDENTITY


@pytest.mark.slow
def test_a_home_that_cannot_be_written_does_not_stop_the_tools(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.delenv("BANDTRACK_CACHE", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert start_process().communicate()[0] == "True\n"


def test_missing_tools_give_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setenv("BANDTRACK_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BandtrackError, match=r"sudo apt install verilator g\+\+ make"):
        simulator_library(probe_design(64))
    monkeypatch.setitem(sys.modules, "amaranth", None)
    with pytest.raises(BandtrackError, match=r"pip install 'bandtrack\[hw\]'"):
        simulator_library(probe_design(64))
