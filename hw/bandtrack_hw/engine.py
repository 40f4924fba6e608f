# amaranth: UnusedElaboratable=no
"""All that the core does for each pixel or cell."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import COEFFICIENT_WORDS, CONTROL_WORDS, READING_WORDS
from bandtrack_hw.crop_reader import CropReader
from bandtrack_hw.features import Features
from bandtrack_hw.fetch import CROP
from bandtrack_hw.filter import Filter
from bandtrack_hw.lib.pipeline import delay
from bandtrack_hw.lib.ports import forward, owners, table_ports
from bandtrack_hw.lib.words import COEFFICIENTS, CONTROL, READINGS
from bandtrack_hw.resample import Resample
from bandtrack_hw.statistics import BandStatistics

# A step, as the one who asks for it sees it. Each `may_` rises once that stage's memories are set.
STEP_SIGNATURE = wiring.Signature(
    {
        "crop": Out(CROP),
        "coefficients": Out(COEFFICIENTS),
        "control": Out(CONTROL),
        "start": Out(1),
        "may_read": Out(1),
        "may_learn": Out(1),
        "may_search": Out(1),
        "done": In(1),
        "readings": In(READINGS),
        "saturated": In(1),
    }
)
# Clocks from a start until the blocks' `done` levels tell of it, and not of the last one.
_SETTLING = 6


class Engine(wiring.Component):
    """`CoreModel.step` or, with `measuring`, `fixed.statistics.band_sums` of a one-band crop.

    Hold the settings steady from a pulse on `step.start` to the pulse on `step.done`. The readings
    and `sums` then hold until the next start. Each table and learnt memory has a port of its name.

    A step runs the CropReader, Resample, Features and Filter as one pipeline, and the Filter may
    learn the previous sample while the crop is still being read.
    """

    def __init__(self, config: CoreConfig) -> None:
        self._statistics = BandStatistics(config.entropy_bits)
        self._has_statistics = config.statistics
        self._stages = CropReader(config), Resample(config), Features(config), Filter(config)
        reads, statistics = self._stages[0].signature.members, self._statistics.signature.members
        super().__init__(
            {
                "step": In(STEP_SIGNATURE),
                "measuring": In(1),
                **{name: reads[name] for name in ("requests", "data")},
                **{name: statistics[name] for name in ("setup", "sums")},
                **{
                    name: port
                    for stage in self._stages
                    for name, port in table_ports(stage).items()
                },
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, step = Module(), self.step
        reader, resample, features, filter_ = self._stages
        for name, stage in zip(
            ("reader", "resample", "features", "filter"), self._stages, strict=True
        ):
            m.submodules[name] = stage
            forward(m, self, stage, table_ports(stage))
        for port, (requests, beats) in enumerate(zip(self.requests, self.data, strict=True)):
            wiring.connect(m, reader.requests[port], wiring.flipped(requests))
            wiring.connect(m, wiring.flipped(beats), reader.data[port])
        statistics = self._statistics
        if self._has_statistics:
            m.submodules.statistics = statistics
            wiring.connect(m, reader.band, statistics.i)
        wiring.connect(m, reader.o, resample.i)
        wiring.connect(m, resample.o, features.i)
        wiring.connect(m, features.o, filter_.i)
        wiring.connect(m, filter_.shift, features.shift)
        with m.If(~step.may_search):
            m.d.comb += [filter_.i.valid.eq(0), features.o.ready.eq(0)]
        self._set(m)
        self._sequence(m)
        for name in READING_WORDS:
            (port,) = owners(name, self._stages)
            m.d.comb += step.readings[name].eq(port)
        m.d.comb += [
            step.saturated.eq(features.saturated | filter_.saturated),
            self.sums.eq(statistics.sums),
        ]
        return m

    def _set(self, m: Module) -> None:
        (reader, resample, *_), step = self._stages, self.step
        for record, words in (
            (step.coefficients, COEFFICIENT_WORDS),
            (step.control, CONTROL_WORDS),
        ):
            m.d.comb += [
                port.eq(record[name]) for name in words for port in owners(name, self._stages)
            ]
        m.d.comb += [
            reader.crop.eq(step.crop),
            reader.one_band.eq(self.measuring),
            *(a.eq(b) for a, b in zip(reader.picks, step.coefficients.picks, strict=True)),
            reader.biases.eq(step.coefficients.biases),
            reader.gains.eq(step.control.gains),
            reader.ceiling.eq(step.control.ceiling),
            resample.height.eq(step.crop.rows),
            resample.width.eq(step.crop.columns),
            resample.rows.eq(step.control.rows),
            resample.columns.eq(step.control.columns),
            self._statistics.setup.eq(self.setup),
        ]

    def _sequence(self, m: Module) -> None:
        (reader, resample, features, filter_), step = self._stages, self.step
        waiting: list[Value] = []

        def begins(allowed: Value) -> Value:
            """A pulse, at least two clocks after the start."""
            waiting.append(Signal())
            m.d.sync += waiting[-1].eq(step.start | waiting[-1] & ~allowed)
            return waiting[-1] & allowed

        reads, learns = begins(step.may_read), begins(step.may_learn)
        m.d.sync += [
            reader.start.eq(reads),
            self._statistics.start.eq(reads & self.measuring),
            *(stage.start.eq(reads & ~self.measuring) for stage in (resample, features)),
            filter_.start.eq(learns & ~self.measuring),
        ]
        complete = reader.done & features.done & filter_.done
        finished = delay(m, Mux(self.measuring, self._statistics.done, complete))
        busy, unsettled = Signal(), Signal(_SETTLING)
        ends = busy & finished & ~unsettled[0]
        m.d.sync += [
            unsettled.eq(Mux(step.start | Cat(waiting).any(), -1, unsettled[1:])),
            busy.eq(step.start | busy & ~ends),
            step.done.eq(ends),
        ]
