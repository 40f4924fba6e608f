import subprocess

import numpy as np
import pytest
from amaranth import Module, signed
from amaranth.lib import data, memory, stream, wiring

from bandtrack_hw.verilog import to_verilog
from bandtrack_sim.runner import BenchError, run_bench

BENCH = "tests.sim.negate_bench"
PARAMETERS = {"pairs": np.random.default_rng(0).integers(-100, 100, (30, 2))}
PAYLOAD = data.StructLayout({"pair": data.ArrayLayout(signed(8), 2), "last": 1})


class Negate(wiring.Component):
    i: wiring.In(stream.Signature(PAYLOAD))
    o: wiring.Out(stream.Signature(PAYLOAD))
    spare: wiring.Out(8)

    def __init__(self, fault=None):
        super().__init__()
        self.fault = fault

    def elaborate(self, platform):
        m = Module()
        m.d.comb += self.i.ready.eq(self.o.ready | ~self.o.valid)
        with m.If(self.i.ready | (self.fault == "handshake")):
            m.d.sync += [self.o.valid.eq(self.i.valid), self.o.p.last.eq(self.i.p.last)]
            for source, target in zip(self.i.p.pair, self.o.p.pair, strict=True):
                m.d.sync += target.eq(~source if self.fault == "value" else -source)
        if self.fault == "unknown":
            m.submodules.table = table = memory.Memory(shape=8, depth=4, init=[])
            port = table.read_port()
            m.d.comb += [port.en.eq(self.i.valid), self.spare.eq(port.data)]
        return m


def test_a_right_block_passes_and_leaves_a_waveform(tmp_path, monkeypatch):
    monkeypatch.setenv("WAVEFORMS", str(tmp_path))
    assert len(run_bench(Negate(), BENCH, PARAMETERS)) == 4
    (waveform,) = tmp_path.iterdir()
    assert waveform.stat().st_size > 500


@pytest.mark.parametrize(
    ("fault", "message"),
    [("value", "negates"), ("handshake", "before it was taken"), ("unknown", "spare is XXXX")],
)
def test_a_wrong_block_fails(fault, message, monkeypatch):
    monkeypatch.setenv("SIM", "icarus")  # Verilator has no X
    with pytest.raises(BenchError, match=message):
        run_bench(Negate(fault), BENCH, PARAMETERS)


def test_dumped_vectors_replay_without_python_and_catch_a_fault(tmp_path, monkeypatch):
    monkeypatch.setenv("SIM", "icarus")
    monkeypatch.setenv("VECTORS", str(tmp_path))
    run_bench(Negate(), BENCH, PARAMETERS)
    folder = tmp_path / BENCH

    def replay():
        subprocess.run(["iverilog", "-g2005", "replay.v", "top.v"], cwd=folder, check=True)
        return subprocess.check_output(["vvp", "a.out"], cwd=folder, text=True)

    assert replay().startswith("PASS")
    (folder / "top.v").write_text(to_verilog(Negate("value")))
    assert "FAIL" in replay()


def test_running_no_test_is_a_failure():
    with pytest.raises(BenchError, match=r"ran no test|did not finish"):
        run_bench(Negate(), BENCH, PARAMETERS, tests="absent")


def test_verilog_holds_no_path():
    text = to_verilog(Negate(), "negate")
    assert "module negate(" in text
    assert ".py" not in text
