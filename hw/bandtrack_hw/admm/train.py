"""The closed-form ADMM, around an FFT that it shares with the search."""

import operator
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value, unsigned
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.admm import FIRST_GAIN, RELAXATION, RELAXATION_FRACTION, SECOND_GAIN
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import LABEL, TAPER
from bandtrack.pipeline.layout import PENALTY_GROWTH
from bandtrack_hw.correlate import Correlate
from bandtrack_hw.fft import directed_words
from bandtrack_hw.lib.datapath import (
    Complex,
    Datapath,
    Flow,
    merge,
    parts,
    ram,
    sweep,
)
from bandtrack_hw.lib.lanes import by_lane, lane_words, map_words
from bandtrack_hw.lib.pipeline import Timed
from bandtrack_hw.lib.ports import ports
from bandtrack_hw.lib.resting import resting
from bandtrack_hw.lib.tables import table

# Clocks for a correlation's last sums to reach their memory.
_SETTLING = 16


class Train(wiring.Component):
    """`bandtrack.fixed.admm.train`: the filter for the last model that came on `i`.

    The model is batches x grid x grid words on every lane, up to one a clock. `start` comes at
    least 10 clocks after its last. Then each batch in turn goes out on `to_fft` as the free filter,
    comes back on `from_fft` to be masked, goes out again and comes back to be relaxed. Last, the
    corrected filter leaves on `o`, a word a clock. `cycles` counts from `start` to its last word.

    The mask (TAPER) is at most 1, and any other words are safe. Halves are rounded up, and
    quotients down. Filters and residuals saturate, which pulses `clamped`.

    `asleep` may be high while it has no work: see `resting`.
    """

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        flow, fft = Flow(lane_words(config)), Flow(directed_words(config))
        super().__init__(
            {
                **ports(config, "label", "mask"),
                "asleep": In(1),
                "i": In(flow),
                "start": In(1),
                "to_fft": Out(fft),
                "from_fft": In(fft),
                "o": Out(flow),
                "clamped": Out(1),
            }
        )

    def cycles(self, fft_latency: int) -> int:
        return self.config.batches * 2 * (self.config.grid**2 + fft_latency + 31) + 35

    def elaborate(self, platform: Any) -> Module:
        outer, config = Module(), self.config
        labels, masks = table(outer, self.label), table(outer, self.mask)
        m = resting(outer, self.asleep)
        cells, words, bits = config.grid**2, map_words(config), config.word_bits
        returned = self.from_fft.payload

        next_batch, all_relaxed, correcting = Signal(), Signal(), Signal()
        freeing = Datapath(m, sweep(m, self.start | next_batch, cells))
        masking = Datapath(m, self.from_fft.valid & returned.inverse)
        relaxing = Datapath(m, self.from_fft.valid & ~returned.inverse)
        finishing = Datapath(m, sweep(m, all_relaxed, words))
        with m.If(self.start | all_relaxed):
            m.d.sync += correcting.eq(all_relaxed)

        # The three sweeps never overlap, so they share the divider and each memory's ports.
        width = lane_words(config).size
        models, filters = (ram(m, name, width, words) for name in ("models", "filters"))
        Datapath(m, self.i.valid).store(models, Timed(Value.cast(self.i.payload)))
        dividing = Datapath(m, freeing.valid(0) | finishing.valid(0))
        gain, label = self._gain(m, dividing, labels, correcting)
        errors = m.submodules.errors = Correlate(config)
        residual = self._residual(m, finishing, gain, label, errors)
        # Each word is asked for at the age at which the sweep's other operands are ready.
        free_model, relax_model, final_model = _read_in_turn(
            m, models, (freeing, gain.age), (relaxing, 10), (finishing, residual[0].age)
        )
        free_again, final_relaxed = _read_in_turn(
            m, filters, (relaxing, 3), (finishing, residual[0].age + 5)
        )

        shift = config.sample_fraction + FIRST_GAIN.fraction - config.filter_fraction
        scaled = [freeing.scale(word, gain, shift) for word in by_lane(config, *free_model)]
        free = freeing.join(*(freeing.clamp(word, bits) for word in scaled))
        results, mask = by_lane(config, returned.words), masking.load(masks, 0)
        masked = masking.join(*(_mask(masking, word, mask) for word in results))
        valid, payload = merge(
            m,
            (freeing.valid(free.age), Cat(free.value, 1)),
            (masking.valid(masked.age), Cat(masked.value, 0)),
        )
        m.d.comb += [self.to_fft.valid.eq(valid), self.to_fft.payload.eq(payload)]

        changes = zip(results, by_lane(config, *free_again), strict=True)
        relaxed = relaxing.join(*(self._relax(relaxing, *change) for change in changes))
        _write_in_turn(m, filters, (freeing, free), (relaxing, relaxed))
        relaxing.emit(errors.i, relaxing.wire(Cat, relax_model, relaxed))
        settled = relaxed.age + _SETTLING
        m.d.sync += all_relaxed.eq(relaxing.last(words, settled))
        m.d.sync += next_batch.eq(relaxing.last(cells, settled) & ~relaxing.last(words, settled))

        finals = zip(by_lane(config, *final_model), by_lane(config, *final_relaxed), strict=True)
        corrected = [self._correct(finishing, model, residual, word) for model, word in finals]
        finishing.emit(self.o, finishing.join(*corrected))
        m.d.sync += self.clamped.eq(freeing.clamped() | relaxing.clamped() | finishing.clamped())
        return outer

    def _gain(self, m: Module, p: Datapath, labels: Memory, second: Value) -> tuple[Timed, Timed]:
        """label / (S + 1), or for the `second` iteration 1 / (S + 10); and the label."""
        config, sums = self.config, self.config.response_fraction
        squares = m.submodules.squares = Correlate(config, 2 * config.sample_fraction - sums)
        m.d.comb += [
            squares.i.valid.eq(self.i.valid),
            squares.i.payload.eq(Cat(self.i.payload, self.i.payload)),
        ]
        bits = squares.sum_bits - 1
        energies = ram(m, "energies", bits, config.grid**2)
        Datapath(m, squares.o.valid).store(energies, Timed(squares.o.payload[0]))

        energy = p.wire(lambda v: v[1:], p.total(*_mirrored(p, energies, 0)))
        penalty = Mux(second, PENALTY_GROWTH, 1)
        divisor = p.step(lambda v: Cat(v[:sums], v[sums:] + penalty), energy)
        label = p.load(labels, 1)
        up, one = FIRST_GAIN.fraction + sums - LABEL.fraction, 1 << (sums + SECOND_GAIN.fraction)
        dividend = p.step(lambda v: Mux(second, one, v.shift_left(up)), label)
        # The sums' word has room above the greatest S, so adding the penalty never carries out.
        return p.quotient(dividend, p.fit(divisor, unsigned(bits)), FIRST_GAIN.width), label

    def _relax(self, p: Datapath, masked: Complex, free: Complex) -> Complex:
        change = p.each(operator.sub, masked, free)
        extra = p.scale(change, Timed(Const(RELAXATION), change[0].age), RELAXATION_FRACTION)
        return p.clamp(p.each(operator.add, masked, extra), self.config.word_bits)

    def _residual(
        self, m: Module, p: Datapath, gain: Timed, label: Timed, errors: Correlate
    ) -> Complex:
        """What the relaxed filter's response lacks of the label, over S + 10."""
        config, sums = self.config, self.config.response_fraction
        responses = ram(m, "responses", 2 * errors.sum_bits, config.grid**2)
        Datapath(m, errors.o.valid).store(responses, Timed(Value.cast(errors.o.payload)))
        here, opposite = (parts(*word) for word in _mirrored(p, responses, gain.age - 5))
        wanted = p.wire(lambda v: v.shift_left(sums + 1).shift_right(LABEL.fraction), label)
        error = (
            p.step(operator.sub, wanted, p.total(here[0], opposite[0])),
            p.step(operator.sub, opposite[1], here[1]),
        )
        shift = sums + 1 + SECOND_GAIN.fraction - (config.word_bits - 1)
        scaled = [p.round_shift(p.wide_product(part, gain), shift) for part in error]
        return p.clamp(scaled, config.word_bits)

    def _correct(self, p: Datapath, model: Complex, residual: Complex, relaxed: Complex) -> Complex:
        config = self.config
        shift = config.sample_fraction + config.word_bits - 1 - config.filter_fraction
        correction = [p.round_shift(part, shift) for part in p.multiply(model, residual)]
        return p.clamp(p.each(operator.add, relaxed, correction), config.word_bits)


