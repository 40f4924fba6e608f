"""Canaries: each kind of cell must show its delay, which Yosys's own `sta` drops silently."""

import pytest
from amaranth import Module, Signal
from amaranth.lib import memory, wiring

from bandtrack import BandtrackError
from bandtrack_boards import yowasp
from bandtrack_boards.cell_delay import parse_report
from bandtrack_boards.synthesis import count_resources, place_and_route, synthesise


class Canary(wiring.Component):
    a: wiring.In(16)
    b: wiring.In(16)
    result: wiring.Out(32)

    def __init__(self, kind):
        super().__init__()
        self.kind = kind

    def elaborate(self, platform):
        m = Module()
        a, b = Signal(16, reset_less=True), Signal(16, reset_less=True)
        m.d.sync += [a.eq(self.a), b.eq(self.b)]
        if self.kind == "divider":
            value = a // b
        elif self.kind == "multiplier":
            value = (a * b) ^ a
        else:
            block = self.kind == "block ram"
            m.submodules.ram = ram = memory.Memory(shape=16, depth=1024 if block else 64, init=[])
            write, read = ram.write_port(), ram.read_port(domain="sync" if block else "comb")
            m.d.comb += [write.addr.eq(a), write.data.eq(b), write.en.eq(a[15])]
            m.d.comb += read.addr.eq(a if self.kind == "single-port ram" else b)
            value = read.data + a
        m.d.sync += self.result.eq(value)
        return m


def test_a_registered_divider_is_slow():
    estimate = synthesise(Canary("divider"))
    assert 15 < estimate.delay.nanoseconds < 25
    assert "FDRE.C->Q" in " ".join(estimate.delay.path[:2])
    assert estimate.resources.ff == 48
    assert estimate.resources.lut > 200


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "cell", "at_least", "dsp", "bram36"),
    [
        ("multiplier", "DSP48E1", 2.9, 1, 0),
        ("block ram", "RAMB18E1", 3.0, 0, 0.5),
        ("lut ram", "RAM64M", 1.8, 0, 0),
        ("single-port ram", "RAM64X1S", 1.8, 0, 0),
    ],
)
def test_paths_out_of_hard_cells_are_timed(kind, cell, at_least, dsp, bram36):
    estimate = synthesise(Canary(kind))
    assert cell in " ".join(estimate.delay.path)
    assert estimate.delay.nanoseconds > at_least
    assert (estimate.resources.dsp, estimate.resources.bram36) == (dsp, bram36)


@pytest.mark.slow
def test_routing_tells_a_slow_block_from_a_fast_one():
    slow, fast = place_and_route(Canary("divider")), place_and_route(Canary("lut ram"))
    assert slow.megahertz < 50 < 100 < fast.megahertz
    assert slow.path


def test_memories_in_the_fabric_count_as_luts():
    used = count_resources({"LUT6": 3, "INV": 1, "RAM32M": 2, "RAMB18E1": 3, "CARRY4": 9})
    assert (used.lut, used.bram36) == (12, 1.5)


def test_nothing_goes_uncounted_or_untimed_quietly():
    with pytest.raises(BandtrackError, match="LDCE"):
        count_resources({"LDCE": 1})
    with pytest.raises(BandtrackError, match="RAM32M"):
        parse_report("Warning: Module 'RAM32M' has no timing arcs!\n")


def test_an_answer_is_kept_unless_the_cache_is_damaged_or_unwritable(tmp_path, monkeypatch):
    def tool(name, arguments, folder):
        calls.append(name)
        (folder / "out").write_text("answer")

    def runs_so_far():
        assert yowasp.run({}, [("yosys", [])], ["out"]) == {"out": "answer"}
        return len(calls)

    calls = []
    monkeypatch.setattr(yowasp, "_run_tool", tool)
    monkeypatch.setenv("BANDTRACK_CACHE", str(tmp_path))
    assert [runs_so_far(), runs_so_far()] == [1, 1]
    (stored,) = tmp_path.glob("synthesis/*")
    stored.write_bytes(stored.read_bytes().replace(b"answer", b"anther"))
    assert [runs_so_far(), runs_so_far()] == [2, 2]
    monkeypatch.setenv("BANDTRACK_CACHE", str(stored))
    assert runs_so_far() == 3
