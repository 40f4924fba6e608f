# amaranth: UnusedElaboratable=no
"""The filter's stages, and the ways that words take between them and through the one FFT."""

from typing import Any

from amaranth import Cat, Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack_hw.admm import Blend, BoxFilter, Template, Train
from bandtrack_hw.correlate import Correlate
from bandtrack_hw.fft import Transform
from bandtrack_hw.filter.sequencer import SCHEDULE
from bandtrack_hw.filter.state import FilterState
from bandtrack_hw.lib.datapath import MERGE_LATENCY, Datapath, Flow, complex_word, merge, parts
from bandtrack_hw.lib.pipeline import Pipeline, Timed
from bandtrack_hw.lib.ports import forward, host_ports, ports
from bandtrack_hw.peak import PeakFinder, RivalFinder
from bandtrack_hw.shift import Recentre
from bandtrack_hw.similarity import SIMILARITIES, Similarity
from bandtrack_hw.size import MOMENTS, Moments
from bandtrack_hw.taps import tap

_FORWARD, _INVERSE = 0, 1
# A valid flag, and a word with its direction.
_ToFft = tuple[Value, Value]


class FilterDatapath(wiring.Component):
    """All the arithmetic of `Filter`, which describes the ports. `schedule` says what runs.

    `_learn`, `_search` and `_centre` each take their own results from the FFT, by the schedule's
    levels, and return what they send into it. Only one source may send on any clock.
    """

    def __init__(self, config: CoreConfig) -> None:
        self.config, self._words = config, config.pairs * config.grid**2
        self._state, self._fft = FilterState(config), Transform(config)
        self._blend, self._train, self._box = Blend(config), Train(config), BoxFilter(config)
        self._correlate, self._peak = Correlate(config), PeakFinder(config)
        self._recentre, self._moments = Recentre(config), Moments(config)
        self._template, self._rival = Template(config), RivalFinder(config)
        self._similarity = Similarity(config)
        self._parts = {
            "state": self._state,
            "fft": self._fft,
            "blend": self._blend,
            "template": self._template,
            "train": self._train,
            "add_box_filter": self._box,
            "correlate": self._correlate,
            "peak_finder": self._peak,
            "rival_finder": self._rival,
            "recentre": self._recentre,
            "moments": self._moments,
            "similarity": self._similarity,
        }
        members = {
            "schedule": In(SCHEDULE),
            "features": In(Flow(complex_word(config.word_bits))),
            "clamped": Out(1),
            **ports(config, "shift_x", "shift_y", "peak", "rival", *MOMENTS, *SIMILARITIES),
        }
        for part in self._parts.values():
            members.update(host_ports(part))
        super().__init__(members)

    @property
    def blending_cycles(self) -> int:
        """From `replay_sample` to `template_stored`."""
        stages = Blend.goal_latency + self._fft_latency + Template.learning_latency
        return FilterState.replay_latency + self._map_cycles + stages

    @property
    def training_cycles(self) -> int:
        """From `train` to `filter_stored`."""
        return self._train.cycles(self._fft_latency) + BoxFilter.latency

    @property
    def searching_cycles(self) -> int:
        """From the first word of features to `peak_found`."""
        product = FilterState.filter_latency + Correlate.latency + Datapath.clamp_latency
        return self._map_cycles + 2 * self._fft_latency + product + PeakFinder.latency

    @property
    def centring_cycles(self) -> int:
        """From `replay_sample` to `moments_found`. The rival and the similarity are no later."""
        stages = Recentre.latency + self._fft_latency + Template.latency + Moments.latency
        return FilterState.replay_latency + self._map_cycles + stages

    @property
    def _map_cycles(self) -> int:
        """From the first word of all pairs to the last."""
        return self._words - 1

    @property
    def _fft_latency(self) -> int:
        return MERGE_LATENCY + self._fft.latency

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        for name, part in self._parts.items():
            m.submodules[name] = part
            forward(m, self, part, host_ports(part))
        m.d.comb += self._state.replay.eq(self.schedule.replay_sample)

        summing = Datapath(m, self._correlate.o.valid)
        sources = [
            *self._learn(m, platform),
            *self._search(m, platform, summing),
            *self._centre(m, platform),
        ]
        _feed(m, self._fft.i, *merge(m, *sources))
        clamping = (self._fft, self._train, self._box, self._recentre)
        m.d.comb += self.clamped.eq(Cat(summing.clamped(), *(p.clamped for p in clamping)).any())
        return m

    def _learn(self, m: Module, platform: Any) -> list[_ToFft]:
        """The last sample goes into the template, and into the model, which gives the filter."""
        schedule, sample, result = self.schedule, self._state.sample, self._fft.o
        blend, train, box, template = self._blend, self._train, self._box, self._template
        _feed(m, blend.i, sample.valid & schedule.blending, sample.payload)
        _feed(m, template.goal, result.valid & schedule.blending, result.payload.word)
        _feed(m, train.from_fft, result.valid & schedule.training, result.payload)
        wiring.connect(m, blend.o, train.i)
        wiring.connect(m, train.o, box.i)
        wiring.connect(m, box.o, self._state.trained)
        m.d.comb += [
            train.start.eq(schedule.train),
            schedule.template_stored.eq(self._last(m, template.learnt)),
            schedule.filter_stored.eq(self._last(m, box.o)),
        ]
        tap(platform, "template", template.learnt.valid, *template.learnt.payload)
        tap(platform, "filter", box.o.valid, *box.o.payload)
        return [_to_fft(blend.goal, _INVERSE), (train.to_fft.valid, train.to_fft.payload)]

    def _search(self, m: Module, platform: Any, summing: Datapath) -> list[_ToFft]:
        """The features' spectra become the sample, and their product with the filter a peak."""
        schedule, state, peak, result = self.schedule, self._state, self._peak, self._fft.o.payload
        returned = self._fft.o.valid & schedule.searching
        _feed(m, state.spectra, returned & ~result.inverse, result.word)
        spectrum = Pipeline(m).at(Timed(Value.cast(result.word)), state.filter_latency)
        _feed(m, self._correlate.i, state.filter.valid, Cat(state.filter.payload, spectrum))
        product = summing.clamp(parts(self._correlate.o.payload), self.config.word_bits)
        word, age = summing.join(product)
        _feed(m, peak.i, returned & result.inverse, result.word[0])
        _feed(m, self._rival.i, peak.i.valid, peak.i.payload)
        _feed(m, self._rival.cell, peak.o.valid, peak.o.payload.cell)
        m.d.comb += [
            schedule.features_taken.eq(self._last(m, self.features)),
            schedule.peak_found.eq(peak.o.valid),
            self.shift_x.eq(peak.o.payload.x),
            self.shift_y.eq(peak.o.payload.y),
            self.peak.eq(peak.o.payload.height),
            self.rival.eq(self._rival.o.payload),
        ]
        tap(platform, "spectra", state.spectra.valid, *result.word)
        tap(platform, "response", peak.i.valid, peak.i.payload)
        return [_to_fft(self.features, _FORWARD), (summing.valid(age), Cat(word, _INVERSE))]

    def _centre(self, m: Module, platform: Any) -> list[_ToFft]:
        """The sample is moved onto the peak, and compared with the template and the first one."""
        schedule, sample, result = self.schedule, self._state.sample, self._fft.o
        recentre, template = self._recentre, self._template
        moments, similarity = self._moments, self._similarity
        _feed(m, recentre.i, sample.valid & schedule.centring, sample.payload)
        _feed(m, template.i, result.valid & schedule.centring, result.payload.word)
        for block in (moments, similarity):
            _feed(m, block.i, template.o.valid, template.o.payload)
        wiring.connect(m, recentre.o, self._state.recentred)
        m.d.comb += [
            recentre.shift_x.eq(self.shift_x),
            recentre.shift_y.eq(self.shift_y),
            schedule.moments_found.eq(moments.o.valid),
            *(getattr(self, name).eq(moments.o.payload[name]) for name in MOMENTS),
            *(getattr(self, name).eq(similarity.o.payload[name]) for name in SIMILARITIES),
        ]
        tap(platform, "centred", template.i.valid, *template.i.payload)
        return [_to_fft(recentre.o, _INVERSE)]

    def _last(self, m: Module, flow: Any) -> Value:
        """High with the last word of the last pair."""
        return Datapath(m, flow.valid).last(self._words)


def _feed(m: Module, flow: Any, valid: Value, payload: Value) -> None:
    m.d.comb += [flow.valid.eq(valid), flow.payload.eq(payload)]


def _to_fft(flow: Any, direction: int) -> _ToFft:
    return flow.valid, Cat(flow.payload, direction)
