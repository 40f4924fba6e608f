"""The AXI4 read master."""

from typing import Any

from amaranth import Module, Mux, ResetInserter, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from bandtrack_hw.axi.bursts import BURST, BURST_BEATS, BURST_BITS, REQUEST, BurstSplitter
from bandtrack_hw.axi.queue import BeatQueue
from bandtrack_hw.axi.signatures import (
    INCREMENTING,
    MEMORY_ADDRESS_BITS,
    NORMAL_UNCACHED,
    OKAY,
    read_signature,
)
from bandtrack_hw.lib.formal import PROVING, implies, invariant
from bandtrack_hw.lib.skid import Skid

# Every beat has a place in the queue before it is asked for, so RREADY never falls.
_QUEUE_BEATS = 128
# The count of places taken is two clocks stale when it is used, so three bursts must still fit.
_MOST_RESERVED = _QUEUE_BEATS - 3 * BURST_BEATS


class Reader(wiring.Component):
    """Reads memory for a stream of requests.

    `requests` carries a byte `address`, whose bits below a beat are ignored, and a count of
    `beats`, which may be 0. `data` gives those beats in order, the lowest address in the lowest
    byte. It sustains a beat a clock at a memory latency of up to 64 clocks, if the memory takes
    enough bursts at once to cover that, and adds `LATENCY` clocks to the memory's own.

    Nothing outside [`base`, `limit`) is ever read. A burst with any byte outside gives zeros, so
    that the consumer keeps in step, and sets `out_of_range`. A response other than OKAY sets
    `bus_error`. Change the bounds only while `idle`.

    `abort` discards all requests and data, and clears both flags. Reads that are on the bus must
    still return, and requests are discarded until they have: hold `abort` until `idle`, and keep
    this block out of any reset that the bus does not share.
    """

    LATENCY = 9

    def __init__(self, bus_bits: int) -> None:
        if bus_bits not in (64, 128):
            raise ValueError(f"the bus is 64 or 128 bits wide, not {bus_bits}")
        self._bus_bits = bus_bits
        super().__init__(
            {
                "requests": In(stream.Signature(REQUEST)),
                "data": Out(stream.Signature(bus_bits)),
                "axi": Out(read_signature(bus_bits)),
                "base": In(MEMORY_ADDRESS_BITS),
                "limit": In(MEMORY_ADDRESS_BITS),
                "abort": In(1),
                "idle": Out(1),
                "out_of_range": Out(1),
                "bus_error": Out(1),
            }
        )
        # The beats that the memory owes, by this block's own count. Only proofs drive or read it.
        self.owed = Signal(range(_QUEUE_BEATS + 1))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        axi = self.axi
        draining = Signal()
        splitter = BurstSplitter(self._bus_bits)
        m.submodules.splitter = ResetInserter(draining)(splitter)
        m.submodules.port = port = Skid(BURST)
        wiring.connect(m, wiring.flipped(self.requests), splitter.i)
        m.d.comb += [
            splitter.base.eq(self.base),
            splitter.limit.eq(self.limit),
            port.i.payload.eq(splitter.o.payload),
            port.o.ready.eq(axi.arready),
            axi.arvalid.eq(port.o.valid),
            axi.araddr.eq(port.o.p.address),
            axi.arlen.eq(port.o.p.length),
            axi.arsize.eq((self._bus_bits // 8).bit_length() - 1),
            axi.arburst.eq(INCREMENTING),
            axi.arcache.eq(NORMAL_UNCACHED),
            axi.rready.eq(1),
        ]

        # A burst goes to the bus, or else becomes a debt of zeros.
        burst, room, owing = splitter.o, Signal(), Signal()
        zeros = Signal(BURST_BITS, reset_less=True)
        may_issue = room & ~owing & ~draining
        issue = burst.valid & burst.ready
        m.d.comb += [
            burst.ready.eq(may_issue & port.i.ready),
            port.i.valid.eq(may_issue & burst.valid & burst.p.allowed),
        ]

        # Beats that are on the bus, and beats that have a place in the queue.
        pending, reserved = Signal(range(_QUEUE_BEATS + 1)), Signal(range(_QUEUE_BEATS + 1))
        issued, asked = Signal(BURST_BITS + 1), Signal(BURST_BITS + 1)
        arrived, taken, quiet = Signal(), Signal(), Signal()
        m.d.sync += [
            issued.eq(Mux(issue, burst.p.length + 1, 0)),
            asked.eq(Mux(issue & burst.p.allowed, burst.p.length + 1, 0)),
            arrived.eq(axi.rvalid),
            taken.eq(self.data.valid & self.data.ready),
            pending.eq(pending + asked - arrived),
            reserved.eq(reserved + issued - taken),
            room.eq(reserved <= _MOST_RESERVED),
            quiet.eq((pending == 0) & (asked == 0) & ~port.i.valid),
        ]

        # Zeros wait for the reads before them, which keeps the data in order.
        paying = owing & quiet
        with m.If(issue & ~burst.p.allowed):
            m.d.sync += [owing.eq(1), zeros.eq(burst.p.length), self.out_of_range.eq(1)]
        with m.Elif(paying):
            m.d.sync += [owing.eq(zeros != 0), zeros.eq(zeros - 1)]
        with m.If(axi.rvalid & (axi.rresp != OKAY)):
            m.d.sync += self.bus_error.eq(1)

        m.submodules.queue = queue = BeatQueue(self._bus_bits, _QUEUE_BEATS)
        wiring.connect(m, queue.o, wiring.flipped(self.data))
        beat, push = Signal(self._bus_bits, reset_less=True), queue.i.valid
        m.d.sync += [beat.eq(Mux(axi.rvalid, axi.rdata, 0)), push.eq(axi.rvalid | paying)]
        m.d.comb += [queue.i.payload.eq(beat), queue.clear.eq(draining)]

        m.d.sync += draining.eq(self.abort | (draining & ~quiet))
        with m.If(draining):
            cleared = (owing, push, issued, taken, reserved, self.out_of_range, self.bus_error)
            m.d.sync += [signal.eq(0) for signal in cleared]
        empty = splitter.empty & ~self.requests.valid & (issued == 0) & (reserved == 0)
        m.d.sync += self.idle.eq(quiet & (draining | empty))

        if platform == PROVING:
            spare, full = BURST(port.spare), ~port.i.ready
            waiting = Mux(axi.arvalid, axi.arlen + 1, 0) + Mux(full, spare.length + 1, 0)
            m.d.comb += self.owed.eq(pending + asked - arrived - waiting)
            invariant(m, platform, implies(full, axi.arvalid & splitter.is_lawful(spare)))
        return m
