# amaranth: UnusedElaboratable=no
"""The rules of the core's AXI ports, stated on their pins, as designs for SymbiYosys.

Every input is free in every clock, the reset too, but for what is assumed here.
"""

import sys
from functools import partial

from amaranth import Array, Assert, Assume, Cat, ClockDomain, Module, Mux, Signal, Value
from amaranth.back import rtlil
from amaranth.hdl import Fragment
from amaranth.lib.wiring import In

from bandtrack_firmware.registers import REGISTERS
from bandtrack_hw.axi import Reader, RegisterFile, Writer
from bandtrack_hw.lib.formal import PROVING, implies, invariant

AXI3_BEATS = 16
PAGE_BITS = 12
INCREMENTING = 0b01
# The memory accepts no address while it owes more beats than this: ten whole bursts.
MOST_OWED = 160
ANSWER_CLOCKS = 4
# Bursts are numbered modulo 2**6, and the lengths of the latest eight are kept.
NUMBER_BITS, KEPT_BITS = 6, 3


def past(m, value, **options):
    held = Signal(len(value), **options)
    m.d.sync += held.eq(value)
    return held


def holds_until_taken(m, valid, ready, *payload):
    unchanged = Cat(payload) == past(m, Cat(payload))
    m.d.comb += Assert(implies(past(m, valid & ~ready), valid & unchanged))


def quiet_after_reset(m, domain, *valids):
    m.d.comb += Assert(implies(past(m, domain.rst, reset_less=True), ~Cat(valids).any()))


def address_channel(m, domain, master, prefix, beat_bytes):
    names = "id", "addr", "len", "size", "burst", "cache", "prot"
    fields = [getattr(master.axi, prefix + name) for name in names]
    valid, ready = (getattr(master.axi, prefix + name) for name in ("valid", "ready"))
    holds_until_taken(m, valid, ready, *fields)
    quiet_after_reset(m, domain, valid)
    _, address, length, size, burst, *_ = fields
    bounds = Cat(master.base, master.limit)
    last_byte = address + ((length + 1) * beat_bytes - 1).as_unsigned()
    m.d.comb += [
        Assume(master.idle | (bounds == past(m, bounds, reset_less=True))),
        Assert((burst == INCREMENTING) & (1 << size == beat_bytes)),
        Assert(implies(valid, (length < AXI3_BEATS) & (address % beat_bytes == 0))),
        Assert(implies(valid, address[PAGE_BITS:] == last_byte[PAGE_BITS:])),
        Assert(implies(valid, (address >= master.base) & (last_byte < master.limit))),
    ]


