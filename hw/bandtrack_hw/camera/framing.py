"""Checks the shape of a video stream's frames, and packs their lines into the memory's words."""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bandtrack_firmware.registers import VIDEO_BYTES, VIDEO_SIDE_BITS
from bandtrack_hw.axi.signatures import video_signature
from bandtrack_hw.lib.datapath import Flow
from bandtrack_hw.lib.pipeline import delay

_SIZES = VIDEO_BYTES.bit_length()


class Framing(wiring.Component):
    """Takes frames of `lines` lines of `beats` beats, whose low 2**`size` bytes are samples.

    Each line begins a new word of `words`. `start` pulses for a frame's first beat, no later than
    its first word, and `whole` with its last word. A frame is given up, and counted in `spoilt`,
    at a `tlast` that is early or missing, or at an early `tuser`, which begins the next frame.
    Beats outside a frame are ignored, as are frames that begin while `enable` is low.
    """

    def __init__(self, bus_bits: int) -> None:
        self._word_bytes = bus_bits // 8
        super().__init__(
            {
                "video": In(video_signature()),
                "enable": In(1),
                "beats": In(VIDEO_SIDE_BITS),
                "lines": In(VIDEO_SIDE_BITS),
                "size": In(range(_SIZES)),
                "words": Out(Flow(bus_bits)),
                "start": Out(1),
                "whole": Out(1),
                "spoilt": Out(2),  # frames given up in this clock
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, video = Module(), self.video
        m.d.comb += video.tready.eq(1)
        valid, last = delay(m, video.tvalid), delay(m, video.tlast)
        first = delay(m, video.tvalid & video.tuser & self.enable)

        # The beats and lines that are left, with the next one. Its flags are ready a beat ahead.
        beats, lines = (Signal(VIDEO_SIDE_BITS, reset_less=True) for _ in range(2))
        inside, final_beat, final_line = Signal(), Signal(), Signal()
        one_beat, one_line = delay(m, self.beats == 1), delay(m, self.lines == 1)
        beats_now, lines_now = Mux(first, self.beats, beats), Mux(first, self.lines, lines)
        ends_line, in_final_line = (
            Mux(first, one_beat, final_beat),
            Mux(first, one_line, final_line),
        )
        taken, fits = first | valid & inside, last == ends_line
        ends_frame = last & in_final_line
        with m.If(taken):
            m.d.sync += [
                inside.eq(fits & ~ends_frame),
                beats.eq(Mux(last, self.beats, beats_now - 1)),
                final_beat.eq(Mux(last, one_beat, beats_now == 2)),
                lines.eq(lines_now - last),
                final_line.eq(Mux(last, lines_now == 2, in_final_line)),
            ]
        m.d.sync += self.spoilt.eq((first & inside) + (taken & ~fits))
        m.d.comb += [
            self.start.eq(delay(m, first, 2)),
            self.whole.eq(delay(m, taken & fits & ends_frame, 2)),
        ]
        self._pack(m, delay(m, taken & fits), first, last)
        return m

    def _pack(self, m: Module, kept: Value, first: Value, last: Value) -> None:
        """`first` and `last` are a clock behind the port, and `kept` is two."""
        count, word = self._word_bytes, self.words.payload
        beat = Signal.like(self.video.tdata, reset_less=True)
        repeated = Signal(len(word), reset_less=True)
        sizes = [1 << size for size in range(_SIZES)]
        m.d.sync += [
            beat.eq(self.video.tdata),
            repeated.eq(Array(beat[: 8 * n].replicate(count // n) for n in sizes)[self.size]),
        ]
        # A bit for each byte of the word that the beat fills.
        lowest, following = delay(m, Array((1 << n) - 1 for n in sizes)[self.size]), Signal(count)
        afresh, ends_line = Signal(), delay(m, last)
        lanes = Mux(afresh, lowest, following)
        full = kept & (ends_line | lanes[-1])
        m.d.sync += [afresh.eq(first | full | afresh & ~kept), self.words.valid.eq(full)]
        with m.If(kept):
            m.d.sync += following.eq(Array(Cat([0] * n, lanes) for n in sizes)[self.size])
            for lane in range(count):
                with m.If(lanes[lane]):
                    m.d.sync += word.word_select(lane, 8).eq(repeated.word_select(lane, 8))
