# amaranth: UnusedElaboratable=no
from click.testing import CliRunner
from PIL import Image

from bandtrack.fixed.config import CoreConfig
from bandtrack.synthetic import generate
from bandtrack_hw.features.histograms import Histograms
from bandtrack_hw.features.projection import Projection
from benchmarks import clips, netlist, sweep


def test_the_netlist_gives_the_multipliers_and_memories_that_a_block_states():
    histograms = netlist.count(Histograms(6))
    assert (histograms.dsp, histograms.memory_bits) == (2, 64 * 48)
    assert histograms.register_bits > 48
    assert netlist.count(Projection(CoreConfig())).dsp == 10 + 2 + 2


def test_a_sweep_gives_a_row_for_each_value_and_a_plot(tmp_path, monkeypatch):
    clip = generate(1, frames=5, size=(128, 96))
    for name in sweep.ONE_THREAD:
        monkeypatch.setenv(name, "1")
    monkeypatch.setattr(clips, "DATA", tmp_path)
    monkeypatch.setattr(
        sweep, "_sequences", lambda _: [(n, list(clip), clip.truth) for n in (0, 1)]
    )
    monkeypatch.setattr(netlist, "count", lambda core: netlist.Cost(1, 2, 3))
    monkeypatch.setattr("bandtrack_hw.core.Core", lambda config: config)
    plot = tmp_path / "plot.png"
    shown = CliRunner().invoke(sweep.main, ["word_bits", "18", "10", "--out", str(plot)]).output
    short, usual, exact = (line.strip("| ").split(" | ") for line in shown.splitlines()[2:])
    assert [short[0], usual[0], exact[0]] == ["10", "18", "float"]
    assert float(short[3]) < float(usual[3]) <= 1
    assert Image.open(plot).width > 1000
    assert "outside 10 to 24" in CliRunner().invoke(sweep.main, ["word_bits", "9"]).output
