# amaranth: UnusedElaboratable=no
"""The video input's parts, joined to a write master."""

from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bandtrack_firmware.register_map import WORD_BITS
from bandtrack_hw.axi import Writer
from bandtrack_hw.axi.bursts import BURST_BEATS, BURST_BITS
from bandtrack_hw.axi.queue import BeatQueue
from bandtrack_hw.axi.signatures import MEMORY_ADDRESS_BITS
from bandtrack_hw.camera.framing import Framing
from bandtrack_hw.camera.ring import Ring
from bandtrack_hw.lib.pipeline import delay
from bandtrack_hw.lib.ports import forward

_BURSTS = 16  # that may wait for the writer
_BURSTS_SLACK = 4  # that may still come once there is no room
_TALLY_BITS = 6  # counts more bursts than can be on their way
_SHARED = (
    ("video", "beats", "lines", "size"),
    ("stride", "frames", "pin", "fresh", "pinned_place", "pinned_frame"),
    ("axi", "base", "limit", "abort", "idle", "out_of_range", "bus_error"),
)


class Camera(wiring.Component):
    """From `start` until `abort`, writes `video` to a ring at `base`, and offers it on `frames`.

    It takes a beat a clock, with no gap between lines or frames, and `tready` is always high.
    `depth` words can wait for the memory. A frame is offered once all its writes are answered.
    `seen` counts the frames that began, and so numbers them from 1. Each is in the end taken from
    `frames`, or counted as `spoilt` (its shape was wrong) or `dropped` (the memory was too slow,
    or a newer one came first). After a fault of the writer no frame is offered.

    `Framing`, `Ring` and `Writer` describe the other ports. Set them before `start`.
    """

    def __init__(self, bus_bits: int, depth: int = 128) -> None:
        self._word_bytes = bus_bits // 8
        self._parts = Framing(bus_bits), Ring(), Writer(bus_bits, depth)
        parts: tuple[wiring.Component, ...] = self._parts
        self._shared = [
            {name: part.signature.members[name] for name in names}
            for part, names in zip(parts, _SHARED, strict=True)
        ]
        super().__init__(
            {
                "start": In(1),
                "running": Out(1),
                **{name: Out(WORD_BITS) for name in ("seen", "dropped", "spoilt")},
                **{name: member for members in self._shared for name, member in members.items()},
            }
        )

    def elaborate(self, platform: Any) -> Module:
        outer, m = Module(), Module()
        framing, ring, writer = self._parts
        outer.submodules.writer, outer.submodules.work = writer, ResetInserter(self.abort)(m)
        m.submodules.framing, m.submodules.ring = framing, ring
        for part, members in zip(self._parts, self._shared, strict=True):
            forward(outer, self, part, members)

        # A frame that has lost a word writes no more.
        room, overrun = Signal(), Signal()
        intact = framing.start | ~overrun
        written = framing.words.valid & intact & room
        m.d.comb += [
            framing.enable.eq(self.running),
            ring.close.eq(framing.whole & written & ring.may_close),
            ring.number.eq(self.seen),
        ]
        m.d.sync += [
            self.running.eq(self.running | self.start),
            overrun.eq(~intact | framing.words.valid & ~room),
            writer.data.valid.eq(written),
            writer.data.payload.eq(framing.words.payload),
            self.seen.eq(self.seen + framing.start),
            self.spoilt.eq(self.spoilt + framing.spoilt),
            self.dropped.eq(self.dropped + delay(m, (framing.whole & ~ring.close) + ring.missed)),
        ]
        closed = delay(m, ring.close)
        self._await_answers(m, self._request(m, written, closed, room), closed)
        return outer

    def _request(self, m: Module, written: Value, closed: Value, room: Signal) -> Value:
        """Asks for a burst once its words are with the writer, so a frame may end at any word.

        Returns a pulse for each. Places are aligned, so the writer never splits one.
        """
        framing, ring, writer = self._parts
        words, offset = Signal(BURST_BITS + 1), Signal(MEMORY_ADDRESS_BITS)
        m.submodules.bursts = bursts = BeatQueue(len(offset) + len(words), _BURSTS)
        asks = words[-1] | closed | framing.start & words.any()
        m.d.sync += [
            words.eq(Mux(asks, 0, words) + written),
            bursts.i.valid.eq(asks),
            bursts.i.payload.eq(Cat((self.base + offset)[: len(offset)], words)),
            room.eq(writer.room & (bursts.level < _BURSTS - _BURSTS_SLACK)),
        ]
        with m.If(framing.start):
            m.d.sync += offset.eq(ring.offset)
        with m.Elif(words[-1]):
            m.d.sync += offset.eq(offset + BURST_BEATS * self._word_bytes)
        m.d.comb += [
            writer.requests.valid.eq(bursts.o.valid),
            writer.requests.payload.eq(bursts.o.payload),
            bursts.o.ready.eq(writer.requests.ready),
        ]
        return asks

    def _await_answers(self, m: Module, asks: Value, closed: Value) -> None:
        """The memory answers in order, so a frame has landed when its last burst has."""
        _, ring, writer = self._parts
        asked, answered, awaited = (Signal(_TALLY_BITS) for _ in range(3))
        landing = Signal()
        arrives = landing & (answered == awaited)
        m.d.sync += [
            asked.eq(asked + asks),
            answered.eq(answered + writer.axi.bvalid),
            landing.eq(closed | landing & ~arrives),
            ring.landed.eq(arrives & ~writer.bus_error & ~writer.out_of_range),
        ]
        with m.If(closed):
            m.d.sync += awaited.eq(asked + 1)
