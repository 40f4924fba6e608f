# amaranth: UnusedElaboratable=no
"""The whole core: its registers, its read master, and the blocks between them."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bandtrack.bands.sums import Sums
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import READING_WORDS, Word
from bandtrack.pipeline.layout import PLANES
from bandtrack_firmware.registers import IDENTITY, LONG_SUMS, REGISTERS, location
from bandtrack_hw.axi import Reader, RegisterFile, lite_signature, read_signature
from bandtrack_hw.features import Features
from bandtrack_hw.fetch import Fetch
from bandtrack_hw.filter import Filter
from bandtrack_hw.lib.ports import SETTINGS, owners
from bandtrack_hw.lib.skid import Skid
from bandtrack_hw.planes import Planes
from bandtrack_hw.resample import Resample
from bandtrack_hw.statistics import BandStatistics

# Clocks from a command until the blocks' `done` and `idle` levels tell of it, not of the last.
_SETTLING = 6


class Core(wiring.Component):
    """`CoreModel.step` and `fixed.statistics.band_sums`, behind two AXI ports.

    `control` serves `bandtrack_firmware.registers.REGISTERS`, and `memory` reads the crop.
    Settings and tables must not be written while the status is not `idle`.

    A step runs Fetch, Planes, Resample, Features and Filter as one pipeline, and the Filter may
    learn the previous sample while the crop is still being read. The reset command stops them all,
    and ends when the reads that are on the bus have come back.
    """

    def __init__(self, config: CoreConfig) -> None:
        self._registers = RegisterFile(REGISTERS)
        self._reader = Reader(config.bus_bits)
        self._fetch = Fetch(config)
        self._planes = Planes(config)
        self._resample = Resample(config)
        self._features = Features(config)
        self._filter = Filter(config)
        self._statistics = BandStatistics(config.entropy_bits)
        self._stages = (self._planes, self._resample, self._features, self._filter)
        self._digest = config.digest
        super().__init__(
            {"control": In(lite_signature()), "memory": Out(read_signature(config.bus_bits))}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        registers, reader = self._registers, self._reader
        m.submodules.registers, m.submodules.reader = registers, reader
        wiring.connect(m, wiring.flipped(self.control), registers.axi)
        wiring.connect(m, wiring.flipped(self.memory), reader.axi)
        m.d.comb += [registers.identity.eq(IDENTITY), registers.digest.eq(self._digest)]

        # All that the reset command clears. The two bus ports must finish what they have begun.
        work = Module()
        m.submodules.work = ResetInserter(reader.abort)(work)
        for name in ("fetch", "planes", "resample", "features", "filter", "statistics"):
            work.submodules[name] = getattr(self, f"_{name}")
        measuring = self._sequence(m, work)
        self._join(work, measuring)
        self._set_crop(m)
        self._set_step(m)
        self._load_tables(m)
        self._report(m)
        return m

    def _sequence(self, m: Module, work: Module) -> Value:
        """Serves the commands and the status. Returns whether the last command was `measure`."""
        command, status, reader = self._registers.command, self._registers.status, self._reader
        age = Signal(_SETTLING)
        m.d.sync += age.eq(Cat(command.reset, age))
        with m.If(command.reset):
            m.d.sync += reader.abort.eq(1)
        with m.Elif(reader.idle & ~age.any()):
            m.d.sync += reader.abort.eq(0)

        busy, measuring, finished = Signal(), Signal(), Signal()
        begun = Signal(_SETTLING)
        accepted = (command.step | command.measure) & status.idle
        complete = self._planes.done & self._features.done & self._filter.done
        work.d.sync += [
            begun.eq(Cat(accepted, begun)),
            finished.eq(Mux(measuring, self._statistics.done, complete)),
            self._fetch.start.eq(accepted),
            self._statistics.start.eq(accepted & ~command.step),
            *(block.start.eq(accepted & command.step) for block in self._stages),
        ]
        cycles, stopped = Signal.like(status.cycles), Signal()
        with work.If(accepted):
            work.d.sync += [busy.eq(1), status.done.eq(0), measuring.eq(~command.step)]
            work.d.sync += [cycles.eq(0), stopped.eq(0)]
        with work.Elif(busy):
            with work.If(~stopped):
                work.d.sync += [cycles.eq(cycles + 1), stopped.eq(cycles[1:].all())]
            with work.If(finished & ~begun.any()):
                work.d.sync += [busy.eq(0), status.done.eq(1)]
        m.d.comb += [
            status.idle.eq(~busy & ~reader.abort),
            status.saturated.eq(self._features.saturated | self._filter.saturated),
            status.out_of_range.eq(reader.out_of_range),
            status.bus_error.eq(reader.bus_error),
            status.cycles.eq(cycles),
        ]
        return measuring

    def _join(self, m: Module, measuring: Value) -> None:
        fetch, planes, statistics = self._fetch, self._planes, self._statistics
        wiring.connect(m, fetch.requests, self._reader.requests)
        wiring.connect(m, self._reader.data, fetch.data)
        wiring.connect(m, planes.o, self._resample.i)
        wiring.connect(m, self._resample.o, self._features.i)
        wiring.connect(m, self._features.o, self._filter.i)
        wiring.connect(m, self._filter.shift, self._features.shift)

        # For the statistics a piece is one sample, and the other lanes hold zero.
        m.submodules.band = band = Skid(statistics.i.payload.shape())
        wiring.connect(m, band.o, statistics.i)
        m.d.comb += [
            planes.i.payload.eq(fetch.o.payload),
            planes.i.valid.eq(fetch.o.valid & ~measuring),
            band.i.payload.eq(reduce(or_, fetch.o.p.samples)),
            band.i.valid.eq(fetch.o.valid & measuring),
            fetch.o.ready.eq(Mux(measuring, band.i.ready, planes.i.ready)),
        ]

    def _set_crop(self, m: Module) -> None:
        given, crop, setup = self._registers, self._fetch.crop, self._statistics.setup
        for name in ("address", "row_stride", "line_stride", "column_stride"):
            m.d.comb += crop[name].eq(getattr(given, name))
        for target, source in (
            (crop, given.size),
            (crop, given.tile),
            (setup, given.region_start),
            (setup, given.region_stop),
        ):
            m.d.comb += [target[name].eq(source[name]) for name in source.shape().members]
        for block in (setup, self._resample):
            m.d.comb += [block.height.eq(given.size.rows), block.width.eq(given.size.columns)]
        m.d.comb += [
            self._reader.base.eq(given.base),
            self._reader.limit.eq(given.limit),
            setup.gain.eq(given.level_gain),
        ]

    def _set_step(self, m: Module) -> None:
        given, planes, resample = self._registers, self._planes, self._resample
        mantissas = (given.gains.plane_0, given.gains.plane_1, given.exposure.plane_2)
        for plane in range(PLANES):
            m.d.comb += [
                planes.gains[plane].mantissa.eq(mantissas[plane]),
                planes.gains[plane].exponent.eq(given.exponents[f"plane_{plane}"]),
                planes.biases[plane].eq(getattr(given, f"bias_{plane}")),
            ]
        m.d.comb += [
            planes.picks[0].eq(given.picks.plane_0),
            planes.picks[1].eq(given.picks.plane_1),
            planes.ceiling.eq(given.exposure.ceiling),
            resample.rows.phase.eq(given.row_phase),
            resample.rows.step.eq(given.steps.rows),
            resample.columns.phase.eq(given.column_phase),
            resample.columns.step.eq(given.steps.columns),
        ]
        for name, word in SETTINGS.items():
            m.d.comb += [port.eq(self._field(name, word)) for port in owners(name, self._stages)]

    def _load_tables(self, m: Module) -> None:
        """Each table goes to the ports of its name, which may be shorter."""
        for table in REGISTERS.tables:
            source = getattr(self._registers, table.name)
            for port in owners(table.name, self._stages):
                m.d.comb += [port.addr.eq(source.addr), port.data.eq(source.data)]
                m.d.comb += port.en.eq(source.en & (source.addr < port.signature.depth))

    def _field(self, name: str, word: Word) -> Value:
        """The bits of the register file that hold a declared word."""
        register, field = location(name, word)
        whole = getattr(self._registers, register)
        return whole if field == register else whole[field]

    def _report(self, m: Module) -> None:
        registers = self._registers
        for name, word in READING_WORDS.items():
            (port,) = owners(name, self._stages)
            m.d.comb += self._field(name, word).eq(port)
        for name in Sums._fields:
            words = (f"{name}_low", f"{name}_high") if name in LONG_SUMS else (name,)
            target = Cat(getattr(registers, word) for word in words)
            m.d.comb += target.eq(self._statistics.sums[name])
