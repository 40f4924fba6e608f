"""The fetch block: read requests out, and the crop's samples back, each with its band."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import SAMPLE
from bandtrack_hw.axi.bursts import BURST_BITS, REQUEST
from bandtrack_hw.fetch.layouts import CROP, TILE_LANES, lanes, piece_layout, span_layout
from bandtrack_hw.fetch.walk import Cut, Walk
from bandtrack_hw.lib.pipeline import Pipeline, Timed
from bandtrack_hw.lib.stalling import outlet, stalling

# Notes of pieces that wait for their beats: enough for a held request and a slow memory.
_NOTES = 512
# A request is held for at most 2**7 pieces, so the notes cannot fill up while it waits to grow.
_HOLD_BITS = 7
_NARROW_BITS = 8


class Fetch(wiring.Component):
    """Reads `crop` through an `axi.Reader`, whose `requests` and `data` these ports join.

    Hold `crop` steady and pulse `start`, but not while a crop is under way. `o` then gives
    its pieces (see `layouts`) by rows, then lines of the tile, then columns. The address and the
    strides are multiples of the sample's size, each count is at least 1, and a tile has at most
    `max_bands` samples.

    Pieces that follow each other upwards in one aligned page of 16 beats share a burst, and the
    beats between them are read and dropped. That is never the slower way on a port that takes
    eight reads at once with 60 clocks of latency, where even a burst of one beat costs 8 clocks.
    No burst begins before its crop's lowest sample or ends after the highest.

    It takes a clock for each piece and each dropped beat. The first piece comes `LATENCY` clocks
    after `start`, plus the time that its burst takes to gather and to be read. A 4x4 mosaic of
    16-bit samples fills every lane, if its lines are a whole number of beats apart and no column
    is skipped.
    """

    LATENCY = 18

    def __init__(self, config: CoreConfig) -> None:
        self._config = config
        span = span_layout(config)
        self._note = data.StructLayout(
            {
                **{name: span[name].shape for name in ("low", "high", "band", "place")},
                "fresh": 1,  # the piece lies in a later beat than the previous piece's
                "gap": BURST_BITS,  # beats to drop before that one, if `dropping`
                "dropping": 1,
                "upper": 1,  # its 8-bit samples are in the beat's upper half
            }
        )
        super().__init__(
            {
                "crop": In(CROP),
                "start": In(1),
                "requests": Out(stream.Signature(REQUEST)),
                "data": In(stream.Signature(config.bus_bits)),
                "o": Out(stream.Signature(piece_layout(config))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.walk = walk = Walk(self._config)
        m.submodules.cut = cut = Cut(self._config)
        m.submodules.notes = notes = SyncFIFOBuffered(width=self._note.size, depth=_NOTES + 1)
        m.d.comb += [walk.crop.eq(self.crop), walk.start.eq(self.start)]
        wiring.connect(m, walk.o, cut.i)
        self._request(m, cut.o, notes)
        self._unpack(m, notes)
        return m

    def _request(self, m: Module, spans: stream.Interface, notes: SyncFIFOBuffered) -> None:
        """Gathers the pieces' beats into runs, and leaves a note of each piece."""
        requests, room = outlet(m, self.requests), Signal()
        m.d.sync += room.eq(notes.level < _NOTES - 2)
        advance = requests.ready & room
        inner = stalling(m, advance)
        p = Pipeline(inner)
        span, offered = spans.payload, Timed(spans.valid)
        beat = p.step(lambda w: Mux(self.crop.wide, w[:-1], w[1:]), Timed(span.word))
        final = Timed(span.place.ends_crop & spans.valid)

        previous, known = Signal.like(beat.value, reset_less=True), Signal()
        unfinished = ~p.at(final, 1, flag=True)
        with inner.If(p.at(offered, 1, flag=True)):
            inner.d.sync += [previous.eq(beat.value), known.eq(unfinished)]
        here, before = beat.value[:BURST_BITS], previous[:BURST_BITS]
        same_page = beat.value[BURST_BITS:] == previous[BURST_BITS:]
        joins = Signal()
        distance, following = (Signal(BURST_BITS, reset_less=True) for _ in range(2))
        inner.d.sync += [
            joins.eq(known & same_page & (here >= before)),
            distance.eq(here - before),
            following.eq(before + 1),
        ]

        # The piece's beat is `previous` by now. One that joins goes on from the last beat read.
        valid = p.at(offered, 2, flag=True)
        added = Mux(joins, distance, 1)
        first = Signal.like(previous, reset_less=True)
        beats, held = Signal(BURST_BITS + 1), Signal(_HOLD_BITS + 1)
        closes = (valid & (~joins | held[-1])) | p.at(final, 3, flag=True)
        with inner.If(closes):
            inner.d.sync += [
                first.eq(Cat(Mux(joins, following, before), previous[BURST_BITS:])),
                beats.eq(Mux(valid, added, 0)),
                held.eq(0),
            ]
        with inner.Elif(valid):
            inner.d.sync += [beats.eq(beats + added), held.eq(held + 1)]

        note = Signal(self._note)
        m.d.comb += [
            spans.ready.eq(advance),
            requests.valid.eq(room & closes & beats.any()),
            requests.p.address.eq(first.shift_left(len(requests.p.address) - len(first))),
            requests.p.beats.eq(beats),
            note.fresh.eq(added != 0),
            note.gap.eq(distance - 1),
            note.dropping.eq(added > 1),
            note.upper.eq(p.at(Timed(span.word[0]), 2)),
            notes.w_data.eq(note),
            notes.w_en.eq(advance & valid),
        ]
        for name in ("low", "high", "band", "place"):
            m.d.comb += note[name].eq(p.at(Timed(Value.cast(span[name])), 2))

    def _unpack(self, m: Module, notes: SyncFIFOBuffered) -> None:
        """Matches each note with its beat, and picks out the piece's lanes."""
        out = outlet(m, self.o)
        note, noted = Signal(self._note, reset_less=True), Signal()
        # The gap is counted beside the note, since no logic fits after a block RAM's read.
        nth, crossed = Signal(BURST_BITS, reset_less=True), Signal()
        matched = noted & (~note.dropping | crossed) & (~note.fresh | self.data.valid)
        m.d.comb += [
            self.data.ready.eq(out.ready & noted & note.fresh),
            notes.r_en.eq(~noted | (matched & out.ready)),
        ]
        with m.If(notes.r_en):
            m.d.sync += [note.eq(notes.r_data), noted.eq(notes.r_rdy), nth.eq(1), crossed.eq(0)]
        with m.Elif(self.data.valid & self.data.ready):
            m.d.sync += [nth.eq(nth + 1), crossed.eq(nth == note.gap)]

        inner = stalling(m, out.ready)
        p = Pipeline(inner)
        beat = Signal.like(self.data.payload, reset_less=True)
        with inner.If(note.fresh):
            inner.d.sync += beat.eq(self.data.payload)
        upper, count = p.at(Timed(note.upper), 1), lanes(self._config)
        for lane in range(count):
            # Lint refuses a comparison that always holds.
            begun, unended = lane == count - 1 or note.low <= lane, lane == 0 or note.high >= lane
            inside = p.at(Timed(begun & unended), 1)
            low, high = (beat.word_select(at, _NARROW_BITS) for at in (lane, lane + count))
            wide = beat.word_select(lane, SAMPLE.width)
            sample = Mux(self.crop.wide, wide, Mux(upper, high, low))
            place = p.at(Timed(Mux(note.place.halves.any(), lane % TILE_LANES, lane)), 1)
            band = p.step(lambda a, b: a + b, Timed(note.band), Timed(place, 1))
            m.d.comb += [
                out.p.samples[lane].eq(p.at(Timed(Mux(inside, sample, 0), 1), 2)),
                out.p.bands[lane].eq(band.value),
            ]
        m.d.comb += [
            out.valid.eq(p.at(Timed(matched), 2, flag=True)),
            out.p.place.eq(p.at(Timed(note.place.as_value()), 2)),
        ]
