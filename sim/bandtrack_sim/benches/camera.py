"""The video input, between cocotbext-axi's stream source and its memory."""

from itertools import count
from typing import Any

import cocotb
from cocotbext.axi import AxiStreamBus, AxiStreamFrame, AxiStreamSource

from bandtrack_firmware.registers import RING_FRAMES, VIDEO_BYTES
from bandtrack_sim.bench import Bench, parameters
from bandtrack_sim.written_memory import WrittenMemory

BASE, STRIDE = 0x1000_0F00, 0x900


class Setup:
    """The camera, and a tracker that takes frames while `tracking`, and checks each that it takes.

    `sent` has each frame's lines, and `served` the numbers of those that were taken.
    """

    def __init__(
        self, bench: Bench, beats: int, lines: int, size: int, gaps: float, places: int
    ) -> None:
        self.bench, self.beats, self.lines, self.bytes = bench, beats, lines, 1 << size
        self.memory = WrittenMemory(bench, BASE, BASE + places * STRIDE, gaps / 2)
        bus = AxiStreamBus.from_prefix(bench.dut, "video_")
        self.source = AxiStreamSource(bus, bench.dut.clk, bench.dut.rst, byte_lanes=1)
        self.source.set_pause_generator(bench.random.random() < gaps for _ in count())
        self.sent: list[list[bytes]] = []
        self.served: list[int] = []
        self.tracking, self.offset = True, 0
        bench["beats"], bench["lines"], bench["size"], bench["stride"] = beats, lines, size, STRIDE
        cocotb.start_soon(self._track())

    @classmethod
    async def start(
        cls,
        dut: Any,
        beats: int = 13,
        lines: int = 4,
        size: int = 3,
        gaps: float = 0.0,
        places: int = RING_FRAMES,
    ) -> "Setup":
        setup = cls(await Bench.start(dut), beats, lines, size, gaps, places)
        await setup.bench.tick(2)
        await setup.bench.pulse("start")
        return setup

    def send(self, *lengths: int, marked: bool = True) -> None:
        """A frame with lines of these lengths, or else a whole one. Unused bytes are noise."""
        lines: list[bytes] = []
        for length in lengths or [self.beats] * self.lines:
            beats = [self.bench.random.randbytes(VIDEO_BYTES) for _ in range(length)]
            user = [int(marked and not lines), 0]
            data = [int.from_bytes(beat, "little") for beat in beats]
            self.source.send_nowait(AxiStreamFrame(data, tuser=user))
            lines.append(b"".join(beat[: self.bytes] for beat in beats))
        if marked:
            self.sent.append(lines)

    async def film(self, frames: int = 0) -> None:
        """Send that many more, and wait until all are in memory."""
        for _ in range(frames):
            self.send()
        await self.source.wait()
        await self.bench.tick(12)
        await self.bench.until("idle", patience=2000)
        await self.bench.tick(6)

    def check(self, number: int, offset: int) -> None:
        word, length = parameters()["bus_bits"] // 8, self.beats * self.bytes
        starts = range(offset, offset + STRIDE, -(-length // word) * word)[: self.lines]
        assert [self.memory.contents[at : at + length] for at in starts] == self.sent[number - 1]

    def expect(self, served: list[int], dropped: int = 0, spoilt: int = 0) -> None:
        assert self.served == served
        counts = [self.bench[name] for name in ("seen", "dropped", "spoilt")]
        assert counts == [len(self.sent), dropped, spoilt]

    async def _track(self) -> None:
        bench = self.bench
        while True:
            bench["frames.ready"] = self.tracking
            await bench.tick()
            assert bench["video.tready"]
            if bench["frames.valid"] and bench["frames.ready"]:
                frame = bench["frames.payload"]
                self.check(frame["number"], frame["offset"])
                self.served.append(frame["number"])
                self.offset = frame["offset"]


@cocotb.test()
@cocotb.parametrize(size=[0, 1, 2, 3], gaps=[0, 0.4])
async def serves_frames_that_follow_without_a_gap(dut: Any, size: int, gaps: float) -> None:
    setup = await Setup.start(dut, beats=19 - size, size=size, gaps=gaps)
    await setup.film(4)
    setup.expect([1, 2, 3, 4])


@cocotb.test()
@cocotb.parametrize((("beats", "lines"), [(1, 1), (1, 3), (2, 2), (32, 1)]))
async def accounts_for_every_tiny_frame(dut: Any, beats: int, lines: int) -> None:
    setup = await Setup.start(dut, beats, lines)
    await setup.film(20)
    assert setup.served
    setup.expect(sorted(set(setup.served)), dropped=20 - len(setup.served))


@cocotb.test()
@cocotb.parametrize(size=[1, 3])
async def a_wrong_shape_spoils_that_frame_only(dut: Any, size: int) -> None:
    setup = await Setup.start(dut, size=size)
    short, long = [(13, 12, 13, 13), (1, 13, 13, 13), (13, 13, 13, 12)], [(13, 13, 13, 14), (26,)]
    wrong = [*short, *long, (13, 13, 13), (13,)]
    setup.send(13, 13, marked=False)  # the camera was part way through a frame
    for lengths in wrong:
        setup.send(*lengths)
        setup.send()
    await setup.film()
    setup.expect(list(range(2, 2 * len(wrong) + 1, 2)), spoilt=len(wrong))


@cocotb.test()
async def keeps_the_tracked_and_the_pinned_frame(dut: Any) -> None:
    setup = await Setup.start(dut)
    bench = setup.bench
    for turn in range(3):
        setup.tracking = True
        await setup.film(1)
        setup.tracking, tracked = False, len(setup.sent)
        await setup.film(1 + turn)
        assert bench["fresh"]
        await bench.pulse("pin")
        await bench.tick()
        assert (bench["fresh"], bench["pinned_frame"]) == (0, len(setup.sent))
        await setup.film(5)
        setup.check(tracked, setup.offset)
        setup.check(bench["pinned_frame"], bench["pinned_place"] * STRIDE)
    setup.expect([1, 7, 8, 15, 16], dropped=18)


@cocotb.test()
async def drops_a_frame_that_the_memory_is_too_slow_for(dut: Any) -> None:
    setup = await Setup.start(dut, beats=32, lines=9)
    setup.memory.pauses = 1.0
    setup.send()
    await setup.bench.tick(200)
    setup.memory.pauses = 0.0
    await setup.film(1)
    setup.expect([2], dropped=1)


@cocotb.test()
async def offers_nothing_until_it_is_answered(dut: Any) -> None:
    setup = await Setup.start(dut, beats=4, lines=2)
    setup.memory.mute = True
    setup.send()
    setup.send()
    await setup.bench.tick(100)
    setup.expect([], dropped=1)
    setup.memory.mute = False
    await setup.film()
    setup.expect([1], dropped=1)


@cocotb.test()
@cocotb.parametrize(fault=["out_of_range", "bus_error"])
async def offers_nothing_after_a_fault(dut: Any, fault: str) -> None:
    setup = await Setup.start(dut, places=1 if fault == "out_of_range" else RING_FRAMES)
    await setup.film(1)
    setup.memory.faulty = BASE + (RING_FRAMES - 1) * STRIDE
    await setup.film(3)
    assert setup.bench[fault]
    assert setup.served == [1]


@cocotb.test()
async def stops_when_aborted_and_starts_afresh(dut: Any) -> None:
    setup = await Setup.start(dut, gaps=0.2)
    bench = setup.bench
    for cycles in (5, 40, 75):
        setup.send()
        setup.send()
        await bench.tick(cycles)
        bench["abort"] = 1
        await bench.tick(3)
        await bench.until("idle", patience=500)
        bench["abort"], written = 0, len(setup.memory.beat_cycles)
        await setup.film(1)
        assert (bench["running"], len(setup.memory.beat_cycles)) == (0, written)
        setup.sent, setup.served = [], []
        await bench.pulse("start")
        await setup.film(1)
        setup.expect([1])
