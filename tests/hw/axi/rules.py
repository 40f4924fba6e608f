# amaranth: UnusedElaboratable=no
"""The rules of the core's two AXI ports, stated on their pins, as designs for SymbiYosys.

Every input is free in every clock, the reset too, but for what is assumed here.
"""

import sys
from functools import partial

from amaranth import Assert, Assume, Cat, ClockDomain, Module, Mux, Signal, Value
from amaranth.back import rtlil
from amaranth.hdl import Fragment
from amaranth.lib.wiring import In

from bandtrack_firmware.registers import REGISTERS
from bandtrack_hw.axi import Reader, RegisterFile
from bandtrack_hw.lib.formal import implies, invariant

AXI3_BEATS = 16
PAGE_BITS = 12
INCREMENTING = 0b01
# The memory accepts no address while it owes more beats than this: ten whole bursts.
MOST_OWED = 160
ANSWER_CLOCKS = 4


def past(m, value, **options):
    held = Signal(len(value), **options)
    m.d.sync += held.eq(value)
    return held


def holds_until_taken(m, valid, ready, *payload):
    unchanged = Cat(payload) == past(m, Cat(payload))
    m.d.comb += Assert(implies(past(m, valid & ~ready), valid & unchanged))


def quiet_after_reset(m, domain, *valids):
    m.d.comb += Assert(implies(past(m, domain.rst, reset_less=True), ~Cat(valids).any()))


def read_port(m, domain, platform, bus_bits):
    m.submodules.reader = reader = Reader(bus_bits)
    axi, size = reader.axi, bus_bits // 8
    fields = axi.arid, axi.araddr, axi.arlen, axi.arsize, axi.arburst, axi.arcache, axi.arprot
    holds_until_taken(m, axi.arvalid, axi.arready, *fields)
    quiet_after_reset(m, domain, axi.arvalid)

    owed, bounds = Signal.like(reader.owed), Cat(reader.base, reader.limit)
    accepted = axi.arvalid & axi.arready
    m.d.sync += owed.eq(owed + Mux(accepted, axi.arlen + 1, 0) - axi.rvalid)
    last_byte = axi.araddr + ((axi.arlen + 1) * size - 1).as_unsigned()
    m.d.comb += [
        Assume(implies(axi.rvalid, owed != 0)),
        Assume(implies(axi.arready, owed <= MOST_OWED)),
        Assume(reader.idle | (bounds == past(m, bounds, reset_less=True))),
        Assert(axi.rready),
        Assert((axi.arburst == INCREMENTING) & (1 << axi.arsize == size)),
        Assert(implies(axi.arvalid, (axi.arlen < AXI3_BEATS) & (axi.araddr % size == 0))),
        Assert(implies(axi.arvalid, axi.araddr[PAGE_BITS:] == last_byte[PAGE_BITS:])),
        Assert(implies(axi.arvalid, (axi.araddr >= reader.base) & (last_byte < reader.limit))),
        # So a buffer may be freed once the reader is idle.
        Assert(implies(reader.idle, ~axi.arvalid & (owed == 0))),
    ]
    invariant(m, platform, owed == reader.owed, owed <= MOST_OWED + AXI3_BEATS)
    return reader


def answers_each_once(m, valid, ready, *requests):
    """A response comes after all its `requests`, which are (valid, ready) pairs, and promptly."""
    held = Signal(len(requests))
    answered = valid & ready
    m.d.sync += held.eq(Mux(answered, 0, held) | Cat(asks & takes for asks, takes in requests))
    waited = Signal(range(ANSWER_CLOCKS + 2))
    m.d.sync += waited.eq(Mux(held.all() & ~valid, waited + 1, 0))
    m.d.comb += [
        Assert(Cat(takes for _, takes in requests) == ~held),
        Assert(implies(valid, held.all())),
        Assert(waited <= ANSWER_CLOCKS),
    ]


def lite_port(m, domain, platform):
    m.submodules.registers = registers = RegisterFile(REGISTERS)
    axi = registers.axi
    holds_until_taken(m, axi.bvalid, axi.bready, axi.bresp)
    holds_until_taken(m, axi.rvalid, axi.rready, axi.rdata, axi.rresp)
    quiet_after_reset(m, domain, axi.bvalid, axi.rvalid)
    writes = (axi.awvalid, axi.awready), (axi.wvalid, axi.wready)
    answers_each_once(m, axi.bvalid, axi.bready, *writes)
    answers_each_once(m, axi.rvalid, axi.rready, (axi.arvalid, axi.arready))
    return registers


RULES = {
    "read-64": partial(read_port, bus_bits=64),
    "read-128": partial(read_port, bus_bits=128),
    "lite": lite_port,
}


def design(name, platform=None):
    """RTLIL whose only ports are the block's inputs. `platform` may add the inner invariants."""
    m = Module()
    m.domains.sync = domain = ClockDomain()
    block = RULES[name](m, domain, platform)
    members = block.signature.flatten(block)
    inputs = [Value.cast(value) for _, member, value in members if member.flow == In]
    ports = [domain.clk, domain.rst, *inputs]
    return rtlil.convert(Fragment.get(m, platform), ports=ports)


if __name__ == "__main__":
    sys.stdout.write(design(*sys.argv[1:]))
