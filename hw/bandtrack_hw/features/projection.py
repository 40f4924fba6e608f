"""From a cell's cues to a few channels, less their means and under the window."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.features.projection import WEIGHT_EXCESS, WEIGHT_FRACTION
from bandtrack.fixed.program import CHANNEL_GAIN, CUE, PROJECTION, TAPER
from bandtrack.pipeline.layout import CUES, ChannelRoles
from bandtrack_hw.features.cells import cell_clocks, store
from bandtrack_hw.lib.datapath import Flow, counter
from bandtrack_hw.lib.lanes import batch_of, lane_words, locate, look_up, map_words
from bandtrack_hw.lib.pipeline import Pipeline, Timed, delay
from bandtrack_hw.lib.ports import ports
from bandtrack_hw.lib.resting import resting
from bandtrack_hw.lib.tables import TableSignature, table
from bandtrack_hw.taps import tap

CELL_CUES = data.ArrayLayout(CUE.width, CUES)
_CUE_INDEX_BITS = (CUES - 1).bit_length()
_WEIGHT_BITS = TAPER.width + CHANNEL_GAIN.width - WEIGHT_EXCESS
# Words that may be on their way to `o`: more than the clocks that one takes, so that none waits.
_CREDIT = 16


class Projection(wiring.Component):
    """`bandtrack.fixed.features.projection`: `project`, then `taper` with `channel_gains`.

    After `start`, `i` takes one frame of cells in raster order, at least `cell_clocks` apart.
    `projection` has cue c of channel k at 32 k + c. `o` gives batches x grid x grid words (real,
    imaginary) on every lane in the sample format, the first `latency` clocks after the last cell,
    and then one on every clock on which the taker is ready. Both steps round halves up and clamp,
    and `saturated` holds from a clamp until the next `start`. `asleep` stops only the first step.
    """

    def __init__(self, config: CoreConfig) -> None:
        self._config = config
        super().__init__(
            {
                "start": In(1),
                "asleep": In(1),
                "i": In(Flow(CELL_CUES)),
                "projection": In(TableSignature(PROJECTION, config.channels << _CUE_INDEX_BITS)),
                **ports(config, "window", "gradient_gain", "colour_gain"),
                "o": Out(stream.Signature(lane_words(config))),
                "saturated": Out(1),
            }
        )

    @staticmethod
    def latency(config: CoreConfig) -> int:
        return _turns(config) * config.channels + 27

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        p = Pipeline(m)
        config = self._config
        cells = config.grid**2
        valid, channel, word = self._project(m, Pipeline(resting(m, self.asleep)))

        ends = valid & (channel == config.channels - 1)
        cell = counter(m, ends, cells)
        # A bank for each part of each lane, so channel k is in bank k % banks.
        count = 2 * config.lanes
        batch, lane = locate(config, channel[1:])
        chosen, place = Cat(channel[0], lane), Cat(cell, batch)
        banks = [
            store(m, map_words(config), valid & (chosen == n), place, word) for n in range(count)
        ]
        # The sums take turns at one adder. Each starts at the half that rounds its mean.
        sums = [
            Signal(signed(len(word) + len(cell)), reset_less=True) for _ in range(config.channels)
        ]
        with m.If(self.start):
            m.d.sync += [*(total.eq(cells // 2) for total in sums), self.saturated.eq(0)]
        with m.Elif(valid):
            m.d.sync += [a.eq(b) for a, b in zip(sums, [*sums[1:], sums[0] + word], strict=True)]
        means = [total.shift_right(len(cell)) for total in sums]

        complete = p.at(Timed(ends & cell.all()), 1, flag=True)
        self._taper(m, p, complete, banks, means)
        for given in self.o.payload:
            tap(platform, "features", self.o.valid & self.o.ready, *given)
        return m

    def _project(self, m: Module, p: Pipeline) -> tuple[Value, Value, Value]:
        """A valid flag, a channel's number and its word: each channel in turn for every cell."""
        config, turns = self._config, _turns(self._config)
        products_at_once, slots = CUES // turns, config.channels * turns
        cues = Signal(CELL_CUES, reset_less=True)
        with m.If(self.i.valid):
            m.d.sync += cues.eq(self.i.payload)
        busy = Signal()
        slot = counter(m, busy, slots)
        m.d.sync += busy.eq(self.i.valid | busy & (slot != slots - 1))
        turn, channel = slot[: turns - 1], slot[turns - 1 :]

        # Neighbouring cues share a multiplier, so that the table's address splits in two.
        port = self.projection
        cue = port.addr[:_CUE_INDEX_BITS]
        place, given = (
            delay(m, v) for v in (Cat(cue[: turns - 1], port.addr[len(cue) :]), port.data)
        )
        products = []
        for which in range(products_at_once):
            write = delay(m, port.en & (cue[turns - 1 :] == which))
            weight = p.read(store(m, slots, write, place, given), Timed(slot))
            own = cues.as_value().word_select(which, turns * CUE.width)
            products.append(p.product(weight, Timed(own.word_select(turn, CUE.width))))
        total = p.total(*products)
        if turns > 1:
            total = p.total(total, Timed(p.at(total, total.age + 1), total.age))
        bits = CUE.fraction + PROJECTION.fraction - config.sample_fraction
        word, over = p.saturate(p.round_shift(total, bits), config.word_bits)
        valid = p.at(Timed(busy & turn.all()), word.age, flag=True)
        with m.If(valid & over.value):
            m.d.sync += self.saturated.eq(1)
        return valid, p.at(Timed(channel), word.age), word.value

    def _gain(self, channel: Value) -> Value:
        roles = ChannelRoles.of(self._config.channels)
        gain = Mux(channel < roles.gradients.stop, self.gradient_gain, self.colour_gain)
        return Mux(channel == roles.likelihood, 1 << CHANNEL_GAIN.fraction, gain)

    def _taper(
        self, m: Module, p: Pipeline, complete: Value, banks: list[Memory], means: list[Value]
    ) -> None:
        config = self._config
        cell_bits = 2 * (config.grid.bit_length() - 1)
        words = map_words(config)
        sending, owed = Signal(), Signal(range(_CREDIT + 1))
        read = sending & ~owed[-1]
        place = counter(m, read, words)
        m.d.sync += [
            sending.eq(complete | sending & ~(read & (place == words - 1))),
            owed.eq(owed + read - (self.o.valid & self.o.ready)),
        ]

        window = p.read(table(m, self.window), Timed(place[:cell_bits]))
        parts, batch = [], batch_of(config, place)
        for number, bank in enumerate(banks):
            own = Cat(means[number :: len(banks)])
            mean = (own.word_select(batch, config.word_bits) if len(batch) else own).as_signed()
            level = p.step(lambda a, b: a - b, p.read(bank, Timed(place)), Timed(mean))
            channel = look_up(batch, range(number, config.channels, len(banks)))
            gain = p.step(self._gain, Timed(channel))
            weight = p.round_shift(p.product(window, gain), WEIGHT_EXCESS)
            weight = p.wire(lambda v: v[:_WEIGHT_BITS], weight)
            tapered = p.round_shift(p.product(level, weight), WEIGHT_FRACTION)
            word, over = p.saturate(tapered, config.word_bits)
            parts.append(word.value)
            valid = p.at(Timed(read), word.age, flag=True)
            with m.If(valid & over.value):
                m.d.sync += self.saturated.eq(1)

        m.submodules.fifo = fifo = SyncFIFOBuffered(width=len(Cat(parts)), depth=_CREDIT + 1)
        m.d.comb += [
            fifo.w_en.eq(valid),
            fifo.w_data.eq(Cat(parts)),
            self.o.valid.eq(fifo.r_rdy),
            self.o.payload.eq(fifo.r_data),
            fifo.r_en.eq(self.o.ready),
        ]


def _turns(config: CoreConfig) -> int:
    """Clocks for each channel. Where there is time for two, half the multipliers will do."""
    return 2 if 2 * config.channels <= cell_clocks(config) else 1
