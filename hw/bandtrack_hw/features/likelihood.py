"""How likely each colour is to be the target's, from histograms of the target and its surround."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import CUE, LIKELIHOOD, SHIFT, TAPER
from bandtrack.pipeline.layout import CHROMA_OFFSET, CHROMA_SHIFT, COLOUR_BITS, COLOURS_PER_CELL
from bandtrack_hw.features.cells import pixels, raster, store
from bandtrack_hw.features.histograms import Histograms
from bandtrack_hw.lib.datapath import Flow, counter
from bandtrack_hw.lib.pipeline import Pipeline, Timed
from bandtrack_hw.lib.ports import MOVE, ports
from bandtrack_hw.lib.resting import resting
from bandtrack_hw.lib.tables import table


class Likelihood(wiring.Component):
    """`bandtrack.fixed.features.likelihood`: the histograms, their use and their learning.

    After `start`, `i` takes one patch in raster order, at up to `patch_lanes` pixels a clock. `o`
    gives each cell's likelihood (CUE, rounded down) in raster order, `latency` clocks after the
    cell's last colour. The histograms (COUNT) then fade, a bin a clock. `shift` is taken after
    that, `patch_lanes` colours a clock vote, and `done` rises `learning_cycles` later. `asleep`
    stops only the way from `i` to `o`. `pseudocount` is at least 1, `colour_rate` at most 1, the
    shift within half the grid and half a cell, and each map's shares add up to about 1.
    """

    def __init__(self, config: CoreConfig) -> None:
        self._config, self.latency = config, 17 + config.patch_lanes
        self._side = config.grid * COLOURS_PER_CELL
        members = {"start": In(1), "asleep": In(1), "done": Out(1)}
        super().__init__(
            {
                **members,
                "i": In(Flow(pixels(config))),
                "o": Out(Flow(CUE.width)),
                "shift": In(stream.Signature(MOVE)),
                **ports(config, "pseudocount", "colour_rate", "target", "surround"),
                **ports(config, "kept_histograms"),
            }
        )

    @staticmethod
    def learning_cycles(config: CoreConfig) -> int:
        return (config.grid * COLOURS_PER_CELL) ** 2 // config.patch_lanes + 15

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        looking = resting(m, self.asleep)
        p, lanes = Pipeline(looking), self._config.patch_lanes
        row, column = raster(looking, self.i.valid, self._config)
        # Of two pixels, the second is odd. The last row and column are odd too, but the border's.
        odd = row[0] & (column[0] if lanes == 1 else 1)
        sampled = p.step(lambda valid: valid & odd & ~row[-1] & ~column[-1], Timed(self.i.valid))
        colour = self._colour(p)
        seen = p.at(Timed(self.i.valid), colour.age, flag=True) & p.at(sampled, colour.age)
        place = counter(m, seen, self._side**2)
        colours = store(m, self._side**2, seen, place, colour.value)

        m.submodules.histograms = histograms = Histograms(len(colour.value), lanes)
        wiring.connect(m, wiring.flipped(self.kept_histograms), histograms.kept_histograms)
        m.d.comb += [
            histograms.bin.eq(colour.value),
            histograms.rate.eq(self.colour_rate),
            histograms.fade.eq(seen & place.all()),
        ]
        counts = [Timed(count, histograms.read_latency) for count in histograms.counts]
        self._cells(looking, p, Timed(seen), Timed(place), self._ratio(p, counts))

        with m.If(histograms.faded):
            m.d.sync += self.shift.ready.eq(1)
        with m.Elif(self.shift.valid):
            m.d.sync += self.shift.ready.eq(0)
        p = Pipeline(m)
        last_vote = self._vote(m, p, colours, histograms.votes)
        with m.If(p.at(last_vote, last_vote.age + histograms.vote_latency - 1, flag=True)):
            m.d.sync += self.done.eq(1)
        with m.If(self.start):
            m.d.sync += self.done.eq(0)
        return m

    def _colour(self, p: Pipeline) -> Timed:
        """The histogram bin of the last pixel on `i`."""
        bits = self._config.colour_bits
        first, middle, last = (Timed(level) for level in self.i.payload[-1])
        brightness = p.step(
            lambda ends, v: (ends + v.shift_left(1))[: len(v) + 2], p.total(first, last), middle
        )
        offset = p.step(lambda v: CHROMA_OFFSET - v, middle)
        top = CHROMA_SHIFT + COLOUR_BITS

        def chroma(v: Value) -> Value:
            return Mux(v[-1], 0, Mux(v[top:].any(), (1 << bits) - 1, v[top - bits : top]))

        chromas = [p.step(chroma, p.total(other, offset)) for other in (last, first)]
        return p.wire(Cat, *chromas, p.wire(lambda v: v[-bits:], brightness))

    def _ratio(self, p: Pipeline, counts: list[Timed]) -> Timed:
        target, surround = (
            p.step(lambda count: count + self.pseudocount, count) for count in counts
        )
        scaled = p.wire(lambda v: v.shift_left(LIKELIHOOD.fraction), target)
        return p.quotient(scaled, p.total(target, surround), LIKELIHOOD.width)

    def _cells(self, m: Module, p: Pipeline, seen: Timed, place: Timed, ratio: Timed) -> None:
        """Add up two colours of a row, then those of two rows."""
        side_bits = self._side.bit_length() - 1
        earlier = Signal.like(ratio.value, reset_less=True)
        with m.If(p.at(seen, ratio.age, flag=True)):
            m.d.sync += earlier.eq(ratio.value)
        pair = p.step(lambda v: v + earlier, ratio)
        paired = p.at(seen, pair.age, flag=True) & p.at(Timed(place.value[0]), pair.age)
        cell = Timed(place.value[1:side_bits])
        above = store(m, self._config.grid, paired, p.at(cell, pair.age), pair.value)
        upper = p.read(above, Timed(p.at(cell, pair.age - 2), pair.age - 2))
        m.d.sync += [
            self.o.payload.eq(pair.value + upper.value),
            self.o.valid.eq(paired & p.at(Timed(place.value[side_bits]), pair.age)),
        ]

    def _vote(self, m: Module, p: Pipeline, colours: Memory, lanes: Any) -> Timed:
        """Once `shift` is taken, cast each share for the colour that moved under it.

        Returns a pulse that goes with the last vote.
        """
        side_bits = self._side.bit_length() - 1
        voting = Signal()
        voter = counter(m, voting, self._side**2 // len(lanes))
        begin = p.at(Timed(self.shift.valid & self.shift.ready), 1, flag=True)
        m.d.sync += voting.eq(begin | voting & ~voter.all())
        # The lanes take neighbours in one cell, which have the same shares.
        places = [Cat(Const(lane, range(len(lanes))), voter) for lane in range(len(lanes))]
        column, row = places[0][:side_bits], places[0][side_bits:]

        steps = []
        for offered in (self.shift.payload.x, self.shift.payload.y):
            cells = Signal.like(offered, reset_less=True)
            with m.If(self.shift.ready):
                m.d.sync += cells.eq(offered)
            step = p.round_shift(Timed(cells), SHIFT.fraction - COLOURS_PER_CELL.bit_length() + 1)
            steps.append(Timed(step.value))

        weights = []
        for port in (self.target, self.surround):
            share = p.read(table(m, port), Timed(Cat(column[1:], row[1:])))
            scaled = p.product(share, Timed(self.colour_rate, share.age))
            rounded, age = p.round_shift(scaled, TAPER.fraction)
            weights.append(rounded)

        down = p.total(Timed(row), steps[1])
        for place, votes in zip(places, lanes, strict=True):
            moved = p.total(Timed(place[:side_bits]), steps[0]), down
            inside = p.step(lambda x, y: ~x[side_bits:].any() & ~y[side_bits:].any(), *moved)
            colour = p.read(colours, p.wire(lambda x, y: Cat(x[:side_bits], y[:side_bits]), *moved))
            m.d.comb += [
                votes.payload.bin.eq(p.at(colour, age)),
                votes.valid.eq(p.at(Timed(voting), age, flag=True) & p.at(inside, age)),
                *(a.eq(b) for a, b in zip(votes.payload.weights, weights, strict=True)),
            ]
        return Timed(p.at(Timed(voter.all()), age, flag=True), age)
