"""The board path, through the real PYNQ library. test_real_pynq.py runs this in its environment."""

import asyncio
import gc
import importlib.util
import json
import os
import re
import select
import signal
import sys
from contextlib import suppress
from pathlib import Path
from unittest.mock import Mock
from xml.etree import ElementTree

import numpy as np
import pynq
import pynqmetadata
import pytest

from bandtrack import BandtrackError, create_tracker
from bandtrack.synthetic import generate
from bandtrack_boards import load_board
from bandtrack_boards.board import CELL_NAME
from bandtrack_boards.design import tracker_design
from bandtrack_firmware.registers import REGISTERS
from bandtrack_host import FpgaCameraTracker, FpgaTracker, open_bus, overlay_bus
from bandtrack_host.cli import main
from bandtrack_host.fabric import device, pynq_bus, pynq_interrupt
from bandtrack_host.fabric.pynq_memory import PynqBuffer
from bandtrack_sim.pynq_device import SimulatedDevice, write_stand_in
from bandtrack_sim.simulator import Memory, SimulatedBus
from bandtrack_sim.video import video_beats
from tests.boards.vivado import record_design
from tests.probe import IDENTITY, fill, probe_design, start_sum

BOARD = load_board(os.environ["BOARD"])
BITS = BOARD.core_table["bus_bits"]
PROBE = probe_design(BITS)
CLIP = generate(frames=3, size=(96, 64), target=(14, 12))


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    """Makes this machine a board that runs a design, and gives its device."""

    def make(design, library):
        simulated = SimulatedDevice(BOARD, SimulatedBus(Path(library), Memory(size=32 << 20)))
        (tmp_path / "compatible").write_text(f"{BOARD.device_tree_names[0]}\0{BOARD.processor}\0")
        monkeypatch.setattr("bandtrack_boards.device_tree.DEVICE_TREE", tmp_path)
        monkeypatch.setattr(pynq_bus, "LOCK_FILE", tmp_path / "lock")
        monkeypatch.setattr(pynq_bus, "monotonic", simulated.seconds)
        monkeypatch.setattr(pynq_bus, "sleep", simulated.sleep)
        monkeypatch.setattr(pynq_interrupt, "select", simulated.select)
        os.mkfifo(tmp_path / "uio")
        # The images' device trees give the fabric's first line, and no other, a UIO device.
        first_line = 61 if simulated.arch == "armv7l" else 121
        monkeypatch.setattr("pynq.interrupt.get_uio_irq", {first_line: str(tmp_path / "uio")}.get)
        monkeypatch.setenv("BANDTRACK_BITSTREAM", str(write_stand_in(tmp_path, BOARD, design)))
        return simulated

    return make


@pytest.fixture
def probe(plug_in):
    return plug_in(PROBE, os.environ["PROBE_LIBRARY"])


@pytest.fixture
def core(plug_in):
    return plug_in(tracker_design(BOARD), os.environ["CORE_LIBRARY"])


def follow(tracker, frames):
    tracker.init(next(frames), CLIP.truth[0])
    return [tracker.update(frame) for frame in frames]


def test_the_environment_is_a_boards():
    assert pynq.__version__ == os.environ["PYNQ_VERSION"]
    assert "site-packages" in device.__file__
    assert not any(map(importlib.util.find_spec, ("amaranth", "cocotb", "numba")))


def test_the_wheel_would_accept_a_bitstream_built_from_the_checkout():
    assert PROBE.fingerprint == os.environ["FINGERPRINT"]


def test_the_core_sees_a_buffer_once_it_is_flushed(probe):
    bus = open_bus(BOARD, design=PROBE)
    assert (bus.device, bus.read(0)) == (BOARD.name, IDENTITY)
    buffer = bus.allocate(16384)
    total = fill(buffer)
    for flushed in (False, True):
        registers = start_sum(bus, buffer, BITS, bias=-3)
        assert registers.wait("status", "done", cycles=10_000)["done"]
        assert (registers["total"] == total - 3) == flushed
        buffer.flush()
    bus.close()
    assert not probe.bus.buffers


