"""Three 8-bit planes from a crop of pixels: two bands, and a weighted sum of all."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import BIAS, EXPONENT, LIGHT, MIX, SAMPLE
from bandtrack.pipeline.layout import LEVELS, PLANES
from bandtrack_hw.fetch import TILE_LANES, lanes, piece_layout
from bandtrack_hw.lib.pipeline import Pipeline, Timed
from bandtrack_hw.lib.stalling import outlet, stalling
from bandtrack_hw.lib.tables import TableSignature, shape
from bandtrack_hw.lib.words import GAIN
from bandtrack_hw.mixer import Mixer

LEVEL_BITS = (LEVELS - 1).bit_length()
PIXEL = data.ArrayLayout(LEVEL_BITS, PLANES)
# The widest unsigned operand of one multiplier.
_OPERAND_BITS = 17


class Planes(wiring.Component):
    """`bandtrack.fixed.planes`: `i` is `Fetch.o`, and `o` gives the levels in raster order.

    Products and sums are exact. Each level is rounded once, halves going up, and clamped to black
    and white. The crop has at most `max_crop` columns. `start` clears `light` and `done`,
    which rises when `light` is complete.

    It takes a piece a clock (see `Mixer`), and gives a pixel `latency` clocks after its last piece.
    It has four multipliers for the gains, and one for each lane.
    """

    def __init__(self, config: CoreConfig) -> None:
        self._config = config
        super().__init__(
            {
                "start": In(1),
                "picks": In(data.ArrayLayout(range(config.max_bands), 2)),
                "mix": In(TableSignature(MIX, config.max_bands)),
                "gains": In(data.ArrayLayout(GAIN, PLANES)),
                "biases": In(data.ArrayLayout(shape(BIAS), PLANES)),
                "ceiling": In(shape(SAMPLE)),
                "i": In(stream.Signature(piece_layout(config))),
                "o": Out(stream.Signature(PIXEL)),
                "light": Out(shape(LIGHT)),
                "done": Out(1),
            }
        )

    @property
    def latency(self) -> int:
        return 20 if lanes(self._config) == TILE_LANES else 26

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.mixer = mixer = Mixer(self._config)
        wiring.connect(m, wiring.flipped(self.i), mixer.i)
        wiring.connect(m, wiring.flipped(self.mix), mixer.mix)
        out = outlet(m, self.o)
        p = Pipeline(stalling(m, out.ready))
        values, valid = mixer.o.p.values, Timed(mixer.o.valid)
        levels = [
            _level(p, Timed(value), gain, bias)
            for value, gain, bias in zip(
                (values.first, values.second, values.mixed), self.gains, self.biases, strict=True
            )
        ]
        pixel = p.wire(Cat, *levels)
        m.d.comb += [
            mixer.picks.eq(self.picks),
            mixer.o.ready.eq(out.ready),
            out.payload.eq(pixel.value),
            out.valid.eq(p.at(valid, pixel.age, flag=True)),
        ]

        p = Pipeline(m)
        sample, taken = Timed(values.second), Timed(mixer.o.valid & out.ready)
        hot = p.step(lambda value: value > self.ceiling, sample)
        share = p.step(lambda over, value: Mux(over, self.ceiling, value), hot, sample)
        counts, last = p.at(taken, share.age, flag=True), p.at(Timed(mixer.o.p.last), share.age)
        with m.If(self.start):
            m.d.sync += [self.light.eq(0), self.done.eq(0)]
        with m.Elif(counts):
            m.d.sync += [self.light.eq(self.light + share.value), self.done.eq(last)]
        return m


def _level(p: Pipeline, value: Timed, gain: data.View, bias: Value) -> Timed:
    """gain x value + bias. One bit is kept below the point until the end, to round with."""
    scaled = _product(p, value, Timed(gain.mantissa))
    scaled = p.wire(lambda v: (v | Const(0, signed(1))).shift_left(1), scaled)
    for low in range(0, EXPONENT.width, 2):
        scaled = p.step(
            lambda v, low=low: v >> gain.exponent[low : low + 2].shift_left(low), scaled
        )
    # No bias can bring a value back from beyond this.
    scaled, _ = p.saturate(scaled, BIAS.width + 2)
    level = p.step(lambda v: (v + Cat(Const(1, 1), bias).as_signed()).shift_right(1), scaled)
    return p.step(lambda v: Mux(v[-1], 0, Mux(v[LEVEL_BITS:].any(), -1, v))[:LEVEL_BITS], level)


def _product(p: Pipeline, value: Timed, factor: Timed) -> Timed:
    if len(value.value) <= _OPERAND_BITS:
        return p.product(value, factor)
    low = p.product(Timed(value.value[:_OPERAND_BITS]), factor)
    high = p.product(Timed(value.value.shift_right(_OPERAND_BITS)), factor)
    return p.step(lambda a, b: Cat(a[:_OPERAND_BITS], a[_OPERAND_BITS:] + b).as_signed(), low, high)
