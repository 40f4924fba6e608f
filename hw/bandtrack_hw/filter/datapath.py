# amaranth: UnusedElaboratable=no
"""The filter's stages, and the ways that words take between them and through each lane's FFT."""

from typing import Any

from amaranth import Cat, Const, Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack_hw.admm import Blend, BoxFilter, Template, Train
from bandtrack_hw.correlate import Correlate
from bandtrack_hw.fft import Transform, directed_words
from bandtrack_hw.filter.sequencer import SCHEDULE
from bandtrack_hw.filter.state import FilterState
from bandtrack_hw.lib.datapath import MERGE_LATENCY, Datapath, Flow, merge, parts
from bandtrack_hw.lib.lanes import lane_words, map_words
from bandtrack_hw.lib.pipeline import Pipeline, Timed
from bandtrack_hw.lib.ports import forward, host_ports, ports
from bandtrack_hw.lib.resting import quiet, resting
from bandtrack_hw.peak import PeakFinder, RivalFinder
from bandtrack_hw.shift import Recentre
from bandtrack_hw.similarity import SIMILARITIES, Similarity
from bandtrack_hw.size import MOMENTS, Moments
from bandtrack_hw.taps import tap

_FORWARD, _INVERSE = 0, 1
# More clocks than any part needs to empty, once the state that uses it is over.
_DRAINING = 63
# A valid flag, and the lanes' words with their direction.
_ToFft = tuple[Value, Value]