def test_the_clock_is_right_before_the_core_is_loaded(probe):
    open_bus(BOARD, design=PROBE)
    assert probe.loaded_at_mhz == pytest.approx(BOARD.source_mhz, rel=1e-4)


def test_an_image_that_cannot_make_the_clock_is_refused(probe):
    pll = min(probe.clock_registers)
    probe.clock_registers[pll] += 1 << (12 if probe.arch == "armv7l" else 8)
    with pytest.raises(BandtrackError, match="the core needs 100"):
        open_bus(BOARD, design=PROBE)
    assert probe.loaded_at_mhz is None


def test_the_fabric_has_one_user_at_a_time(probe):
    first = open_bus(BOARD, design=PROBE)
    with pytest.raises(BandtrackError, match="another tracker"):
        open_bus(BOARD, design=PROBE)
    first.close()
    first.close()
    assert open_bus(BOARD, design=PROBE).read(0) == IDENTITY


def test_a_wait_ends_at_its_deadline(probe):
    bus = open_bus(BOARD, design=PROBE)
    probe.bus.state.hung = 1
    registers = start_sum(bus, bus.allocate(4096), BITS)
    assert not registers.wait("status", "done", cycles=1000)["done"]
    assert probe.seconds() < 0.02


def test_running_out_of_memory_is_explained(probe):
    bus = open_bus(BOARD, design=PROBE)
    with pytest.raises(BandtrackError, match="no contiguous memory for 67,108,864 bytes"):
        bus.allocate(64 << 20)
    assert bus.allocate(4096).array.size == 4096


def test_a_freed_buffer_lives_as_long_as_a_view_of_it(probe):
    buffer = open_bus(BOARD, design=PROBE).allocate(4096)
    view = buffer.array[:64].view("<u2")
    buffer.free()
    assert probe.bus.buffers
    del view
    assert not probe.bus.buffers


def test_a_download_that_fails_is_an_error(probe, monkeypatch):
    def refuse(*arguments):
        raise OSError("Root permissions required.")

    monkeypatch.setattr(probe, "download", refuse)
    with pytest.raises(BandtrackError, match=r"could not load .* Root permissions"):
        open_bus(BOARD, design=PROBE)
    monkeypatch.setattr(probe, "download", SimulatedDevice.download.__get__(probe))
    assert open_bus(BOARD, design=PROBE).read(0) == IDENTITY


