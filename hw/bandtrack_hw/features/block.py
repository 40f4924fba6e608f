# amaranth: UnusedElaboratable=no
"""The feature stages, joined."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import CUE
from bandtrack.pipeline.layout import patch_side
from bandtrack_hw.features.cells import cell_clocks, pixels, queue, row_words
from bandtrack_hw.features.likelihood import Likelihood
from bandtrack_hw.features.normalise import ROWS_KEPT, Normalise
from bandtrack_hw.features.orientation import Orientation
from bandtrack_hw.features.projection import Projection
from bandtrack_hw.lib.datapath import counter
from bandtrack_hw.lib.ports import forward, host_ports
from bandtrack_hw.lib.resting import quiet, resting
from bandtrack_hw.taps import tap


class Features(wiring.Component):
    """`CoreModel._features`, and the learning of the colour histograms.

    After a pulse on `start`, `i` takes one patch in raster order, `patch_lanes` pixels to a word,
    and never stalls it. `o` gives batches x grid x grid words (real, imaginary) on every lane in
    the sample format: the first `latency` clocks after the last pixel, and then one on every clock
    on which the taker is ready. `shift` takes one move of the target, once the histograms have
    faded, and `done` rises `learning_cycles` after it. `start` clears `done` and `saturated`, and
    must wait for a reset, or for `done` and the last word. The stages state the formats and safe
    ranges.
    """

    def __init__(self, config: CoreConfig) -> None:
        self._config = config
        self._normalise, self._likelihood = Normalise(config), Likelihood(config)
        self._orientation, self._projection = Orientation(config), Projection(config)
        # Each stage, and its members that are also this block's.
        self._shared = (
            (self._normalise, host_ports(self._normalise)),
            (self._likelihood, host_ports(self._likelihood, also=("start", "shift", "done"))),
            (self._projection, host_ports(self._projection, also=("start", "o", "saturated"))),
        )
        members = {name: member for _, shared in self._shared for name, member in shared.items()}
        super().__init__({"i": In(stream.Signature(pixels(config))), **members})

    @property
    def latency(self) -> int:
        """The last two rows of cells can begin only when the whole patch is in."""
        config = self._config
        stages = self._orientation.latency + self._normalise.latency + Projection.latency(config)
        return 1 + stages + (2 * config.grid - 1) * cell_clocks(config)

    @property
    def learning_cycles(self) -> int:
        return Likelihood.learning_cycles(self._config)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        asleep = quiet(m, self.i.ready, self.latency)
        gradients = resting(m, asleep)
        gradients.submodules.orientation = orientation = self._orientation
        gradients.submodules.normalise = normalise = self._normalise
        m.submodules.likelihood = likelihood = self._likelihood
        m.submodules.projection = projection = self._projection
        for stage, members in self._shared:
            forward(m, self, stage, members)
        m.d.comb += [likelihood.asleep.eq(asleep), projection.asleep.eq(asleep)]

        words = patch_side(self._config.grid) * row_words(self._config)
        taken, last = self.i.valid & self.i.ready, Signal()
        count = counter(m, taken, words)
        with m.If(taken):
            m.d.sync += [last.eq(count == words - 2), self.i.ready.eq(~last)]
        with m.If(self.start):
            m.d.sync += self.i.ready.eq(1)
        word, arrived = Signal.like(self.i.payload, reset_less=True), Signal()
        m.d.sync += [word.eq(self.i.payload), arrived.eq(taken)]
        for stage in (orientation, likelihood):
            m.d.comb += [stage.i.payload.eq(word), stage.i.valid.eq(arrived)]

        # A cell's means and likelihood are known early, and wait for its shares.
        sums, depth, pop = orientation.o, ROWS_KEPT * self._config.grid, normalise.o.valid
        means = Cat(total[-CUE.width :] for total in sums.payload.planes)
        waiting = [
            queue(m, depth, sums.valid, means, pop),
            queue(m, depth, likelihood.o.valid, likelihood.o.payload, pop),
        ]
        m.d.comb += [
            normalise.i.valid.eq(sums.valid),
            normalise.i.payload.eq(sums.payload.bins),
            projection.i.valid.eq(pop),
            projection.i.payload.eq(Cat(normalise.o.payload, *waiting)),
        ]
        tap(platform, "cues", pop, *projection.i.payload)
        return m
