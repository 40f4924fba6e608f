"""A bench for the small block of test_runner.py."""

import cocotb

from bandtrack_sim.bench import Bench, parameters


@cocotb.test()
@cocotb.parametrize(gaps=[0.0, 0.4], stalls=[0.0, 0.4])
async def negates(dut, gaps, stalls):
    bench = await Bench.start(dut)
    source, sink = bench.source("i", gaps), bench.sink("o", stalls)
    pairs = parameters()["pairs"]
    source.send({"pair": pair, "last": 1} for pair in pairs)
    expected = [{"pair": [-a, -b], "last": 1} for a, b in pairs]
    assert await sink.receive(len(pairs), patience=100) == expected
    if not gaps and not stalls:
        assert sink.cycles == [cycle + 1 for cycle in source.cycles]
    await bench.finish()