def test_the_selftest_passes_on_the_board(core, capsys):
    assert main(["selftest", "--board", BOARD.name, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["device"] == BOARD.name
    assert not core.bus.state.stray_beats


def expected(frames=CLIP):
    return follow(create_tracker("fast", "fixed", config=BOARD.core), map(np.array, frames))


@pytest.mark.parametrize("left_out", [None, "flush", "invalidate"])
def test_the_tracker_equals_the_model_only_if_it_minds_the_cache(core, monkeypatch, left_out):
    found = None
    with FpgaTracker(BOARD) as tracker, suppress(BandtrackError):
        tracker.init(CLIP[0], CLIP.truth[0])
        if left_out:
            monkeypatch.setattr(core, left_out, lambda *_: None)
        found = [tracker.update(CLIP[1])]
    assert (found == expected()[:1]) == (left_out is None)
    del tracker
    gc.collect()
    assert not core.bus.buffers


def test_it_sleeps_on_the_interrupt_inside_a_running_event_loop(core):
    async def cell():
        with FpgaTracker(BOARD) as tracker:
            tracker.init(CLIP[0], CLIP.truth[0])
            wakes, accesses = core.wakes, core.bus.state.accesses
            found = [tracker.update(CLIP[index]) for index in (1, 2)]
            assert (core.wakes - wakes, core.bus.state.accesses - accesses) == (2, 2 * 3)
            return found

    assert asyncio.run(cell()) == expected()
    assert not core.enabled_lines


def test_a_camera_is_tracked(core):
    with FpgaCameraTracker(CLIP[0].shape, board=BOARD, samples_per_beat=4) as camera:
        core.bus.film(video_beats(CLIP[0], 4))
        number, found = camera.add(camera.snapshot().pixels, CLIP.truth[0]), []
        for index in (1, 2):
            core.bus.film(video_beats(CLIP[index], 4))
            found.append(camera.read().results[number])
    assert found == expected()


def test_a_camera_is_stopped_when_its_process_is_killed(core, tmp_path, monkeypatch):
    """The guard has its own copy of the simulated board, so it reports what it writes."""
    os.mkfifo(tmp_path / "written")
    if not (user := os.fork()):
        try:
            write, own = pynq_bus.PynqBus.write, os.getpid()

            def reporting(bus, offset, word):
                write(bus, offset, word)
                if os.getpid() != own:
                    (tmp_path / "written").write_text(json.dumps([offset, word]))

            monkeypatch.setattr(pynq_bus.PynqBus, "write", reporting)
            with FpgaCameraTracker(CLIP[0].shape, board=BOARD):
                os.kill(own, signal.SIGKILL)
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(user, 0)[1]) == -signal.SIGKILL
    with os.fdopen(os.open(tmp_path / "written", os.O_RDONLY | os.O_NONBLOCK)) as report:
        assert select.select([report], [], [], 30)[0]
        _, reset = REGISTERS.named["command"].placed["reset"]
        assert json.load(report) == [REGISTERS.offsets["command"], 1 << reset]


def in_pynq_buffer(pixels):
    buffer = pynq.allocate(pixels.shape, pixels.dtype)
    buffer[:] = pixels
    return buffer


@pytest.mark.parametrize(
    ("passed", "in_place"),
    [
        (lambda frame: frame, True),
        (lambda frame: frame[::-1, 1:], True),
        (lambda frame: frame.copy(), False),
        (lambda frame: frame >> 1, False),
    ],
    ids=["whole", "view", "copy", "arithmetic"],
)
def test_a_users_pynq_buffer_is_read_where_it_lies(core, passed, in_place):
    """A copy keeps PYNQ's class, with a device address that is false."""
    buffers = [in_pynq_buffer(frame[:63, :95, :15]) for frame in CLIP]
    frames = [passed(buffer) for buffer in buffers]
    with FpgaTracker(BOARD) as tracker:
        found = follow(tracker, iter(frames))
        ours = set(core.bus.buffers.values()) - {buffer.bo for buffer in buffers}
        (copies,) = (one for one in ours if one.address != tracker.driver.registers["workspace"])
        assert copies.array.any() != in_place
    assert found == expected(frames)
    assert not core.bus.state.stray_beats


def test_only_a_views_span_is_flushed_and_its_buffer_is_the_fence(probe):
    buffer = in_pynq_buffer(np.ones((33, 51), np.uint16))
    with open_bus(BOARD, design=PROBE) as bus:
        fenced = bus.share(np.asarray(buffer)[20:9:-1, 5:8])
        assert bus.share(np.ones(8)) is None
    base = buffer.device_address
    assert fenced == (base, base + 3376, base + 2 * (20 * 51 + 5))
    flushed = np.flatnonzero(buffer.bo.memory == buffer.bo.array)
    assert flushed.tolist() == list(range(2 * (10 * 51 + 5), 2 * (20 * 51 + 8)))


def test_a_range_goes_straight_to_xrts_own_buffer_object(probe, monkeypatch):
    """XRT runs only on a board. This holds the call to pyxrt's `sync(direction, size, offset)`."""
    buffer, pyxrt = pynq.allocate((64,), np.uint8), Mock()
    buffer.bo.sync = Mock()
    monkeypatch.setitem(sys.modules, "pyxrt", pyxrt)
    with open_bus(BOARD, design=PROBE) as bus:
        bus.share(buffer[8:40])
    PynqBuffer(buffer).invalidate(16, 20)
    ways = pyxrt.xclBOSyncDirection
    assert [call.args for call in buffer.bo.sync.mock_calls] == [
        (ways.XCL_BO_SYNC_BO_TO_DEVICE, 32, 8),
        (ways.XCL_BO_SYNC_BO_FROM_DEVICE, 4, 16),
    ]


def test_a_buffer_outside_the_processors_low_ddr_is_not_shared(probe):
    buffer = pynq.allocate((64,), np.uint8)
    buffer.device_address = 0x8_0000_0000
    with open_bus(BOARD, design=PROBE) as bus:
        assert bus.share(buffer) is None


def users_overlay(folder, **changes):
    """The stand-in under another name, with no manifest, and with texts of its .hwh replaced."""
    handoff = Path(os.environ["BANDTRACK_BITSTREAM"]).with_suffix(".hwh").read_text()
    handoff = handoff.replace(f'"{CELL_NAME}"', '"mine"').replace(f'/{CELL_NAME}"', '/mine"')
    for old, new in changes.items():
        handoff = handoff.replace(old, new)
    (folder / "camera.hwh").write_text(handoff)
    (folder / "camera.bit").write_text("A user's design.")
    return pynq.Overlay(str(folder / "camera.bit"), download=False)


@pytest.mark.parametrize("wired", [True, False])
def test_a_core_in_a_users_overlay(core, tmp_path, monkeypatch, wired):
    unwired = {} if wired else {"<CONNECTION ": "<NOTHING "}
    overlay = users_overlay(tmp_path, module_ref="user", **unwired)
    with pytest.raises(BandtrackError, match="download it first"):
        overlay_bus(overlay)
    overlay.download()
    clocks = dict(core.clock_registers)
    monkeypatch.setattr(core, "download", None)
    with pytest.raises(BandtrackError, match="cores: mine"):
        overlay_bus(overlay, "other")
    with overlay_bus(overlay) as bus, FpgaTracker(BOARD, bus=bus) as tracker:
        assert follow(tracker, iter(CLIP)) == expected()
        assert bus.has_interrupt == bool(core.wakes) == wired
        with pytest.raises(BandtrackError, match="another tracker"):
            overlay_bus(overlay, "mine")
    assert core.clock_registers == clocks
    assert not core.bus.buffers


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"ref:bandtrack": "ref:blinker"}, "no bandtrack core"), ({"ffff": "0fff"}, "widen its")],
)
def test_an_overlay_that_cannot_serve_is_explained(probe, tmp_path, changes, message):
    overlay = users_overlay(tmp_path, **changes)
    overlay.download()
    for _ in range(2):
        with pytest.raises(BandtrackError, match=message):
            overlay_bus(overlay)


