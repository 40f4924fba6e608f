"""The memory of the two colour histograms, which is looked up, faded and voted into."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.program import COUNT, SHARE, TAPER
from bandtrack_hw.lib.datapath import Flow, counter
from bandtrack_hw.lib.pipeline import Pipeline, Timed
from bandtrack_hw.lib.swappable import Swappable, SwapSignature
from bandtrack_hw.taps import tap

COUNTS = data.ArrayLayout(COUNT.width, 2)
# A read misses the votes of this many clocks before it, which are still on their way back.
_IN_FLIGHT = 4


class Histograms(wiring.Component):
    """The target's and the surround's counts (COUNT). One of three uses goes on at a time.

    `counts` are those of `bin` from `read_latency` clocks before. A pulse on `fade` takes `rate`
    (TAPER, at most 1) off every count, rounding down, at a bin a clock; `faded` pulses with the
    last. `votes` takes one a clock, whatever their bins, and has stored each `vote_latency` clocks
    later. A count that outgrows its word wraps.
    """

    read_latency = 3
    vote_latency = 8

    def __init__(self, bin_bits: int) -> None:
        self._bins = 1 << bin_bits
        vote = data.StructLayout({"bin": bin_bits, "weights": data.ArrayLayout(SHARE.width, 2)})
        super().__init__(
            {
                "bin": In(bin_bits),
                "counts": Out(COUNTS),
                "rate": In(TAPER.width),
                "fade": In(1),
                "faded": Out(1),
                "votes": In(Flow(vote)),
                "kept_histograms": In(SwapSignature(COUNTS.size, self._bins)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        p = Pipeline(m)
        address, written = (Signal(range(self._bins), reset_less=True) for _ in range(2))
        write, word = Signal(), Signal(COUNTS.size, reset_less=True)
        memory = Swappable(m, self.kept_histograms)
        port = memory.write_port()
        m.d.comb += [port.en.eq(write), port.addr.eq(written), port.data.eq(word)]
        tap(platform, "histograms", write, *COUNTS(word), index=written)
        m.d.comb += self.counts.eq(p.read(memory, Timed(address)).value)

        fading = Signal()
        swept = counter(m, fading, self._bins)
        m.d.comb += self.faded.eq(swept.all())
        m.d.sync += fading.eq(self.fade | fading & ~self.faded)
        keep = Signal(TAPER.width, reset_less=True)
        m.d.sync += keep.eq((1 << TAPER.fraction) - self.rate)
        age = self.read_latency
        kept = [p.product(Timed(count, age), Timed(keep, age)) for count in self.counts]

        cast, voted = Timed(self.votes.valid), Timed(self.votes.payload.bin)
        carried = self._carried(p, cast, voted)
        due = carried[0].age
        sums = [
            p.total(Timed(count, due), weight)
            for count, weight in zip(self.counts, carried, strict=True)
        ]

        reading = p.at(cast, due - age, flag=True)
        m.d.sync += address.eq(Mux(fading, swept, Mux(reading, p.at(voted, due - age), self.bin)))
        shrunk = p.at(Timed(fading), kept[0].age, flag=True)
        less = Cat(product.value[TAPER.fraction :][: COUNT.width] for product in kept)
        more = Cat(total.value[: COUNT.width] for total in sums)
        m.d.sync += [
            write.eq(shrunk | p.at(cast, due + 1, flag=True)),
            written.eq(Mux(shrunk, p.at(Timed(swept), kept[0].age), p.at(voted, due + 1))),
            word.eq(Mux(shrunk, less, more)),
        ]
        return m

    def _carried(self, p: Pipeline, cast: Timed, voted: Timed) -> list[Timed]:
        """A vote's two weights, plus those of the votes for its bin that are still in flight."""
        backs = range(1, _IN_FLIGHT + 1)
        past = [(Timed(p.at(cast, n, flag=True)), Timed(p.at(voted, n))) for n in backs]
        same = [p.step(lambda now, valid, then: valid & (now == then), voted, *one) for one in past]
        carried = []
        for weight in map(Timed, self.votes.payload.weights):
            earlier = [
                p.step(lambda yes, v: Mux(yes, v, 0), match, Timed(p.at(weight, back + 1), 1))
                for back, match in zip(backs, same, strict=True)
            ]
            carried.append(p.total(p.total(*earlier), weight))
        return carried
