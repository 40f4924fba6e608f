"""A histogram that reports how much each new count adds to the sum of n log2 n."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.bands.sums import LOG_BITS
from bandtrack.fixed.statistics import LOG_STEPS, TABLE_BITS
from bandtrack_hw.lib.pipeline import delay

# A count is written back this many clocks after it is read.
IN_FLIGHT = 3


class Entropy(wiring.Component):
    """Counts the bins that arrive on `i`, one a clock.

    `latency` clocks later, `gain` is `fixed.statistics.log_step` of the bin's earlier count; it is
    0 in clocks with no bin. `clear` zeroes the histogram at one bin a clock, during which
    `clearing` is high and no bin may arrive.
    """

    def __init__(self, bin_bits: int, count_bits: int) -> None:
        self._bin_bits, self._count_bits = bin_bits, count_bits
        self._shift_bits = max(count_bits - TABLE_BITS, 1).bit_length()
        super().__init__(
            {
                "clear": In(1),
                "clearing": Out(1),
                "i": In(stream.Signature(bin_bits, always_ready=True)),
                "gain": Out(LOG_BITS + (count_bits + 2).bit_length()),
            }
        )

    @property
    def latency(self) -> int:
        return IN_FLIGHT + self._shift_bits + 3

    def elaborate(self, platform: None) -> Module:
        m = Module()
        count = self._count(m)

        # Halve the count, by falling powers of two, until it indexes the table.
        shift = Cat()
        for bit in reversed(range(self._shift_bits)):
            places = 1 << bit
            large = count[TABLE_BITS - 1 + places :].any()
            kept = Mux(large, count >> places, count)[: TABLE_BITS - 1 + places]
            count, shift = delay(m, kept), delay(m, Cat(large, shift))

        m.submodules.table = table = memory.Memory(
            shape=int(LOG_STEPS.max()).bit_length(), depth=len(LOG_STEPS), init=LOG_STEPS.tolist()
        )
        read = table.read_port()
        m.d.comb += read.addr.eq(count)
        m.d.sync += self.gain.eq(delay(m, read.data) + (delay(m, shift, 2) << LOG_BITS))
        return m

    def _count(self, m: Module) -> Signal:
        """Add one to the bin, and give its earlier count `IN_FLIGHT` clocks later."""
        m.submodules.counts = counts = memory.Memory(
            shape=self._count_bits, depth=1 << self._bin_bits, init=[]
        )
        read, write = counts.read_port(), counts.write_port()
        bins, valid = [self.i.payload], [self.i.valid]
        for _ in range(IN_FLIGHT):
            bins.append(delay(m, bins[-1]))
            valid.append(delay(m, valid[-1]))

        # The memory lacks the increments still in flight. Counting those that hit the same bin
        # takes the place of forwarding, which would put a wide multiplexer behind the memory.
        same = [delay(m, valid[age] & (bins[age] == bins[0])) for age in range(1, IN_FLIGHT + 1)]
        missing = delay(m, sum(same))
        missing_and_this = delay(m, sum(same) + 1)
        m.d.comb += read.addr.eq(bins[0])
        stored = delay(m, read.data)

        sweep = Signal(self._bin_bits)
        m.d.sync += [
            write.addr.eq(Mux(self.clearing, sweep, bins[2])),
            write.data.eq(Mux(self.clearing, 0, stored + missing_and_this)),
            write.en.eq(self.clearing | valid[2]),
        ]
        with m.If(self.clear):
            m.d.sync += [self.clearing.eq(1), sweep.eq(0)]
        with m.Elif(self.clearing):
            m.d.sync += [self.clearing.eq(~sweep.all()), sweep.eq(sweep + 1)]

        earlier = Signal(self._count_bits)
        m.d.sync += earlier.eq(Mux(valid[2], stored + missing, 0))
        return earlier