def _mask(p: Datapath, spatial: Complex, mask: Timed) -> Complex:
    masked = p.scale(spatial, mask, TAPER.fraction)
    return [p.fit(part, spatial[0].value.shape()) for part in masked]


def _mirrored(p: Datapath, spectrum: Memory, age: int) -> tuple[Timed, Timed]:
    """Q(k) and Q(-k), for each k in order from `age`: three clocks."""
    place = p.index(spectrum.depth, age)
    bits = len(place.value) // 2
    opposite = p.step(lambda k: Cat((-k[:bits])[:bits], (-k[bits:])[:bits]), place)
    return p.read(spectrum, p.step(lambda k: k, place)), p.read(spectrum, opposite)


def _read_in_turn(m: Module, memory: Memory, *readers: tuple[Datapath, int]) -> list[Timed]:
    """The words of `memory` in order for each reader, at the age that it asks, through one port."""
    places = [(p.valid(age - 3), p.index(memory.depth, age - 3).value) for p, age in readers]
    word = readers[0][0].read(memory, Timed(merge(m, *places)[1])).value
    return [Timed(word, age) for _, age in readers]


def _write_in_turn(m: Module, memory: Memory, *writers: tuple[Datapath, Timed]) -> None:
    """Write each writer's words to `memory` in order, through one port."""
    port = memory.write_port()
    valid, placed = merge(
        m,
        *(
            (p.valid(word.age), Cat(word.value, p.index(memory.depth, word.age).value))
            for p, word in writers
        ),
    )
    m.d.comb += [port.en.eq(valid), Cat(port.data, port.addr).eq(placed)]
