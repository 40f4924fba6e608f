# amaranth: UnusedElaboratable=no
"""Reads a crop through several ports at once, each taking every so many rows."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import SAMPLE
from bandtrack.pipeline.geometry import max_crop
from bandtrack_hw.axi.bursts import REQUEST
from bandtrack_hw.fetch import CROP, Fetch
from bandtrack_hw.lib.pipeline import Pipeline, Timed, delay
from bandtrack_hw.lib.ports import forward
from bandtrack_hw.lib.stalling import outlet
from bandtrack_hw.planes import PIXEL, Planes
from bandtrack_hw.taps import tap

_SETTINGS = ("picks", "mix", "gains", "biases", "ceiling")
_SETUP = 6  # clocks in which each port's share of the crop is worked out


class CropReader(wiring.Component):
    """A `Fetch` and a `Planes` for each of the configuration's `ports`, which act as one of each.

    Port k reads rows k, k + `ports` and so on, and runs ahead by a few rows. `o` gives a pixel a
    clock at most, in raster order. With `one_band`, port 0 reads the whole crop, which has one
    sample a pixel and any size, and `band` gives those samples.
    """

    def __init__(self, config: CoreConfig) -> None:
        self._longest = max_crop(config.grid)
        self._ports = [(Fetch(config), Planes(config)) for _ in range(config.ports)]
        members = self._ports[0][1].signature.members
        self._settings = {name: members[name] for name in _SETTINGS}
        super().__init__(
            {
                "crop": In(CROP),
                "one_band": In(1),
                "requests": Out(stream.Signature(REQUEST)).array(config.ports),
                "data": In(stream.Signature(config.bus_bits)).array(config.ports),
                "band": Out(stream.Signature(SAMPLE.width)),
                **self._settings,
                **{name: members[name] for name in ("start", "o", "light", "done")},
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        p, start = Pipeline(m), delay(m, self.start, _SETUP)
        finished = []
        for port, (fetch, planes) in enumerate(self._ports):
            m.submodules[f"fetch_{port}"], m.submodules[f"planes_{port}"] = fetch, planes
            wiring.connect(m, fetch.requests, wiring.flipped(self.requests[port]))
            wiring.connect(m, wiring.flipped(self.data[port]), fetch.data)
            wiring.connect(m, fetch.o, planes.i)
            forward(m, self, planes, self._settings)
            has_rows = self._share(m, p, port, fetch.crop)
            m.d.sync += fetch.start.eq(start & has_rows)
            m.d.comb += planes.start.eq(self.start)
            finished.append(planes.done | ~has_rows)

        # A piece is then one sample, and its other lanes hold zero.
        (fetch, planes), band = self._ports[0], outlet(m, self.band)
        m.d.comb += band.payload.eq(reduce(or_, fetch.o.p.samples))
        with m.If(self.one_band):
            m.d.comb += [
                planes.i.valid.eq(0),
                band.valid.eq(fetch.o.valid),
                fetch.o.ready.eq(band.ready),
            ]

        light = p.total(*(Timed(planes.light) for _, planes in self._ports))
        m.d.comb += [
            self.light.eq(light.value),
            self.done.eq(delay(m, Cat(finished).all(), light.age)),
        ]
        self._interleave(m, platform)
        return m

    def _share(self, m: Module, p: Pipeline, port: int, share: Any) -> Value:
        """Describe a port's rows as a crop. Returns whether it has any."""
        crop, ports, stride = self.crop, len(self._ports), Timed(self.crop.row_stride)
        counts = Array(len(range(port, rows, ports)) for rows in range(self._longest + 1))
        count = p.step(
            lambda n: Value.cast(counts[n]), Timed(crop.rows[: self._longest.bit_length()])
        )
        alone = self.one_band if port == 0 else 0
        m.d.comb += [
            share.eq(crop),
            share.address.eq(p.total(Timed(crop.address), *[stride] * port).value),
            share.rows.eq(delay(m, Mux(alone, crop.rows, count.value))),
            share.row_stride.eq(
                delay(m, Mux(alone, stride.value, p.total(*[stride] * ports).value))
            ),
        ]
        return delay(m, Mux(self.one_band, port == 0, count.value.any()))

    def _interleave(self, m: Module, platform: Any) -> None:
        out, columns = outlet(m, self.o), self.crop.columns
        turn = Signal(len(self._ports), init=1)  # a bit for each port
        left, ends_row = Signal(range(self._longest + 1), reset_less=True), Signal()
        for port, (_, planes) in enumerate(self._ports):
            depth = (2 << self._longest.bit_length()) + 1
            m.submodules[f"rows_{port}"] = rows = SyncFIFOBuffered(width=PIXEL.size, depth=depth)
            # No logic fits after a block RAM's read.
            pixel, waiting = Signal(PIXEL.size, reset_less=True), Signal()
            m.d.comb += [
                rows.w_data.eq(planes.o.payload),
                rows.w_en.eq(planes.o.valid),
                planes.o.ready.eq(rows.w_rdy),
                rows.r_en.eq(~waiting | turn[port] & out.ready),
            ]
            with m.If(rows.r_en):
                m.d.sync += [pixel.eq(rows.r_data), waiting.eq(rows.r_rdy)]
            with m.If(turn[port]):
                m.d.comb += [out.payload.eq(pixel), out.valid.eq(waiting)]
        taken = out.valid & out.ready
        with m.If(self.start | taken & ends_row):
            m.d.sync += [left.eq(columns), ends_row.eq(columns == 1)]
            m.d.sync += turn.eq(Mux(self.start, 1, turn.rotate_left(1)))
        with m.Elif(taken):
            m.d.sync += [left.eq(left - 1), ends_row.eq(left == 2)]
        tap(platform, "planes", taken, *out.payload)
