"""The correlation filter: learning, search and scale, around one FFT."""

from typing import Any

from amaranth import Cat, Module, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import BOX_WEIGHT, EMPHASIS, MAPS, MOMENT, SHIFT, TAPER
from bandtrack_hw.admm import Blend, BoxFilter, Train
from bandtrack_hw.correlate import Correlate
from bandtrack_hw.fft import Transform
from bandtrack_hw.lib.datapath import Datapath, complex_word, merge, parts, ram, sweep
from bandtrack_hw.lib.pipeline import Timed
from bandtrack_hw.lib.tables import TableSignature, shape
from bandtrack_hw.peak import PeakFinder
from bandtrack_hw.shift import Recentre
from bandtrack_hw.size import MOMENTS, WEIGHTS, Moments
from bandtrack_hw.taps import tap

TABLES = ("mask", "prior", "label", "box_filter", *WEIGHTS)
# The part that each setting and table belongs to.
_OWNERS = {
    "blend": ("anchor", "rate", "restart"),
    "train": ("label", "mask"),
    "box_filter": ("box_weight", "box_filter"),
    "peak": ("prior", "restart"),
    "moments": (*WEIGHTS, "emphasis"),
}


class Filter(wiring.Component):
    """`bandtrack.fixed.core.CoreModel.step`, but for the features.

    After `start` it learns the previous sample, and `i.ready` rises `learning_cycles` later. `i`
    is pairs x grid x grid words of features, which come without a pause once they have begun. It
    finds the response's peak, offers it on `shift`, recentres the sample and takes its moments.
    `done` rises `latency` clocks after the first word, if `shift` has been taken. It and the
    readings then hold until the next `start`, which must wait for `done` or a reset.

    `rate`, `anchor` and the mask are at most 1, and any other words are safe. Settings are steady
    during a step. `saturated` says that a word of this step was clamped.
    """

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        shift = data.StructLayout({"y": shape(SHIFT), "x": shape(SHIFT)})
        super().__init__(
            {
                "start": In(1),
                "rate": In(shape(TAPER)),
                "anchor": In(shape(TAPER)),
                "box_weight": In(shape(BOX_WEIGHT)),
                "restart": In(1),
                **{name: In(TableSignature(MAPS[name], config.grid**2)) for name in TABLES},
                "emphasis": In(TableSignature(EMPHASIS, config.pairs)),
                "i": In(stream.Signature(complex_word(config.word_bits))),
                "shift": Out(stream.Signature(shift)),
                "done": Out(1),
                "saturated": Out(1),
                "shift_x": Out(shape(SHIFT)),
                "shift_y": Out(shape(SHIFT)),
                "peak": Out(signed(config.word_bits)),
                **{name: Out(shape(MOMENT)) for name in MOMENTS},
            }
        )
        self._words = config.pairs * config.grid**2
        self._parts: dict[str, Any] = {
            "fft": Transform(config),
            "blend": Blend(config),
            "train": Train(config),
            "box_filter": BoxFilter(config),
            "correlate": Correlate(config),
            "peak": PeakFinder(config),
            "recentre": Recentre(config),
            "moments": Moments(config),
        }

    @property
    def learning_cycles(self) -> int:
        fft = self._parts["fft"].latency + 1
        training: int = self._parts["train"].cycles(fft)
        return int(self._words + Blend.latency + fft + training + BoxFilter.latency + 4)

    @property
    def latency(self) -> int:
        fft = self._parts["fft"].latency + 1
        others = Correlate.latency + PeakFinder.latency + Recentre.latency + Moments.latency
        return int(2 * self._words + 3 * fft + others + 6)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        for name, part in self._parts.items():
            m.submodules[f"{name}_block" if name in self.signature.members else name] = part
        fft, blend, train, box_filter, correlate, peak, recentre, moments = self._parts.values()
        self._share_settings(m)
        bits, words = self.config.word_bits, self._words
        result, word = fft.o.payload, Value.cast(fft.o.payload.word)
        blending, training, searching, centring, measured = (Signal() for _ in range(5))

        def feed(flow: Any, valid: Value, payload: Value) -> None:
            m.d.comb += [flow.valid.eq(valid), flow.payload.eq(payload)]

        # The sample is read twice: to be learnt, and, once it is the new one, to be recentred.
        samples, filters = (ram(m, name, 2 * bits, words) for name in ("sample", "filters"))
        reading = Datapath(m, sweep(m, self.start | peak.o.valid, words))
        sample = reading.load(samples, 0)
        feed(blend.i, reading.valid(sample.age) & blending, sample.value)
        feed(recentre.i, reading.valid(sample.age) & centring, sample.value)

        feed(train.i, blend.o.valid, blend.o.payload)
        feed(moments.template, fft.o.valid & blending, word)
        feed(train.from_fft, fft.o.valid & training, result)
        wiring.connect(m, train.o, box_filter.i)
        learning = Datapath(m, box_filter.o.valid)
        learning.store(filters, Timed(Value.cast(box_filter.o.payload)))

        features = Datapath(m, self.i.valid & self.i.ready)
        spectra = Datapath(m, fft.o.valid & searching & ~result.inverse)
        spectra.emit(correlate.i, spectra.wire(Cat, spectra.load(filters, 0), Timed(word)))
        summing = Datapath(m, correlate.o.valid)
        product = summing.join(summing.clamp(parts(correlate.o.payload), bits))
        feed(peak.i, fft.o.valid & searching & result.inverse, result.word[0])

        valid, fresh = merge(m, (spectra.valid(0), word), (recentre.o.valid, recentre.o.payload))
        Datapath(m, valid).store(samples, Timed(fresh))
        feed(moments.i, fft.o.valid & centring, word)
        transforms = merge(
            m,
            (blend.o.valid, Cat(blend.o.payload, 1)),
            (train.to_fft.valid, train.to_fft.payload),
            (features.valid(0), Cat(self.i.payload, 0)),
            (summing.valid(product.age), Cat(product.value, 1)),
            (recentre.o.valid, Cat(recentre.o.payload, 1)),
        )
        feed(fft.i, *transforms)
        tap(platform, "template", moments.template.valid, *result.word)
        tap(platform, "filter", box_filter.o.valid, *box_filter.o.payload)
        tap(platform, "spectra", spectra.valid(0), *result.word)
        tap(platform, "response", peak.i.valid, result.word[0])
        tap(platform, "centred", moments.i.valid, *result.word)

        m.d.sync += train.start.eq(Datapath(m, moments.template.valid).last(words))
        learnt = learning.last(words)
        for flag, begin, end in (
            (blending, self.start, train.start),
            (training, train.start, learnt),
            (searching, learnt, peak.o.valid),
            (self.i.ready, learnt, features.last(words)),
            (centring, peak.o.valid, moments.o.valid),
            (self.shift.valid, peak.o.valid, self.shift.ready),
            (measured, moments.o.valid, self.start),
        ):
            m.d.sync += flag.eq(begin | flag & ~end)
        clamps = Cat(
            summing.clamped(), *(part.clamped for part in (fft, train, box_filter, recentre))
        )
        m.d.sync += [
            self.done.eq(measured & ~self.shift.valid & ~self.start),
            self.saturated.eq((self.saturated | clamps.any()) & ~self.start),
        ]

        found = peak.o.payload
        for x, y in (
            (self.shift_x, self.shift_y),
            (recentre.shift_x, recentre.shift_y),
            (self.shift.payload.x, self.shift.payload.y),
        ):
            m.d.comb += [x.eq(found.x), y.eq(found.y)]
        m.d.comb += self.peak.eq(found.height)
        m.d.comb += [getattr(self, name).eq(moments.o.payload[name]) for name in MOMENTS]
        return m

    def _share_settings(self, m: Module) -> None:
        for owner, names in _OWNERS.items():
            for name in names:
                outer, inner = getattr(self, name), getattr(self._parts[owner], name)
                if isinstance(outer, Value):
                    m.d.comb += inner.eq(outer)
                else:
                    wiring.connect(m, wiring.flipped(outer), inner)