def test_the_tracker_outlives_a_hang_and_a_bus_error(core):
    with FpgaTracker(BOARD) as tracker:
        for fault, message in (("failing_beats", "bus error"), ("hung", "stopped answering")):
            setattr(core.bus.state, fault, 1)
            with pytest.raises(BandtrackError, match=message):
                tracker.init(CLIP[0], CLIP.truth[0])
            core.bus.state.hung = 0
        assert follow(tracker, iter(CLIP)) == expected()
    assert not core.bus.buffers


def test_a_bitstream_of_another_design_is_refused_and_frees_the_fabric(plug_in):
    plug_in(tracker_design(BOARD), os.environ["PROBE_LIBRARY"])
    for _ in range(2):
        with pytest.raises(BandtrackError, match="does not hold this release's core"):
            FpgaTracker(BOARD)


def test_the_tcl_uses_names_that_vivado_wrote_for_these_blocks():
    """pynqmetadata carries two real .hwh files. Each uses just one of the HP ports."""
    known = {}
    for path in (Path(pynqmetadata.__file__).parent / "tests" / "hwhs").glob("*.hwh"):
        for module in ElementTree.parse(path).iter("MODULE"):
            names = {element.get("NAME", "") for element in module.iter()}
            names |= {re.sub(r"(?i)(hp)\d", rf"\g<1>{n}", name) for name in names for n in range(4)}
            known.setdefault(module.get("MODTYPE"), set()).update(names)
    # Their one clock wizard has a differential input and no reset.
    known["clk_wiz"] |= {"clk_in1", "resetn"}
    # Nor do they use an interrupt. These are the pins at which pynqmetadata looks for one.
    known["processing_system7"].add("IRQ_F2P")
    known["zynq_ultra_ps_e"].add("pl_ps_irq0")
    design = record_design(Path(os.environ["EXPORTED"]))
    checked = {cell for cell, kind in design.cells.items() if kind in known}
    assert {"processor", "resets"} <= checked
    for cell, name in design.pins | set(design.settings):
        assert cell not in checked or name in known[design.cells[cell]], f"{cell}/{name}"