def read_port(m, domain, platform, bus_bits):
    m.submodules.reader = reader = Reader(bus_bits)
    address_channel(m, domain, reader, "ar", bus_bits // 8)
    axi, owed = reader.axi, Signal.like(reader.owed)
    accepted = axi.arvalid & axi.arready
    m.d.sync += owed.eq(owed + Mux(accepted, axi.arlen + 1, 0) - axi.rvalid)
    m.d.comb += [
        Assume(implies(axi.rvalid, owed != 0)),
        Assume(implies(axi.arready, owed <= MOST_OWED)),
        Assert(axi.rready),
        # So a buffer may be freed once the reader is idle.
        Assert(implies(reader.idle, ~axi.arvalid & (owed == 0))),
    ]
    invariant(m, platform, owed == reader.owed, owed <= MOST_OWED + AXI3_BEATS)
    return reader


def tally(m, event):
    total = Signal(NUMBER_BITS)
    m.d.sync += total.eq(total + event)
    return total


def between(earlier, later):
    return (later - earlier)[:NUMBER_BITS]


def write_port(m, domain, platform, bus_bits, depth):
    """Either of AW and W may lead, so both are held to one list of the bursts' lengths."""
    m.submodules.writer = writer = Writer(bus_bits, depth)
    address_channel(m, domain, writer, "aw", bus_bits // 8)
    axi, entry = writer.axi, writer.port.i
    holds_until_taken(m, axi.wvalid, axi.wready, axi.wdata, axi.wstrb, axi.wlast)
    quiet_after_reset(m, domain, axi.wvalid)

    listed, addressed = tally(m, entry.valid & entry.ready), tally(m, axi.awvalid & axi.awready)
    sent, answered = tally(m, axi.wvalid & axi.wready & axi.wlast), tally(m, axi.bvalid)
    lengths, beat = Array(Signal(range(AXI3_BEATS)) for _ in range(1 << KEPT_BITS)), Signal(8)

    def length(number):
        return lengths[number[:KEPT_BITS]]

    with m.If(entry.valid & entry.ready):
        m.d.sync += length(listed).eq(entry.p.length)
    with m.If(axi.wvalid & axi.wready):
        m.d.sync += beat.eq(Mux(axi.wlast, 0, beat + 1))
    m.d.comb += [
        Assume(implies(axi.bvalid, (answered != addressed) & (answered != sent))),
        Assert(axi.bready & axi.wstrb.all()),
        *(Assert(between(number, listed) < len(lengths)) for number in (addressed, sent)),
        Assert(implies(axi.awvalid, (addressed != listed) & (axi.awlen == length(addressed)))),
        Assert(implies(axi.wvalid, (sent != listed) & (axi.wlast == (beat == length(sent))))),
        # So a buffer may be read, or freed, once the writer is idle.
        Assert(implies(writer.idle, ~axi.awvalid & ~axi.wvalid & (answered == listed))),
    ]
    invariant(
        m,
        platform,
        writer.owed == between(answered, listed),
        *(between(number, listed) <= writer.owed for number in (addressed, sent)),
        *(skid.o.valid | skid.i.ready for skid in (writer.port, writer.plans, writer.beats)),
        *(implies(full, burst.allowed) for full, burst in waiting(writer.port)),
        *bursts_in_order(writer.port, addressed, listed, length),
        *beats_in_order(writer, sent, beat, listed, length),
    )
    if platform != PROVING:
        narrow_search(m, domain, writer)
    return writer


def narrow_search(m, domain, writer):
    """One run is enough to show a fault, and a solver finds it far sooner among few."""
    request, asked, limit = writer.requests, Signal(), 1 << PAGE_BITS
    m.d.sync += asked.eq(asked | writer.idle)
    m.d.comb += [
        Assume(~domain.rst & ~writer.abort & writer.data.valid & (writer.data.payload == 0)),
        Assume((writer.base == 0) & (writer.limit == Mux(asked | writer.idle, limit, 0))),
        Assume(request.valid == (writer.idle & ~asked)),
        Assume(request.p.address.matches(0, limit) & (request.p.beats <= 2)),
    ]


def waiting(skid):
    """Its two places, oldest first: whether each is full, and what it holds."""
    return (skid.o.valid, skid.o.payload), (~skid.i.ready, skid.o.payload.shape()(skid.spare))


def bursts_in_order(skid, number, stop, length):
    """The allowed bursts in `skid` are those from `number` to `stop`."""
    for full, burst in waiting(skid):
        yield implies(full & burst.allowed, burst.length == length(number))
        number = number + (full & burst.allowed)
    yield between(number, stop) == 0


def beats_in_order(writer, number, beat, stop, length):
    """From that beat of that burst, the rest are at the port, or being sent, or planned."""
    for full, held in waiting(writer.beats):
        yield implies(full, (beat <= length(number)) & (held.last == (beat == length(number))))
        number, beat = number + (full & held.last), Mux(full & held.last, 0, beat + full)
    sending = writer.sending & writer.allowed
    yield Mux(sending, beat + writer.left == length(number), beat == 0)
    yield from bursts_in_order(writer.plans, number + sending, stop, length)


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
    "write-64": partial(write_port, bus_bits=64, depth=64),
    "write-128": partial(write_port, bus_bits=128, depth=128),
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
