"""The spectra that the filter keeps between its states, and from one step to the next."""

from typing import Any

from amaranth import Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack_hw.lib.datapath import Datapath, Flow, merge, sweep
from bandtrack_hw.lib.lanes import lane_words, map_words
from bandtrack_hw.lib.pipeline import READ_LATENCY, Timed
from bandtrack_hw.lib.ports import ports
from bandtrack_hw.lib.swappable import Swappable


class FilterState(wiring.Component):
    """The sample and two filters, each batches x grid x grid words on every lane, kept in order.

    `spectra` and `recentred` take turns to replace the sample. `trained` replaces the filter and,
    with `restart`, the first filter. After a pulse on `replay`, `sample` gives a word a clock, the
    first `replay_latency` later. `filter` gives the next word of the filter that `first_filter`
    chooses, `filter_latency` clocks after each word on `spectra`.

    The model and the anchor are in `Blend`, and the maps of cells are in `Template`.
    """

    filter_latency = READ_LATENCY
    replay_latency = 1 + READ_LATENCY  # a sweep begins on the clock after its pulse

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        flow = Flow(lane_words(config))
        super().__init__(
            {
                **ports(config, "restart", "first_filter"),
                **ports(config, "kept_sample", "kept_filter", "kept_first_filter"),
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
        words = map_words(config)
        samples, filters, firsts = (
            Swappable(m, port, config)
            for port in (self.kept_sample, self.kept_filter, self.kept_first_filter)
        )

        valid, fresh = merge(m, *((f.valid, f.payload) for f in (self.spectra, self.recentred)))
        Datapath(m, valid).store(samples, Timed(fresh))
        replaying = Datapath(m, sweep(m, self.replay, words))
        replaying.emit(self.sample, replaying.load(samples, 0))

        trained = Timed(Value.cast(self.trained.payload))
        Datapath(m, self.trained.valid).store(filters, trained)
        Datapath(m, self.trained.valid & self.restart).store(firsts, trained)
        p = Datapath(m, self.spectra.valid)
        place = p.index(words)
        both = (p.read(memory, place) for memory in (firsts, filters))
        p.emit(self.filter, p.wire(lambda first, last: Mux(self.first_filter, first, last), *both))
        return m
