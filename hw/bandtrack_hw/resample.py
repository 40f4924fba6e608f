"""Bilinear resampling of the crop to the patch."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import PHASE, STEP
from bandtrack.pipeline.geometry import max_crop
from bandtrack.pipeline.layout import PLANES, POSITION_FRACTION, patch_side
from bandtrack_hw.features.cells import pixels, row_words
from bandtrack_hw.lib.pipeline import Pipeline, Timed
from bandtrack_hw.lib.resting import resting
from bandtrack_hw.lib.skid import Skid
from bandtrack_hw.lib.stalling import outlet, stalling
from bandtrack_hw.lib.tables import shape
from bandtrack_hw.planes import LEVEL_BITS, PIXEL
from bandtrack_hw.taps import tap

SAMPLING = data.StructLayout({"phase": shape(PHASE), "step": shape(STEP)})
_RING_BITS = 3  # the last eight rows of the crop are kept
# Rows that the input may run ahead. The other three are for a test that is a clock old, and for
# reads of the previous patch row that a stall has held back.
_LEAD = 5


class Resample(wiring.Component):
    """`bandtrack.fixed.resample`: `height` x `width` pixels on `i`, and the patch on `o`.

    Both are in raster order. The sides run from 1 to `max_crop`, and any sampling is allowed.
    The result is rounded once, halves going up, and cannot overflow. Pulse `start` before each
    crop, once the previous one has been taken and its patch given.

    A patch row begins `LATENCY` clocks after the last pixel of the rows that it needs, and takes a
    clock for each word of `patch_lanes` pixels, and one more. Each lane has nine multipliers.
    """

    LATENCY = 18

    def __init__(self, config: CoreConfig) -> None:
        self._config = config
        self._point = range(max_crop(config.grid) + 1)
        # An even crop pixel and an odd one lie around each sample.
        self._tap = data.StructLayout(
            {"before": self._point, "odd_weight": config.interpolation_bits + 1}
        )
        super().__init__(
            {
                "start": In(1),
                "height": In(self._point),
                "width": In(self._point),
                "rows": In(SAMPLING),
                "columns": In(SAMPLING),
                "i": In(stream.Signature(PIXEL)),
                "o": Out(stream.Signature(pixels(config))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        columns = data.ArrayLayout(self._tap, self._config.patch_lanes)
        sample = {"y": self._tap, "x": columns, "ends_row": 1, "ends_patch": 1}
        m.submodules.samples = samples = Skid(data.StructLayout(sample))
        last_row, last_column = (Signal(self._point, reset_less=True) for _ in range(2))
        m.d.sync += [last_row.eq(self.height - 1), last_column.eq(self.width - 1)]
        self._place(m, samples.i, last_row, last_column)

        # One bank for each parity of row and column, so that four neighbours are read at once.
        depth = 1 << _RING_BITS + len(last_column) - 2
        banks = [Memory(shape=PIXEL.size, depth=depth, init=[]) for _ in range(4)]
        m.submodules += banks
        row, column = Signal(self._point), Signal(self._point)
        taken = self.i.valid & self.i.ready
        p = Pipeline(m)
        address, pixel = (
            p.at(Timed(value), 1) for value in (_address(row, column), self.i.payload.as_value())
        )
        for index, bank in enumerate(banks):
            write = bank.write_port()
            chosen = Timed(taken & (Cat(column[0], row[0]) == index))
            m.d.comb += [write.addr.eq(address), write.data.eq(pixel)]
            m.d.comb += write.en.eq(p.at(chosen, 1, flag=True))
        with m.If(taken & (column == last_column)):
            m.d.sync += [row.eq(row + 1), column.eq(0)]
        with m.Elif(taken):
            m.d.sync += column.eq(column + 1)

        out, head = outlet(m, self.o), samples.o
        stocked, finished = Signal(), Signal()
        below, horizon = Signal(self._point), Signal(len(row) + 1)
        issue = Timed(head.valid & stocked)
        with m.If(head.valid):
            m.d.sync += horizon.eq(head.p.y.before + _LEAD)
        m.d.comb += [head.ready.eq(stocked & out.ready), below.eq(row - 1)]
        # Rows only ever arrive, so the test holds for a whole patch row once it has passed.
        enough = (head.p.y.before < p.at(Timed(Mux(row.any(), below, 0)), 1)) | (row > last_row)
        m.d.sync += [
            stocked.eq(head.valid & enough & ~(head.ready & head.p.ends_row)),
            self.i.ready.eq((row < horizon) | finished),
        ]

        asleep = Signal()
        m.d.sync += asleep.eq(finished & ~out.valid)
        p = Pipeline(stalling(resting(m, asleep), out.ready))
        lanes = [self._interpolate(m, p, banks, head.p.y, x, out.ready) for x in head.p.x]
        level = p.wire(Cat, *lanes)
        m.d.comb += [out.payload.eq(level.value), out.valid.eq(p.at(issue, level.age, flag=True))]
        for given in out.payload:
            tap(platform, "patch", out.valid & out.ready, *given)
        with m.If(out.valid & p.at(Timed(head.p.ends_patch), level.age)):
            m.d.sync += finished.eq(1)
        with m.If(self.start):
            m.d.sync += [signal.eq(0) for signal in (row, horizon, finished, self.i.ready)]
        return m

    def _place(self, m: Module, out: stream.Interface, last_row: Value, last_column: Value) -> None:
        """Sends where each sample of the patch lies on the crop."""
        inner = stalling(m, out.ready)
        p = Pipeline(inner)
        side, running = patch_side(self._config.grid), Signal()
        lanes, words = self._config.patch_lanes, row_words(self._config)
        y, *xs = (Signal(signed(PHASE.width + 1), reset_less=True) for _ in range(1 + lanes))
        row, column, ends_row, bottom = (
            Signal(range(side)),
            Signal(range(words)),
            Signal(),
            Signal(),
        )
        phase, step = self.columns.phase, self.columns.step
        inner.d.sync += [x.eq(x + step.shift_left(lanes - 1)) for x in xs]
        inner.d.sync += [column.eq(column + 1), ends_row.eq(column == words - 2)]
        with inner.If(ends_row | ~running):
            inner.d.sync += [xs[0].eq(phase), *(x.eq(phase + step) for x in xs[1:]), column.eq(0)]
        with inner.If(~running):
            inner.d.sync += [y.eq(self.rows.phase), row.eq(0), bottom.eq(0), running.eq(self.start)]
        with inner.Elif(ends_row):
            inner.d.sync += [y.eq(y + self.rows.step), row.eq(row + 1), running.eq(~bottom)]
            inner.d.sync += bottom.eq(row == side - 2)

        down = self._taps(p, y, last_row)
        m.d.comb += [
            out.valid.eq(p.at(Timed(running), down.age, flag=True)),
            out.p.y.eq(down.value),
            out.p.x.eq(Cat(self._taps(p, x, last_column).value for x in xs)),
            out.p.ends_row.eq(p.at(Timed(ends_row), down.age)),
            out.p.ends_patch.eq(p.at(Timed(ends_row & bottom), down.age)),
        ]

    def _taps(self, p: Pipeline, position: Value, last: Value) -> Timed:
        bits = self._config.interpolation_bits
        rounded = p.round_shift(Timed(position), POSITION_FRACTION - bits)
        beyond = p.step(lambda v: v.shift_right(bits) >= last, rounded)
        held = p.step(
            lambda v, over: Mux(over, last.shift_left(bits), Mux(v[-1], 0, v))[: len(last) + bits],
            rounded,
            beyond,
        )

        def split(value: Value) -> Value:
            weight, before = value[:bits], value[bits:]
            return Cat(before, Mux(before[0], (1 << bits) - weight, weight)[: bits + 1])

        return p.step(split, held)

    def _interpolate(
        self,
        m: Module,
        p: Pipeline,
        banks: list[Memory],
        y: data.View,
        x: data.View,
        advance: Value,
    ) -> Timed:
        bits, corners = self._config.interpolation_bits, []
        for index, bank in enumerate(banks):
            odd_row, odd_column = divmod(index, 2)
            address = _address(y.before + 1 - odd_row, x.before + 1 - odd_column)
            port = bank.read_port()
            m.d.comb += [port.addr.eq(p.at(Timed(address), 1)), port.en.eq(advance)]
            corners.append(PIXEL(p.at(Timed(port.data, 2), 3)))

        def between(even: Timed, odd: Timed, weight: Timed) -> Timed:
            change = p.product(p.step(lambda a, b: b - a, even, odd), weight)
            width = len(even.value) + bits
            return p.step(lambda a, b: (a.shift_left(bits) + b)[:width], even, change)

        down, across = Timed(y.odd_weight), Timed(x.odd_weight)
        levels = []
        for plane in range(PLANES):
            points = [Timed(corner[plane], 3) for corner in corners]
            even, odd = (between(points[side], points[2 + side], down) for side in range(2))
            level = p.round_shift(between(even, odd, across), 2 * bits)
            levels.append(p.wire(lambda v: v[:LEVEL_BITS], level))
        return p.wire(Cat, *levels)


def _address(row: Value, column: Value) -> Value:
    return Cat(row[1:_RING_BITS], column[1:])
