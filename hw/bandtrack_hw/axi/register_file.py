"""The AXI4-Lite slave of a register map."""

from typing import Any

from amaranth import Cat, Module, Mux, Shape, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bandtrack_firmware.register_map import (
    ADDRESS_BITS,
    WORD_BITS,
    Access,
    Register,
    RegisterMap,
    Table,
)
from bandtrack_hw.axi.signatures import OKAY, SLAVE_ERROR, lite_signature
from bandtrack_hw.lib.formal import implies, invariant

_BYTE_BITS = 2
# Registers to one stage of the read multiplexer, which keeps it to two levels of LUTs.
_READ_GROUP = 8


class RegisterFile(wiring.Component):
    """The registers of `layout` behind the port `axi`.

    Each register is a member of its own name: a number, or a struct of its fields. Read-only ones
    are inputs. Each table is a write port with `addr`, `data` and `en`. All outputs are registered.

    A write has taken effect by the time of its response. A write of less than a word is refused
    with SLVERR. Unmapped addresses read as zero and ignore writes. One read and one write are
    served at a time, each in five clocks or fewer.
    """

    def __init__(self, layout: RegisterMap) -> None:
        self._layout = layout
        members = {"axi": In(lite_signature())}
        for register in layout.registers:
            flow = In if register.access is Access.READ else Out
            members[register.name] = flow(_shape(register))
        for table in layout.tables:
            members[table.name] = Out(_write_port(table))
        super().__init__(members)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        self._serve_writes(m, platform)
        self._serve_reads(m, platform)
        return m

    def _serve_writes(self, m: Module, platform: Any) -> None:
        axi = self.axi
        index = Signal(ADDRESS_BITS - _BYTE_BITS, reset_less=True)
        word = Signal(WORD_BITS, reset_less=True)
        have_address, have_word, whole, answered, decoded = (Signal() for _ in range(5))
        m.d.comb += [axi.awready.eq(~have_address), axi.wready.eq(~have_word)]
        with m.If(axi.awvalid & axi.awready):
            m.d.sync += [have_address.eq(1), index.eq(axi.awaddr[_BYTE_BITS:])]
        with m.If(axi.wvalid & axi.wready):
            m.d.sync += [have_word.eq(1), word.eq(axi.wdata), whole.eq(axi.wstrb.all())]

        begin = have_address & have_word & ~answered
        m.d.sync += decoded.eq(begin)
        with m.If(begin):
            m.d.sync += answered.eq(1)
        with m.If(decoded):
            m.d.sync += [axi.bvalid.eq(1), axi.bresp.eq(Mux(whole, OKAY, SLAVE_ERROR))]
        with m.If(axi.bvalid & axi.bready):
            m.d.sync += [flag.eq(0) for flag in (axi.bvalid, have_address, have_word, answered)]
        invariant(
            m,
            platform,
            implies(answered, have_address & have_word),
            implies(decoded, answered & ~axi.bvalid),
            implies(axi.bvalid, answered),
        )

        for position, register in enumerate(self._layout.registers):
            if register.access is Access.READ:
                continue
            target = Value.cast(getattr(self, register.name))
            chosen = Signal(name=f"write_{register.name}")
            m.d.sync += chosen.eq(begin & whole & (index == position))
            with m.If(chosen):
                m.d.sync += target.eq(word)
            if register.access is Access.PULSE:
                with m.Else():
                    m.d.sync += target.eq(0)

        for table in self._layout.tables:
            port = getattr(self, table.name)
            window = self._layout.offsets[table.name] >> _BYTE_BITS + table.index_bits
            inside = (index[table.index_bits :] == window) & (port.addr < table.depth)
            m.d.comb += [port.addr.eq(index), port.data.eq(word)]
            m.d.sync += port.en.eq(begin & whole & inside)

    def _serve_reads(self, m: Module, platform: Any) -> None:
        axi = self.axi
        index = Signal(ADDRESS_BITS - _BYTE_BITS, reset_less=True)
        busy, steps = Signal(), Signal(3)
        m.d.comb += axi.arready.eq(~busy)
        m.d.sync += steps.eq(Cat(axi.arvalid & axi.arready, steps))
        with m.If(axi.arvalid & axi.arready):
            m.d.sync += [busy.eq(1), index.eq(axi.araddr[_BYTE_BITS:])]

        terms = []
        for position, register in enumerate(self._layout.registers):
            if register.access is not Access.PULSE:
                chosen = Signal(name=f"read_{register.name}", reset_less=True)
                m.d.sync += chosen.eq(index == position)
                terms.append(Mux(chosen, Value.cast(getattr(self, register.name)).as_unsigned(), 0))
        groups = []
        for first in range(0, len(terms), _READ_GROUP):
            groups.append(Signal(WORD_BITS, name=f"read_group_{first}", reset_less=True))
            m.d.sync += groups[-1].eq(_either(terms[first : first + _READ_GROUP]))

        with m.If(steps[-1]):
            m.d.sync += [axi.rvalid.eq(1), axi.rdata.eq(_either(groups))]
        with m.If(axi.rvalid & axi.rready):
            m.d.sync += [axi.rvalid.eq(0), busy.eq(0)]
        invariant(m, platform, sum(steps) + axi.rvalid == busy)


def _either(values: list[Value]) -> Value:
    return values[0] if len(values) == 1 else values[0] | _either(values[1:])


def _shape(register: Register) -> Any:
    if not register.fields:
        return Shape(register.width, register.signed)
    return data.StructLayout({f.name: Shape(f.width, f.signed) for f in register.fields})


def _write_port(table: Table) -> wiring.Signature:
    return wiring.Signature(
        {"addr": Out(table.index_bits), "data": Out(Shape(table.width, table.signed)), "en": Out(1)}
    )
