"""Registers for a pipeline that never stalls."""

from amaranth import Module, Signal, Value


def delay(m: Module, value: Value, cycles: int = 1) -> Signal:
    """`value` as it was `cycles` clocks ago."""
    for _ in range(cycles):
        register = Signal(value.shape(), name="delayed")
        m.d.sync += register.eq(value)
        value = register
    return value
