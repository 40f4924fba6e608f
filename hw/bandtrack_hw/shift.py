"""Moves a sample by a fraction of a cell, as a turn of its spectrum's phases."""

from typing import Any

from amaranth import Module, Mux, unsigned
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.fft import twiddles
from bandtrack.fixed.program import SHIFT
from bandtrack_hw.fft.stage import twiddle_memory
from bandtrack_hw.lib.datapath import Datapath, Flow, parts
from bandtrack_hw.lib.lanes import by_lane, lane_words
from bandtrack_hw.lib.pipeline import Timed
from bandtrack_hw.lib.tables import shape


class Recentre(wiring.Component):
    """`bandtrack.fixed.shift.recentre`: brings what was at (`shift_y`, `shift_x`) to the centre.

    `i` and `o` are transposed spectra of grid x grid words on every lane, up to one a clock,
    `latency` clocks apart. The shifts (SHIFT) are steady meanwhile. Results are rounded with halves
    going up, and saturated, which pulses `clamped`; words whose modulus fits a word are safe.
    """

    latency = 13

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        flow = Flow(lane_words(config))
        shift = In(shape(SHIFT))
        super().__init__(
            {"shift_y": shift, "shift_x": shift, "i": In(flow), "o": Out(flow), "clamped": Out(1)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        p, config = Datapath(m, self.i.valid), self.config
        bits, points = config.grid.bit_length() - 1, config.grid << SHIFT.fraction
        place = p.index(config.grid**2).value
        down, across = Timed(place[:bits].as_signed()), Timed(place[bits:].as_signed())

        angle = p.total(
            p.product(across, Timed(self.shift_x)), p.product(down, Timed(self.shift_y))
        )
        angle = p.fit(angle, unsigned(bits + SHIFT.fraction))
        circle = twiddle_memory(m, twiddles(points, config.twiddle_fraction), config.twiddle_bits)
        highest = -config.grid // 2
        dropped = p.step(lambda a, b: (a == highest) | (b == highest), down, across)
        turn = p.step(lambda drop, word: Mux(drop, 0, word), dropped, p.read(circle, angle))

        moved, factor = [], parts(*turn)
        for word in by_lane(config, self.i.payload):
            rounded = [p.round_shift(v, config.twiddle_fraction) for v in p.multiply(word, factor)]
            moved.append(p.clamp(rounded, config.word_bits))
        p.emit(self.o, p.join(*moved), self.latency)
        m.d.comb += self.clamped.eq(p.clamped())
        return m
