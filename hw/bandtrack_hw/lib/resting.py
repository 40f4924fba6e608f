"""Logic that holds still while it has no work, which saves power and a simulator's time."""

from typing import Any

from amaranth import (
    ClockDomain,
    ClockSignal,
    DomainRenamer,
    Elaboratable,
    EnableInserter,
    Module,
    Signal,
    Value,
)


class GatedClocks:
    """The platform under which a resting part has its clock stopped, in place of a clock enable.

    Verilator evaluates all the logic behind an enable on every clock, and none behind a stopped
    clock. An FPGA needs the enable. The two behave alike, but that a reset comes a clock later:
    so it must last two clocks or more.
    """


def resting(m: Module, asleep: Value) -> Module:
    """A part of `m` whose registers and memories do nothing in clocks with `asleep` high.

    `asleep` is a register that reset clears. Keep tables outside, so that they can be written.
    """
    part = Module()
    m.submodules += _Resting(part, asleep)
    return part


def quiet(m: Module, active: Value, clocks: int) -> Signal:
    """Low from the clock after `active` is high until `clocks` more have passed without it."""
    waited, asleep = Signal(range(clocks + 1)), Signal()
    with m.If(active):
        m.d.sync += [waited.eq(0), asleep.eq(0)]
    with m.Elif(waited == clocks):
        m.d.sync += asleep.eq(1)
    with m.Else():
        m.d.sync += waited.eq(waited + 1)
    return asleep


class _Resting(Elaboratable):
    def __init__(self, part: Module, asleep: Value) -> None:
        self._part, self._asleep = part, asleep

    def elaborate(self, platform: Any) -> Any:
        if not isinstance(platform, GatedClocks):
            return EnableInserter(~self._asleep)(self._part)
        m = Module()
        m.domains.gated = gated = ClockDomain(local=True)
        # A `ResetInserter` around the block misses another domain, but does reach this register.
        resetting = Signal(init=1)
        m.d.sync += resetting.eq(0)
        # `asleep` changes only while the clock is high, so it makes no edge of its own.
        m.d.comb += [gated.clk.eq(ClockSignal() | self._asleep), gated.rst.eq(resetting)]
        m.submodules.part = DomainRenamer("gated")(self._part)
        return m
