import json

from bandtrack_firmware.registers import REGISTERS
from bandtrack_firmware.workspace import LINE_BYTES
from bandtrack_host.cli import main
from bandtrack_sim.simulator import SimulatedBuffer, SimulatedBus
from tests.cores import SMALL


def selftest(capsys, tmp_path):
    config = tmp_path / "small.toml"
    config.write_text("".join(f"{name} = {value}\n" for name, value in SMALL.core_table.items()))
    status = main(["selftest", "--board", SMALL.name, "--config", str(config), "--json"])
    out, err = capsys.readouterr()
    return status, json.loads(out), err


def test_the_simulated_core_passes(capsys, tmp_path):
    status, report, _ = selftest(capsys, tmp_path)
    assert (status, report["device"], report["passed"]) == (0, "simulation", True)
    assert len(report["checks"]) == 5 and all(report["checks"].values())


def test_one_wrong_bit_fails_every_check(capsys, tmp_path, monkeypatch):
    read, invalidate = SimulatedBus.read, SimulatedBuffer.invalidate
    wrong = REGISTERS.offsets["n_log_n_low"]

    def spoil(buffer, start, stop):
        invalidate(buffer, start, stop)
        buffer.array[start:stop:LINE_BYTES] ^= 1  # the last place of each result's x

    monkeypatch.setattr(SimulatedBus, "read", lambda bus, at: read(bus, at) ^ (at == wrong))
    monkeypatch.setattr(SimulatedBuffer, "invalidate", spoil)
    status, report, err = selftest(capsys, tmp_path)
    assert (status, report["passed"], any(report["checks"].values())) == (1, False, False)
    assert "frame 2 gave" in err and "error: the fabric differs from the model" in err
