# amaranth: UnusedElaboratable=no
"""The AXI4 write master."""

from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from bandtrack_hw.axi.bursts import BURST, BURST_BITS, REQUEST, BurstSplitter
from bandtrack_hw.axi.queue import BeatQueue
from bandtrack_hw.axi.signatures import (
    INCREMENTING,
    MEMORY_ADDRESS_BITS,
    NORMAL_UNCACHED,
    OKAY,
    write_signature,
)
from bandtrack_hw.lib.datapath import Flow
from bandtrack_hw.lib.formal import implies, invariant
from bandtrack_hw.lib.skid import Skid

_PLAN = data.StructLayout({"length": BURST_BITS, "allowed": 1})
_OWED_BITS = 5  # a new burst waits while half of 2**this are unanswered


class Writer(wiring.Component):
    """Writes the beats on `data` where `requests` say, which are as for `Reader`.

    `data` cannot be stalled. Once `room` has fallen, it takes `SLACK` more beats. A burst begins
    only when all its beats are here, so a slow sender never holds the bus. It sustains a beat a
    clock. `idle` is high when every request has been written and answered.

    Nothing outside [`base`, `limit`) is ever written. A burst with any byte outside is dropped with
    its beats, and sets `out_of_range`. A response other than OKAY sets `bus_error`. Change the
    bounds only while `idle`.

    `abort` discards all requests and beats, and clears both flags. Bursts that have begun must
    still end: hold `abort` until `idle`, and keep this block out of any reset that the bus does
    not share.
    """

    SLACK = 12

    def __init__(self, bus_bits: int, depth: int = 64) -> None:
        self._bus_bits, self._depth = bus_bits, depth
        super().__init__(
            {
                "requests": In(stream.Signature(REQUEST)),
                "data": In(Flow(bus_bits)),
                "room": Out(1),
                "axi": Out(write_signature(bus_bits)),
                "base": In(MEMORY_ADDRESS_BITS),
                "limit": In(MEMORY_ADDRESS_BITS),
                "abort": In(1),
                "idle": Out(1),
                "out_of_range": Out(1),
                "bus_error": Out(1),
            }
        )
        # What is on its way to the bus, which the proofs follow.
        self.port, self.plans = Skid(BURST), Skid(_PLAN)
        self.beats = Skid(data.StructLayout({"data": bus_bits, "last": 1}))
        self.sending, self.last, self.allowed = (
            Signal(name=name) for name in ("sending", "last", "allowed")
        )
        self.left = Signal(BURST_BITS, reset_less=True)
        self.owed = Signal(_OWED_BITS)

    def elaborate(self, platform: Any) -> Module:
        m, axi = Module(), self.axi
        draining, quiet = Signal(), Signal()
        splitter = BurstSplitter(self._bus_bits)
        m.submodules.splitter = ResetInserter(draining)(splitter)
        m.submodules.queue = queue = BeatQueue(self._bus_bits, self._depth)
        m.submodules.port = port = self.port
        m.submodules.plans = plans = self.plans
        wiring.connect(m, wiring.flipped(self.requests), splitter.i)

        # A burst claims its beats, and then goes to the bus and to the sender of beats at once.
        burst, stocked = splitter.o, Signal()
        unclaimed, owed = Signal(range(self._depth + 2)), self.owed
        may_issue = stocked & plans.i.ready & ~draining
        issue = burst.valid & burst.ready
        m.d.comb += [
            splitter.base.eq(self.base),
            splitter.limit.eq(self.limit),
            queue.i.valid.eq(self.data.valid & ~draining),
            queue.i.payload.eq(self.data.payload),
            queue.clear.eq(draining & quiet),
            burst.ready.eq(may_issue & port.i.ready),
            plans.i.valid.eq(issue),
            plans.i.payload.eq(Cat(burst.p.length, burst.p.allowed)),
            port.i.valid.eq(may_issue & burst.valid & burst.p.allowed),
            port.i.payload.eq(burst.payload),
            port.o.ready.eq(axi.awready),
            axi.awvalid.eq(port.o.valid),
            axi.awaddr.eq(port.o.p.address),
            axi.awlen.eq(port.o.p.length),
            axi.awsize.eq((self._bus_bits // 8).bit_length() - 1),
            axi.awburst.eq(INCREMENTING),
            axi.awcache.eq(NORMAL_UNCACHED),
            axi.bready.eq(1),
        ]
        sending = self._send(m, plans.o, queue.o)
        m.d.sync += [
            stocked.eq(burst.valid & ~issue & (unclaimed > burst.p.length) & ~owed[-1]),
            unclaimed.eq(unclaimed + queue.i.valid - Mux(issue, burst.p.length + 1, 0)),
            owed.eq(owed + (issue & burst.p.allowed) - axi.bvalid),
            quiet.eq(~issue & ~sending & (owed == 0)),
            self.room.eq(queue.level < self._depth - self.SLACK),
            draining.eq(self.abort | (draining & ~quiet)),
            self.idle.eq(quiet & (draining | splitter.empty & ~self.requests.valid)),
        ]
        with m.If(issue & ~burst.p.allowed):
            m.d.sync += self.out_of_range.eq(1)
        with m.If(axi.bvalid & (axi.bresp != OKAY)):
            m.d.sync += self.bus_error.eq(1)
        with m.If(draining):
            m.d.sync += [s.eq(0) for s in (stocked, unclaimed, self.out_of_range, self.bus_error)]
        invariant(
            m,
            platform,
            implies(port.o.valid, splitter.is_lawful(port.o.payload)),
            implies(~port.i.ready, splitter.is_lawful(BURST(port.spare))),
            owed <= 1 << _OWED_BITS - 1,
            implies(stocked, ~owed[-1]),
            implies(self.sending, self.last == (self.left == 0)),
            implies(quiet, ~sending & ~owed.any()),
            implies(self.idle, quiet & splitter.empty),
        )
        return m

    def _send(self, m: Module, plans: stream.Interface, beats: stream.Interface) -> Value:
        """Sends or drops each planned burst's beats. Returns whether any are left."""
        m.submodules.beats = out = self.beats
        sending, last, allowed, left = self.sending, self.last, self.allowed, self.left
        taken = beats.valid & beats.ready
        m.d.comb += [
            beats.ready.eq(sending & out.i.ready),
            plans.ready.eq(~sending | taken & last),
            out.i.valid.eq(sending & allowed & beats.valid),
            out.i.payload.eq(Cat(beats.payload, last)),
            out.o.ready.eq(self.axi.wready),
            self.axi.wvalid.eq(out.o.valid),
            self.axi.wdata.eq(out.o.p.data),
            self.axi.wlast.eq(out.o.p.last),
            self.axi.wstrb.eq(-1),
        ]
        with m.If(plans.ready):
            m.d.sync += [sending.eq(plans.valid), allowed.eq(plans.p.allowed)]
            m.d.sync += [left.eq(plans.p.length), last.eq(plans.p.length == 0)]
        with m.Elif(taken):
            m.d.sync += [left.eq(left - 1), last.eq(left == 1)]
        return sending | plans.valid
