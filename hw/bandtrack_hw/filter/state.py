"""The spectra that the filter keeps between its states, and from one step to the next."""

from typing import Any

from amaranth import Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack_hw.lib.datapath import Datapath, Flow, complex_word, merge, ram, sweep
from bandtrack_hw.lib.pipeline import READ_LATENCY, Timed


class FilterState(wiring.Component):
    """The sample and the filter, each pairs x grid x grid words that are written and read in order.

    `spectra` and `recentred` take turns to replace the sample, and `trained` replaces the filter.
    After a pulse on `replay`, `sample` gives a word a clock, the first `replay_latency` later.
    `filter` gives its next word `filter_latency` clocks after each word on `spectra`.

    The model and the anchor are in `Blend`, and the template is in `Moments`: their only users.
    """

    filter_latency = READ_LATENCY
    replay_latency = 1 + READ_LATENCY  # a sweep begins on the clock after its pulse

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        flow = Flow(complex_word(config.word_bits))
        super().__init__(
            {
                "spectra": In(flow),
                "recentred": In(flow),
                "trained": In(flow),
                "replay": In(1),
                "sample": Out(flow),
                "filter": Out(flow),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, config = Module(), self.config
        bits, words = 2 * config.word_bits, config.pairs * config.grid**2
        samples, filters = ram(m, "samples", bits, words), ram(m, "filters", bits, words)

        valid, fresh = merge(m, *((f.valid, f.payload) for f in (self.spectra, self.recentred)))
        Datapath(m, valid).store(samples, Timed(fresh))
        replaying = Datapath(m, sweep(m, self.replay, words))
        replaying.emit(self.sample, replaying.load(samples, 0))

        Datapath(m, self.trained.valid).store(filters, Timed(Value.cast(self.trained.payload)))
        searching = Datapath(m, self.spectra.valid)
        searching.emit(self.filter, searching.load(filters, 0))
        return m
