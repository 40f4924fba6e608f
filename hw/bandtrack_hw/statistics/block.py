# amaranth: UnusedElaboratable=no
"""The statistics block: one band in, six sums out."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.statistics import LEVEL_BITS, MAX_SIDE, MEAN_BITS, SAMPLE_BITS
from bandtrack_hw.lib.pipeline import delay
from bandtrack_hw.statistics.entropy import Entropy
from bandtrack_hw.statistics.neighbourhood import MIN_ROW_CYCLES, Neighbourhood, setup_layout

BIN_LATENCY = 2  # clocks from a cross to its bin
SCAN_LATENCY = 6  # clocks from a sample to the cross that it completes


class BandStatistics(wiring.Component):
    """Reduces one band of a frame to `band_sums.Sums`, exactly as `fixed.statistics.band_sums`.

    Hold `setup` steady, pulse `start`, and send width x height unsigned samples on `i` in raster
    order. `done` falls in the next clock, and rises when `sums` is complete; both then hold until
    the next `start`, which may also come mid-run. Sides run from 1 to `max_side`, and the region
    is not empty and lies within the frame. Levels round to nearest and saturate at 255. No sum
    can overflow.

    `i.ready` is low while the histogram of 2^(8 + `mean_bits`) bins is cleared. The block then
    takes a sample every clock, and `cycles` gives the total. It has three multipliers, a histogram
    of 2 log2(`max_side`) bits a bin, and a line buffer of `max_side` x 16 bits.
    """

    def __init__(self, mean_bits: int = MEAN_BITS, max_side: int = MAX_SIDE) -> None:
        if not 0 <= mean_bits <= LEVEL_BITS:
            raise ValueError(f"mean_bits runs from 0 to {LEVEL_BITS}, not {mean_bits}")
        if not 16 <= max_side <= MAX_SIDE:
            raise ValueError(f"max_side runs from 16 to {MAX_SIDE}, not {max_side}")
        self.mean_bits = mean_bits
        count_bits = (max_side**2 - 1).bit_length()
        self._neighbourhood = Neighbourhood(max_side)
        self._entropy = Entropy(LEVEL_BITS + mean_bits, count_bits)
        levels, steps = count_bits + LEVEL_BITS, count_bits + 2 * LEVEL_BITS + 1
        sums = {
            "target_levels": levels,
            "background_levels": levels,
            "target_steps": steps,
            "background_steps": steps,
            "border_steps": steps,
            "n_log_n": count_bits + len(self._entropy.gain),
        }
        super().__init__(
            {
                "setup": In(setup_layout(max_side)),
                "start": In(1),
                "i": In(stream.Signature(SAMPLE_BITS)),
                "done": Out(1),
                "sums": Out(data.StructLayout(sums)),
            }
        )

    def cycles(self, width: int, height: int) -> int:
        """Clocks from `start` to `done`, when the samples come without gaps."""
        row = width if width >= MIN_ROW_CYCLES else width + MIN_ROW_CYCLES - 1
        clearing = (1 << LEVEL_BITS + self.mean_bits) + 2
        return clearing + row * (height + 1) + SCAN_LATENCY + self._tail + 1

    @property
    def _tail(self) -> int:
        """Clocks from a cross to its share of the slowest sum."""
        return BIN_LATENCY + self._entropy.latency

    def elaborate(self, platform: None) -> Module:
        m = Module()
        m.submodules.neighbourhood = scan = self._neighbourhood
        m.submodules.entropy = entropy = self._entropy
        wiring.connect(m, wiring.flipped(self.i), scan.i)
        # Clearing outlasts every pipeline, so it also drains what an abandoned run left in them.
        clearing = delay(m, entropy.clearing)
        m.d.comb += [
            scan.setup.eq(self.setup),
            scan.stop.eq(self.start),
            scan.begin.eq(clearing & ~entropy.clearing),
            entropy.clear.eq(self.start),
        ]

        cross, valid = scan.o.payload, scan.o.valid
        around = delay(m, cross.left + cross.right) + delay(m, cross.up + cross.down + 2)
        bins = Cat(around[2 : 2 + self.mean_bits], delay(m, cross.centre))
        m.d.comb += entropy.i.payload.eq(delay(m, bins))
        m.d.comb += entropy.i.valid.eq(delay(m, valid, BIN_LATENCY))

        terms = {
            "target_levels": delay(m, Mux(valid & cross.centre_in_target, cross.centre, 0)),
            "background_levels": delay(m, Mux(valid & ~cross.centre_in_target, cross.centre, 0)),
            "n_log_n": entropy.gain,
        }
        across = _step(m, valid, cross, cross.right, cross.right_in_target)
        down = _step(m, valid, cross, cross.down, cross.down_in_target)
        terms |= {name: delay(m, across[name] + down[name]) for name in across}
        for name, term in terms.items():
            m.d.sync += self.sums[name].eq(Mux(clearing, 0, self.sums[name] + term))

        finished = delay(m, scan.last, self._tail)
        with m.If(self.start | entropy.clearing):
            m.d.sync += self.done.eq(0)
        with m.Elif(finished):
            m.d.sync += self.done.eq(1)
        return m


def _step(
    m: Module, valid: Value, cross: data.View, neighbour: Value, in_target: Value
) -> dict[str, Signal]:
    """The squared step to one neighbour, under the name of its sum, and zero under the others."""
    difference = delay(m, cross.centre - neighbour)
    square = delay(m, difference * difference)[: 2 * LEVEL_BITS]
    kinds = {
        "target_steps": cross.centre_in_target & in_target,
        "background_steps": ~cross.centre_in_target & ~in_target,
        "border_steps": cross.centre_in_target ^ in_target,
    }
    return {
        name: delay(m, Mux(delay(m, valid & kind, 2), square, 0)) for name, kind in kinds.items()
    }
