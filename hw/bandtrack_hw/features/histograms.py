"""The memory of the two colour histograms, which is looked up, faded and voted into."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.program import COUNT, SHARE, TAPER
from bandtrack_hw.lib.datapath import Flow, counter
from bandtrack_hw.lib.pipeline import READ_LATENCY, Pipeline, Timed
from bandtrack_hw.lib.swappable import Access, Bank, SwapSignature
from bandtrack_hw.taps import tap

COUNTS = data.ArrayLayout(COUNT.width, 2)
# A read misses the votes of this many clocks before it, which are still on their way back.
_IN_FLIGHT = 4
_BANK_LATENCY = 1 + READ_LATENCY  # the address has a register too


class Histograms(wiring.Component):
    """The target's and the surround's counts (COUNT). One of three uses goes on at a time.

    `counts` are those of `bin` from `read_latency` clocks before. A pulse on `fade` takes `rate`
    (TAPER, at most 1) off every count, rounding down, at a bin a clock; `faded` pulses with the
    last. Each of the `lanes` flows of `votes` takes one a clock, whatever their bins, and has
    stored each `vote_latency` clocks later. A count that outgrows its word wraps.

    There are one or two lanes, since each needs a whole bank to vote into. A count is the sum of
    the banks' words, and a fade or a swap leaves all of it in the first.
    """

    vote_latency = 8

    def __init__(self, bin_bits: int, lanes: int = 1) -> None:
        self._bins, self.read_latency = 1 << bin_bits, _BANK_LATENCY + lanes - 1
        vote = data.StructLayout({"bin": bin_bits, "weights": data.ArrayLayout(SHARE.width, 2)})
        super().__init__(
            {
                "bin": In(bin_bits),
                "counts": Out(COUNTS),
                "rate": In(TAPER.width),
                "fade": In(1),
                "faded": Out(1),
                "votes": In(Flow(vote)).array(lanes),
                "kept_histograms": In(SwapSignature(COUNTS.size, self._bins)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, swap, nothing = Module(), self.kept_histograms, Const(0, COUNTS.size)
        p = Pipeline(m)
        banks = []
        for lane in range(len(self.votes)):
            write = Access(swap.en, swap.addr, nothing if lane else swap.data)
            read = Access(swap.reading, swap.read_addr)
            banks.append(Bank(m, f"bank_{lane}", self._bins, write, read))
        words = [[Timed(count) for count in COUNTS(bank.word.value)] for bank in banks]
        totals = [p.total(*each) for each in zip(*words, strict=True)]
        counts = p.wire(lambda *both: Cat(count[: COUNT.width] for count in both), *totals)
        m.d.comb += [
            self.counts.eq(counts.value),
            swap.read_data.eq(p.at(counts, SwapSignature.latency - READ_LATENCY)),
        ]

        fading = Signal()
        swept = counter(m, fading, self._bins)
        m.d.comb += self.faded.eq(swept.all())
        m.d.sync += fading.eq(self.fade | fading & ~self.faded)
        keep = Signal(TAPER.width, reset_less=True)
        m.d.sync += keep.eq((1 << TAPER.fraction) - self.rate)
        age = self.read_latency
        kept = [p.product(Timed(count, age), Timed(keep, age)) for count in self.counts]
        less = Cat(product.value[TAPER.fraction :][: COUNT.width] for product in kept)
        shrunk, place = p.at(Timed(fading), kept[0].age, flag=True), p.at(Timed(swept), kept[0].age)

        for lane, (bank, votes) in enumerate(zip(banks, self.votes, strict=True)):
            read, write = self._vote(p, bank, votes)
            address, written = (Signal(range(self._bins), reset_less=True) for _ in range(2))
            writing, word = Signal(), Signal(COUNTS.size, reset_less=True)
            m.d.sync += [
                address.eq(Mux(fading, swept, Mux(read.en, read.addr, self.bin))),
                writing.eq(shrunk | write.en),
                written.eq(Mux(shrunk, place, write.addr)),
                word.eq(Mux(shrunk, nothing if lane else less, write.data)),
            ]
            m.d.comb += [
                bank.read.addr.eq(address),
                bank.write.en.eq(writing),
                bank.write.addr.eq(written),
                bank.write.data.eq(word),
            ]
            tap(platform, "histograms", writing, *COUNTS(word), index=written)
        return m

    def _vote(self, p: Pipeline, bank: Bank, votes: Any) -> tuple[Access, Access]:
        """The read and the write by which a lane's vote is added to its bank."""
        cast, voted = Timed(votes.valid), Timed(votes.payload.bin)
        carried = self._carried(p, cast, voted, votes.payload.weights)
        due = carried[0].age
        sums = [
            p.total(Timed(count, due), weight)
            for count, weight in zip(COUNTS(bank.word.value), carried, strict=True)
        ]
        more, asked = Cat(total.value[: COUNT.width] for total in sums), due - _BANK_LATENCY
        return (
            Access(p.at(cast, asked, flag=True), p.at(voted, asked)),
            Access(p.at(cast, due + 1, flag=True), p.at(voted, due + 1), more),
        )

    def _carried(self, p: Pipeline, cast: Timed, voted: Timed, weights: Value) -> list[Timed]:
        """A vote's two weights, plus those of the votes for its bin that are still in flight."""
        backs = range(1, _IN_FLIGHT + 1)
        past = [(Timed(p.at(cast, n, flag=True)), Timed(p.at(voted, n))) for n in backs]
        same = [p.step(lambda now, valid, then: valid & (now == then), voted, *one) for one in past]
        carried = []
        for weight in map(Timed, weights):
            earlier = [
                p.step(lambda yes, v: Mux(yes, v, 0), match, Timed(p.at(weight, back + 1), 1))
                for back, match in zip(backs, same, strict=True)
            ]
            carried.append(p.total(p.total(*earlier), weight))
        return carried
