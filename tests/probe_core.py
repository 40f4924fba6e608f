"""The HDL of the probe, apart so that a test can show that a warm start needs no Amaranth."""

from amaranth import Module, Signal
from amaranth.lib import wiring

from bandtrack_hw.axi import Reader, RegisterFile, lite_signature, read_signature
from tests.probe import IDENTITY, REGISTERS


class Probe(wiring.Component):
    def __init__(self, bus_bits):
        self.bus_bits = bus_bits
        super().__init__(
            {"control": wiring.In(lite_signature()), "frame0": wiring.Out(read_signature(bus_bits))}
        )

    def elaborate(self, platform):
        m = Module()
        m.submodules.registers = registers = RegisterFile(REGISTERS)
        m.submodules.reader = reader = Reader(self.bus_bits)
        wiring.connect(m, wiring.flipped(self.control), registers.axi)
        wiring.connect(m, wiring.flipped(self.frame0), reader.axi)
        left, status = Signal(16), registers.status
        m.d.comb += [
            registers.identity.eq(IDENTITY),
            reader.base.eq(registers.base),
            reader.limit.eq(registers.limit),
            reader.abort.eq(registers.command.stop),
            reader.requests.valid.eq(registers.command.start),
            reader.requests.p.address.eq(registers.base),
            reader.requests.p.beats.eq(registers.job.beats),
            reader.data.ready.eq(1),
            status.idle.eq(reader.idle),
            status.out_of_range.eq(reader.out_of_range),
            status.bus_error.eq(reader.bus_error),
        ]
        with m.If(registers.weights.en):
            m.d.sync += registers.weight.eq(registers.weights.data)
        with m.If(left != 0):
            m.d.sync += registers.cycles.eq(registers.cycles + 1)
        with m.If(reader.data.valid):
            words = (reader.data.payload.word_select(i, 32) for i in range(self.bus_bits // 32))
            m.d.sync += registers.total.eq(registers.total + sum(words))
            m.d.sync += [left.eq(left - 1), status.done.eq(left == 1)]
        with m.If(registers.command.start):
            m.d.sync += [left.eq(registers.job.beats), registers.total.eq(registers.job.bias)]
            m.d.sync += [status.done.eq(0), registers.cycles.eq(0)]
        return m
