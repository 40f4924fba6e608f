"""Between the register file and the engine, for a host that takes each step itself."""

from typing import Any

from amaranth import Cat, Module, Value

from bandtrack.bands.sums import Sums
from bandtrack.fixed.program import COEFFICIENT_WORDS, CONTROL_WORDS, READING_WORDS, Word
from bandtrack.pipeline.layout import PLANES
from bandtrack_firmware.registers import LONG_SUMS, location


def describe_step(m: Module, given: Any, step: Any) -> None:
    """Set the crop, coefficients and control of `step` from the registers `given`."""
    crop, control, coefficients = step.crop, step.control, step.coefficients
    for name in ("address", "row_stride", "line_stride", "column_stride"):
        m.d.comb += crop[name].eq(getattr(given, name))
    _copy_fields(m, crop, given.size, given.tile)
    mantissas = (given.gains.plane_0, given.gains.plane_1, given.exposure.plane_2)
    for plane in range(PLANES):
        m.d.comb += [
            control.gains[plane].mantissa.eq(mantissas[plane]),
            control.gains[plane].exponent.eq(given.exponents[f"plane_{plane}"]),
            coefficients.biases[plane].eq(getattr(given, f"bias_{plane}")),
        ]
    m.d.comb += [
        coefficients.picks.eq(given.picks),
        control.ceiling.eq(given.exposure.ceiling),
        control.rows.phase.eq(given.row_phase),
        control.rows.step.eq(given.steps.rows),
        control.columns.phase.eq(given.column_phase),
        control.columns.step.eq(given.steps.columns),
    ]
    for record, words in ((coefficients, COEFFICIENT_WORDS), (control, CONTROL_WORDS)):
        m.d.comb += [record[name].eq(_field(given, name, word)) for name, word in words.items()]


def describe_statistics(m: Module, given: Any, setup: Any) -> None:
    _copy_fields(m, setup, given.region_start, given.region_stop)
    m.d.comb += [
        setup.height.eq(given.size.rows),
        setup.width.eq(given.size.columns),
        setup.gain.eq(given.level_gain),
    ]


def report(m: Module, registers: Any, readings: Any, sums: Any) -> None:
    for name, word in READING_WORDS.items():
        m.d.comb += _field(registers, name, word).eq(readings[name])
    for name in Sums._fields:
        words = (f"{name}_low", f"{name}_high") if name in LONG_SUMS else (name,)
        m.d.comb += Cat(getattr(registers, word) for word in words).eq(sums[name])


def _copy_fields(m: Module, target: Any, *sources: Any) -> None:
    for source in sources:
        m.d.comb += [target[name].eq(source[name]) for name in source.shape().members]


def _field(registers: Any, name: str, word: Word) -> Value:
    """The bits of the register file that hold a declared word."""
    register, field = location(name, word)
    whole = getattr(registers, register)
    return whole if field == register else whole[field]
