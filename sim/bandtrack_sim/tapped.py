"""A core whose taps are brought out as ports, in the layout of `tap_record.record`."""

from typing import Any

from amaranth import Cat, Fragment, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from bandtrack.fixed.config import CoreConfig
from bandtrack_hw.lib.ports import forward
from bandtrack_hw.taps import Tapping
from bandtrack_sim.tap_record import IN_ORDER, SILENT, TAPS, record


class Tapped(wiring.Component):  # type: ignore[misc]
    """`core`, unchanged. `taps.record` is worth keeping on the clocks with `taps.any` high."""

    def __init__(self, core: wiring.Component, config: CoreConfig) -> None:
        self._core, self._record = core, record(config)
        taps = wiring.Signature({"any": Out(1), "record": Out(8 * self._record.itemsize)})
        super().__init__({**core.signature.members, "taps": Out(taps)})

    def elaborate(self, platform: Any) -> Module:
        m, tapping = Module(), Tapping()
        m.submodules.core = Fragment.get(self._core, tapping)
        forward(m, self, self._core, self._core.signature.members)
        fields: list[Signal] = []
        valids = []
        for name in TAPS:
            lanes, layout = tapping.taps[name], self._record[name]
            bits = len(Cat(fields)) + 8 * layout.itemsize
            for valid, values, index in lanes:
                valids.append(valid)
                place = Mux(valid, IN_ORDER if index is None else index, SILENT)
                for part, contents in (("index", [place]), ("values", values)):
                    for value in contents:
                        width = 8 * layout.base[part].base.itemsize
                        fields.append(Signal(signed(width), name=name))
                        m.d.comb += fields[-1].eq(value)
            assert len(Cat(fields)) == bits, f"the tap {name} has other values than its record"
        m.d.comb += [self.taps.record.eq(Cat(fields)), self.taps.any.eq(Cat(valids).any())]
        return m
