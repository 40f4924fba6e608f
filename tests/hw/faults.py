"""Shows that the benches can fail. `make faults` runs it.

Each fault is planted in a copy of the HDL, and its block's bench must then fail on that copy.
"""

import re
import shutil
from typing import NamedTuple

import pytest

from tests.hw.benches import ROOT, node, run_pytest

SOURCE = ROOT / "hw/bandtrack_hw"


class Fault(NamedTuple):
    block: str
    kind: str
    file: str
    right: str
    wrong: str

    def __str__(self):
        return f"{self.block}-{self.kind}"

    def planted(self):
        text = (SOURCE / self.file).read_text()
        if text.count(self.right) != 1:
            raise LookupError(f"{self} no longer applies: {self.file} needs one {self.right!r}")
        return text.replace(self.right, self.wrong)


FAULTS = [
    Fault("registers", "handshake", "axi/register_file.py", "eq(~have_word)", "eq(1)"),
    Fault("reader", "address", "axi/bursts.py", "]) < self.limit", "]) <= self.limit"),
    Fault("writer", "fence", "axi/writer.py", "sending & allowed & ", "sending & "),
    Fault("writer", "last", "axi/writer.py", "last.eq(left == 1)", "last.eq(left == 2)"),
    Fault("writer", "idle", "axi/writer.py", " & (owed == 0))", ")"),
    Fault("camera", "short-line", "camera/framing.py", "last == ends_line", "last >= ends_line"),
    Fault("camera", "tracked", "camera/ring.py", "newest, tracked, self", "newest, self"),
    Fault("camera", "overrun", "camera/block.py", "eq(~intact | framing", "eq(framing"),
    Fault("camera", "early", "camera/block.py", "awaited.eq(asked + 1)", "awaited.eq(asked)"),
    Fault("scheduler", "resident", "scheduler/jobs.py", "swap.eq(~is_here)", "swap.eq(~held)"),
    Fault("scheduler", "full-queue", "scheduler/jobs.py", "free >= MAX_TARGETS", "free > 0"),
    Fault("scheduler", "address", "scheduler/cropping.py", "Timed(self.offset),", ""),
    Fault("control", "hazard", "control/microcode.py", "_WRITE_LATENCY = 2", "_WRITE_LATENCY = 1"),
    Fault("float_unit", "rounding", "control/float_unit.py", " | exact.mantissa[0])", " | 1)"),
    Fault("float_unit", "sticky", "control/float_unit.py", "v[: below - 2].any()", "0"),
    Fault("swap", "handshake", "scheduler/swap.py", "(memory.room | ~storing)", "1"),
    Fault("swap", "address", "scheduler/swap.py", "n < depth", "n <= depth"),
    Fault("crop_reader", "address", "crop_reader.py", "[stride] * ports", "[stride] * 2"),
    Fault("fetch", "address", "fetch/walk.py", "span.word + 1", "span.word + 2"),
    Fault("fetch", "handshake", "fetch/block.py", "out.ready & noted & ", "noted & "),
    Fault("fetch", "gap", "fetch/block.py", "nth.eq(1)", "nth.eq(2)"),
    Fault("fetch", "short-bursts", "fetch/block.py", "(here >= before)", "(here == before)"),
    Fault("statistics", "rounding", "statistics/block.py", "cross.down + 2", "cross.down + 1"),
    Fault("planes", "rounding", "planes.py", "Cat(Const(1, 1), bias)", "Cat(Const(0, 1), bias)"),
    Fault("planes", "handshake", "mixer.py", "out.ready & ~pause[0]", "out.ready"),
    Fault("resample", "address", "resample.py", "y.before + 1 - odd_row", "y.before + odd_row"),
    Fault("resample", "handshake", "resample.py", "port.en.eq(advance)", "port.en.eq(1)"),
    Fault("resample", "lane", "resample.py", "x.eq(phase + step)", "x.eq(phase)"),
    Fault("orientation", "lane", "features/orientation.py", "2], above[k]", "2], above[0]"),
    Fault("orientation", "sign", "features/orientation.py", "[-1], centre[0])", "[0], centre[-1])"),
    Fault("normalise", "address", "features/normalise.py", "taps.all() & ~n.all()", "taps.all()"),
    Fault("histograms", "hazard", "features/histograms.py", "_IN_FLIGHT = 4", "_IN_FLIGHT = 3"),
    Fault("histograms", "fade", "features/histograms.py", "nothing if lane else less", "less"),
    Fault("histograms", "swap", "features/histograms.py", "nothing if lane else swap.", "swap."),
    Fault("likelihood", "sign", "features/likelihood.py", "Timed(cells)", "Timed(-cells)"),
    Fault("projection", "rounding", "features/projection.py", "eq(cells // 2)", "eq(0)"),
    Fault("projection", "gain", "features/projection.py", "channel < roles", "channel <= roles"),
    Fault("projection", "likelihood", "features/projection.py", "== roles.likelihood", "== 99"),
    Fault("features", "handshake", "features/block.py", "ready.eq(~last)", "ready.eq(1)"),
    Fault("fft", "rounding", "fft/stage.py", "Cat(v[: bits - 1], v[bits]).any()", "1"),
    Fault("fft", "sign", "fft/stage.py", "turns[1] = -turns[1]", "pass"),
    Fault("fft", "address", "fft/transform.py", "[*reversed(low)]", "[*low]"),
    Fault("correlate", "sign", "correlate.py", "conjugate=True", "conjugate=False"),
    Fault("peak", "tie", "peak.py", "(best - score.value)[-1]", "~(score.value - best)[-1]"),
    Fault("peak", "rounding", "peak.py", "(SHIFT.fraction) + b", "(SHIFT.fraction)"),
    Fault("peak", "prior", "peak.py", "Mux(self.anywhere, 1, v)", "v"),
    Fault("rival", "address", "peak.py", "(n > distance)", "(n >= distance)"),
    Fault("rival", "sign", "peak.py", "best.eq(-1 << config.word_bits - 1)", "best.eq(0)"),
    Fault("shift", "address", "shift.py", "(a == highest) | (b", "(a == highest) & (b"),
    Fault("size", "address", "size.py", "~n[:bits].all() & ", ""),
    Fault("size", "lane", "size.py", "range(lane, config.pairs,", "range(0, config.pairs,"),
    Fault("size", "sign", "size.py", "sub, forward, backward)", "sub, backward, forward)"),
    Fault("similarity", "likelihood", "similarity.py", "Mux(out, 0, v)", "v"),
    Fault("similarity", "address", "similarity.py", "n == end - 1", "n == end - 2"),
    Fault("similarity", "group", "similarity.py", "Mux(on, v, 0), ours", "v, ours"),
    Fault("similarity", "sign", "similarity.py", " ^ total[-1].replicate(len(high))", ""),
    Fault("template", "first", "admm/template.py", "valid & self.restart", "valid"),
    Fault("blend", "rounding", "lib/pipeline.py", "(v[bits - 1] if bits else 0)", "0"),
    Fault("train", "sign", "admm/train.py", "opposite[1], here[1]", "here[1], opposite[1]"),
    Fault("train", "overflow", "admm/train.py", " | relaxing.clamped()", ""),
    Fault("train", "last-overflow", "admm/train.py", " | finishing.clamped()", ""),
    Fault(
        "box_filter",
        "overflow",
        "lib/datapath.py",
        "real_over, imaginary_over)\n",
        "real_over, real_over)\n",
    ),
    Fault("filter", "handshake", "filter/sequencer.py", " & ~self.offering & ", " & "),
    Fault("filter", "first", "filter/state.py", "valid & self.restart", "valid"),
    Fault("filter", "rest", "filter/datapath.py", "_DRAINING = 63", "_DRAINING = 3"),
    Fault("filter", "learn", "filter/sequencer.py", "self.start & ~self.learn", "0"),
    Fault("filter", "train", "filter/sequencer.py", "stored & ~self.train)", "stored)"),
]


@pytest.mark.parametrize("fault", FAULTS, ids=str)
def test_the_bench_catches_it(fault, tmp_path):
    copy = shutil.copytree(SOURCE, tmp_path / SOURCE.name)
    (copy / fault.file).write_text(fault.planted())
    environment = {"PYTHONPATH": str(tmp_path), "COCOTB_MAX_FAILURES": "1"}
    arguments = [node(fault.block), "--tb=line", "--show-capture=no"]
    report = run_pytest(arguments, environment, capture_output=True, text=True).stdout
    # A design that fails to build, or a test that fails for another reason, proves nothing.
    assert re.search(r"BenchError: bench \w+ failed", report), f"not caught:\n{report}"


@pytest.mark.parametrize("block", dict.fromkeys(fault.block for fault in FAULTS))
def test_the_bench_passes_without_it(block):
    done = run_pytest([node(block), "--tb=line"], {}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
