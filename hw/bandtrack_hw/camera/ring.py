"""Who has which frame of the camera's ring."""

from typing import Any

from amaranth import Array, Cat, Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from bandtrack_firmware.register_map import WORD_BITS
from bandtrack_firmware.registers import RING_ALIGNMENT, RING_FRAMES
from bandtrack_hw.axi.signatures import MEMORY_ADDRESS_BITS
from bandtrack_hw.lib.pipeline import delay
from bandtrack_hw.scheduler.jobs import CAMERA_FRAME

_LOW_BITS = RING_ALIGNMENT.bit_length() - 1
_CHOOSING = 3  # clocks from a change of places until the spare one is known


class Ring(wiring.Component):
    """Hands on places, `stride` bytes apart. With one for each role, the camera always has one.

        filling -> landing -> newest -> tracked, until `frames` is next taken
                                     -> pinned, until the next `pin`

    The camera writes at `offset`. While `may_close`, `close` moves it on, and the frame, whose
    `number` comes a clock later, becomes the newest on `landed`. `frames` offers that once, and
    `missed` pulses if it is replaced first. `fresh` says that it has not been pinned.
    """

    def __init__(self) -> None:
        super().__init__(
            {
                "stride": In(MEMORY_ADDRESS_BITS),
                "offset": Out(MEMORY_ADDRESS_BITS),
                "may_close": Out(1),
                "close": In(1),
                "number": In(WORD_BITS),
                "landed": In(1),
                "frames": Out(stream.Signature(CAMERA_FRAME)),
                "missed": Out(1),
                "pin": In(1),
                "fresh": Out(1),
                "pinned_place": Out(range(RING_FRAMES), init=1),
                "pinned_frame": Out(WORD_BITS),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, frames = Module(), self.frames
        filling, landing, spare, chosen = (Signal(range(RING_FRAMES)) for _ in range(4))
        newest, tracked = (Signal(range(RING_FRAMES), init=1) for _ in range(2))
        in_use = Cat(
            Cat(role == place for role in (filling, newest, tracked, self.pinned_place)).any()
            for place in range(RING_FRAMES)
        )
        free = delay(m, ~in_use)
        for place in range(RING_FRAMES):
            with m.If(free[place]):
                m.d.sync += chosen.eq(place)

        offsets = self._offsets(m)
        spare_offset, landing_offset = (Signal.like(self.offset) for _ in range(2))
        landing_number, vacant = Signal(WORD_BITS), Signal(_CHOOSING + 1, init=1)
        m.d.sync += [
            spare.eq(chosen),
            spare_offset.eq(Cat([0] * _LOW_BITS, offsets[chosen])),
            vacant.eq(Cat(vacant[0] | self.landed, vacant)),
            self.missed.eq(self.landed & frames.valid & ~frames.ready),
        ]
        m.d.comb += self.may_close.eq(vacant[-1])
        with m.If(self.close):
            m.d.sync += [landing.eq(filling), landing_offset.eq(self.offset), vacant.eq(0)]
            m.d.sync += [filling.eq(spare), self.offset.eq(spare_offset)]
        with m.If(delay(m, self.close)):
            m.d.sync += landing_number.eq(self.number)
        with m.If(frames.valid & frames.ready):
            m.d.sync += [tracked.eq(newest), frames.valid.eq(0)]
        with m.If(self.pin):
            m.d.sync += [self.pinned_place.eq(newest), self.pinned_frame.eq(frames.p.number)]
            m.d.sync += self.fresh.eq(0)
        with m.If(self.landed):
            m.d.sync += [newest.eq(landing), frames.valid.eq(1), self.fresh.eq(1)]
            m.d.sync += [frames.p.offset.eq(landing_offset), frames.p.number.eq(landing_number)]
        return m

    def _offsets(self, m: Module) -> Array:
        """Each place's, without the low bits."""
        stride = self.stride[_LOW_BITS:]
        thrice = Signal.like(stride, reset_less=True)
        m.d.sync += thrice.eq(stride + (stride << 1))
        offsets: list[Value | int] = [0, stride, stride << 1, thrice, stride << 2]
        assert len(offsets) == RING_FRAMES
        return Array(offsets)
