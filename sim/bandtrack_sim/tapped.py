"""A core whose taps are brought out as ports, in the layout of `tap_record.RECORD`."""

from typing import Any

from amaranth import Cat, Fragment, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from bandtrack_hw.taps import Tapping
from bandtrack_sim.tap_record import IN_ORDER, RECORD, SILENT, TAPS


class Tapped(wiring.Component):  # type: ignore[misc]
    """`core`, unchanged. `taps.record` is worth keeping on the clocks with `taps.any` high."""

    def __init__(self, core: wiring.Component) -> None:
        self._core = core
        taps = wiring.Signature({"any": Out(1), "record": Out(8 * RECORD.itemsize)})
        super().__init__({**core.signature.members, "taps": Out(taps)})

    def elaborate(self, platform: Any) -> Module:
        m, tapping = Module(), Tapping()
        m.submodules.core = Fragment.get(self._core, tapping)
        for name in self._core.signature.members:
            wiring.connect(m, wiring.flipped(getattr(self, name)), getattr(self._core, name))
        fields = []
        for name in TAPS:
            valid, values, index = tapping.taps[name]
            place = Mux(valid, IN_ORDER if index is None else index, SILENT)
            for part, contents in (("index", [place]), ("values", values)):
                for value in contents:
                    fields.append(Signal(signed(8 * RECORD[name][part].base.itemsize), name=name))
                    m.d.comb += fields[-1].eq(value)
        assert len(Cat(fields)) == len(self.taps.record), "a tap has other values than RECORD"
        m.d.comb += [
            self.taps.record.eq(Cat(fields)),
            self.taps.any.eq(Cat(tapping.taps[name].valid for name in TAPS).any()),
        ]
        return m