class FilterDatapath(wiring.Component):
    """All the arithmetic of `Filter`, which describes the ports. `schedule` says what runs.

    `_learn`, `_search` and `_centre` each take their own results from the FFT, by the schedule's
    levels, and return what they send into it. Only one source may send on any clock.
    The larger parts rest outside the states that use them.
    """

    def __init__(self, config: CoreConfig) -> None:
        self.config, self._words = config, map_words(config)
        self._state, self._ffts = (
            FilterState(config),
            [Transform(config) for _ in range(config.lanes)],
        )
        self._result = Flow(directed_words(config)).create(path=("result",))
        self._blend, self._train, self._box = Blend(config), Train(config), BoxFilter(config)
        self._correlate, self._peak = Correlate(config), PeakFinder(config)
        self._recentre, self._moments = Recentre(config), Moments(config)
        self._template, self._rival = Template(config), RivalFinder(config)
        self._similarity = Similarity(config)
        self._parts = {
            "state": self._state,
            "blend": self._blend,
            "template": self._template,
            "train": self._train,
            "add_box_filter": self._box,
            "peak_finder": self._peak,
            "rival_finder": self._rival,
            "moments": self._moments,
            "similarity": self._similarity,
        }
        members = {
            "schedule": In(SCHEDULE),
            "features": In(Flow(lane_words(config))),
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
        product = FilterState.filter_latency + self._correlate.latency + Datapath.clamp_latency
        return self._map_cycles + 2 * self._fft_latency + product + PeakFinder.latency

    @property
    def centring_cycles(self) -> int:
        """From `replay_sample` to `moments_found`. The rival and the similarity are no later."""
        stages = Recentre.latency + self._fft_latency + Template.latency + self._moments.latency
        return FilterState.replay_latency + self._map_cycles + stages

    @property
    def _map_cycles(self) -> int:
        """From the first word of all pairs to the last."""
        return self._words - 1

    @property
    def _fft_latency(self) -> int:
        return MERGE_LATENCY + self._ffts[0].latency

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
        transforming = self._transform(m, sources)
        self._rest(m, transforming)
        clamping: list[Any] = [*self._ffts, self._train, self._box, self._recentre]
        m.d.comb += self.clamped.eq(Cat(summing.clamped(), *(p.clamped for p in clamping)).any())
        return m

    def _transform(self, m: Module, sources: list[_ToFft]) -> Value:
        """Gives each lane's FFT its word. Returns whether they are awake."""
        valid, payload = merge(m, *sources)
        given, result = directed_words(self.config)(payload), self._result
        asleep = quiet(m, Cat(flag for flag, _ in sources).any(), self._fft_latency + _DRAINING)
        part = resting(m, asleep)
        for lane, fft in enumerate(self._ffts):
            part.submodules[f"fft_{lane}"] = fft
            _feed(m, fft.i, valid, Cat(given.words[lane], given.inverse))
        first = self._ffts[0].o
        words = Cat(fft.o.payload.word for fft in self._ffts)
        _feed(m, result, first.valid, Cat(words, first.payload.inverse))
        return ~asleep

    def _rest(self, m: Module, transforming: Value) -> None:
        """A part wakes in the second clock of a state, and no word comes before the third."""
        schedule = self.schedule

        def outside(*states: Value) -> Value:
            return quiet(m, Cat(states).any(), _DRAINING)

        not_searching = outside(schedule.searching & transforming)
        not_centring = outside(schedule.centring)
        resting(m, not_searching).submodules.correlate = self._correlate
        resting(m, not_centring).submodules.recentre = self._recentre
        m.d.comb += [
            self._blend.asleep.eq(outside(schedule.blending)),
            self._template.asleep.eq(outside(schedule.blending, schedule.centring)),
            self._train.asleep.eq(outside(schedule.blending, schedule.training)),
            self._peak.asleep.eq(not_searching),
            self._moments.asleep.eq(not_centring),
            self._similarity.asleep.eq(not_centring),
        ]

    def _learn(self, m: Module, platform: Any) -> list[_ToFft]:
        """The last sample goes into the template, and into the model, which gives the filter."""
        schedule, sample, result = self.schedule, self._state.sample, self._result
        blend, train, box, template = self._blend, self._train, self._box, self._template
        _feed(m, blend.i, sample.valid & schedule.blending, sample.payload)
        _feed(m, template.goal, result.valid & schedule.blending, result.payload.words)
        _feed(m, train.from_fft, result.valid & schedule.training, result.payload)
        wiring.connect(m, blend.o, train.i)
        wiring.connect(m, train.o, box.i)
        wiring.connect(m, box.o, self._state.trained)
        m.d.comb += [
            train.start.eq(schedule.train),
            schedule.template_stored.eq(self._last(m, template.learnt)),
            schedule.filter_stored.eq(self._last(m, box.o)),
        ]
        _tap_lanes(platform, "template", template.learnt)
        _tap_lanes(platform, "filter", box.o)
        return [_to_fft(blend.goal, _INVERSE), (train.to_fft.valid, train.to_fft.payload)]

    def _search(self, m: Module, platform: Any, summing: Datapath) -> list[_ToFft]:
        """The features' spectra become the sample, and their product with the filter a peak."""
        schedule, state, peak, result = self.schedule, self._state, self._peak, self._result.payload
        returned = self._result.valid & schedule.searching
        _feed(m, state.spectra, returned & ~result.inverse, result.words)
        spectrum = Pipeline(m).at(Timed(Value.cast(result.words)), state.filter_latency)
        _feed(m, self._correlate.i, state.filter.valid, Cat(state.filter.payload, spectrum))
        product = summing.clamp(parts(self._correlate.o.payload), self.config.word_bits)
        word, age = summing.join(product)
        # The response is one map, so the other lanes transform zeros.
        words = Cat(word, Const(0, len(word) * (self.config.lanes - 1)))
        _feed(m, peak.i, returned & result.inverse, result.words[0][0])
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
        _tap_lanes(platform, "spectra", state.spectra)
        tap(platform, "response", peak.i.valid, peak.i.payload)
        return [_to_fft(self.features, _FORWARD), (summing.valid(age), Cat(words, _INVERSE))]

    def _centre(self, m: Module, platform: Any) -> list[_ToFft]:
        """The sample is moved onto the peak, and compared with the template and the first one."""
        schedule, sample, result = self.schedule, self._state.sample, self._result
        recentre, template = self._recentre, self._template
        moments, similarity = self._moments, self._similarity
        _feed(m, recentre.i, sample.valid & schedule.centring, sample.payload)
        _feed(m, template.i, result.valid & schedule.centring, result.payload.words)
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
        _tap_lanes(platform, "centred", template.i)
        return [_to_fft(recentre.o, _INVERSE)]

    def _last(self, m: Module, flow: Any) -> Value:
        """High with the last word of the last batch."""
        return Datapath(m, flow.valid).last(self._words)


def _feed(m: Module, flow: Any, valid: Value, payload: Value) -> None:
    m.d.comb += [flow.valid.eq(valid), flow.payload.eq(payload)]


def _tap_lanes(platform: Any, name: str, flow: Any) -> None:
    for word in flow.payload:
        tap(platform, name, flow.valid, *word)


def _to_fft(flow: Any, direction: int) -> _ToFft:
    return flow.valid, Cat(flow.payload, direction)
