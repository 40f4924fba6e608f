import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from bandtrack_boards import BOARDS, load_board
from bandtrack_boards.board import one_board_per_core
from bandtrack_boards.design import tracker_design
from bandtrack_boards.export import export_core
from tests.boards.vivado import record_calls, record_design
from tests.cores import SMALL
from tests.probe import probe_design

DESIGNS = {
    "probe": lambda board: probe_design(board.core_table["bus_bits"]),
    "small": tracker_design,
    "tracker": tracker_design,
}
CASES = [
    pytest.param((kind, name), marks=[pytest.mark.slow] * (kind != "probe"), id=f"{kind}-{name}")
    for kind in DESIGNS
    for name in (BOARDS if kind == "probe" else one_board_per_core())
]


@pytest.fixture(scope="module", params=CASES)
def exported(request, tmp_path_factory):
    kind, name = request.param
    board, folder = load_board(name), tmp_path_factory.mktemp("export") / "a [café] & $co"
    if kind == "small":
        board = replace(board, core_table=SMALL.core_table)
    export_core(board, DESIGNS[kind](board), folder)
    return board, folder


def top_ports(folder):
    """Each port of the top module, with its width and what its attribute tells Vivado."""
    header = (folder / "bandtrack.v").read_text().partition("\n);")[0]
    pattern = (
        r'INFO = "(.*?)" \*\)\n(?:.*PARAMETER.*\n)? *(?:in|out)put wire (?:\[(\d+):0\] )?(\w+)'
    )
    ports = {name: (int(high or 0) + 1, role) for role, high, name in re.findall(pattern, header)}
    assert len(ports) == header.count("put wire")
    return ports


def interfaces(folder, prefix=""):
    names = {role.split()[1] for _, role in top_ports(folder).values()}
    return {name for name in names if name.startswith(prefix)}


def test_the_verilog_is_clean_under_lint(exported):
    command = ["verilator", "--lint-only", "--top-module", "bandtrack", "bandtrack.v"]
    done = subprocess.run(command, cwd=exported[1], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_first_values_are_declared_and_not_left_as_attributes(exported):
    text = (exported[1] / "bandtrack.v").read_text()
    assert "(* init" not in text
    assert re.search(r"^  reg .* = \d+'h\w+;$", text, re.MULTILINE)


def test_no_file_holds_a_path(exported):
    for path in exported[1].glob("bandtrack*.*"):
        text = path.read_text()
        assert str(Path(__file__).parents[2]) not in text
        assert "café" not in text


def test_the_ports_are_named_as_vivado_infers_them(exported):
    board, folder = exported
    ports = top_ports(folder)
    assert ports["m_axi_frame0_rdata"][0] == board.core_table["bus_bits"]
    for name in ports.keys() - {"aclk", "aresetn", "interrupt"}:
        bus, signal = name.rsplit("_", 1)
        kind = "axis" if bus == "s_axis_video" else "aximm"
        assert ports[name][1] == f"xilinx.com:interface:{kind}:1.0 {bus} {signal.upper()}"


def test_the_tcl_connects_every_port_but_the_video_and_names_no_other(exported):
    folder = exported[1]
    design = record_design(folder)
    assert design.cells["tracker"] == "bandtrack"
    in_verilog = interfaces(folder) - {"s_axis_video"}
    assert {pin for cell, pin in design.pins if cell == "tracker"} == in_verilog
    assert {cell for cell, _ in design.pins} == set(design.cells)
    addressed = [word for call in design.calls if call[0] == "assign_bd_address" for word in call]
    assert {word.split("/")[1] for word in addressed if "tracker/" in word} == {
        "s_axi",
        *interfaces(folder, "m_axi"),
    }
    assert re.search(r"get_ports (\w+)", (folder / "bandtrack.xdc").read_text())[1] in in_verilog


def test_each_master_has_its_own_memory_port_and_sees_that_ports_ddr(exported):
    design = record_design(exported[1])
    onward = {source[0]: sink for source, sink in design.buses}
    segments = {call[2]: call[3] for call in design.calls if call[1:2] == ["-target_address_space"]}
    numbers = set()
    for (cell, master), (link, _) in design.buses:
        if cell == "tracker":
            (number,) = re.fullmatch(
                r"processor/S_AXI_HP(\d)(?:_FPD)?", "/".join(onward[link])
            ).groups()
            assert f"/HP{number}_DDR_LOW" in segments[f"tracker/{master}"]
            numbers.add(number)
    assert len(numbers) == len(interfaces(exported[1], "m_axi"))


def test_an_interrupt_reaches_the_processor_through_a_controller(exported):
    board, folder = exported
    design = record_design(folder)
    wired = "interrupt" in interfaces(folder)
    nets = {"/".join(source): "/".join(sink) for source, sink in design.nets}
    assert (nets.get("tracker/interrupt") == "interrupts/intr") == wired
    assert (nets.get("interrupts/irq") in ("processor/IRQ_F2P", "processor/pl_ps_irq0")) == wired
    offsets = {int(call[2], 16) for call in design.calls if call[1:2] == ["-offset"]}
    assert offsets == {board.control_address, *[board.interrupts_address] * wired}


def test_one_clock_at_the_boards_rate_drives_everything(exported):
    board, folder = exported
    design = record_design(folder)
    drivers = {sink: source for source, sink in design.nets}
    assert len(drivers) == len(design.nets)
    clocked = [pin for pin in drivers if pin[1].lower().endswith(("aclk", "sync_clk"))]
    # The core, the reset, both ends of each link, and any interrupt controller.
    links = 1 + len(interfaces(folder, "m_axi"))
    assert len(clocked) == 2 + 2 * links + ("interrupt" in interfaces(folder))
    (source,) = {drivers[pin][0] for pin in clocked}
    rates = [v for (cell, key), v in design.settings.items() if cell == source and "FREQ" in key]
    assert rates == [str(board.clock_mhz)]


@pytest.mark.parametrize("board_files", ["", "vendor:board:part0:1.0"])
def test_board_files_are_optional_and_the_newest_ip_is_used(exported, board_files, monkeypatch):
    monkeypatch.setenv("BOARD_FILES", board_files)
    calls = record_design(exported[1]).calls
    assert any("apply_board_preset 1" in " ".join(call) for call in calls) == bool(board_files)
    assert all(call[4].endswith(":3.10") for call in calls if call[1:3] == ["-type", "ip"])


def test_the_ip_has_every_interface_and_each_bus_is_on_the_clock(exported, monkeypatch):
    folder = exported[1]
    names = interfaces(folder)
    monkeypatch.setenv("INFERRED", " ".join(names))
    calls = record_calls(folder / "bandtrack_package.tcl")
    clocked = {call[2]: call[4] for call in calls if call[0] == "ipx::associate_bus_interfaces"}
    assert clocked == dict.fromkeys(names - {"aclk", "aresetn", "interrupt"}, "aclk")
    assert ["ipx::save_core", "core"] in calls
    for name in names:
        monkeypatch.setenv("INFERRED", " ".join(names - {name}))
        with pytest.raises(subprocess.CalledProcessError):
            record_calls(folder / "bandtrack_package.tcl")


@pytest.mark.slow
def test_fusesoc_lints_the_core_file(exported, tmp_path):
    pytest.importorskip("fusesoc")
    command = ["-m", "fusesoc.main", "--cores-root", exported[1], "run", "--target", "lint"]
    subprocess.run([sys.executable, *command, "::bandtrack"], cwd=tmp_path, check=True)
