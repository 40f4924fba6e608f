"""The records of `bandtrack.fixed.program` as layouts, with the same fields."""

from collections.abc import Mapping

from amaranth.lib import data

from bandtrack.fixed import program
from bandtrack.pipeline.layout import PLANES
from bandtrack_firmware.registers import MOST_BANDS
from bandtrack_hw.lib.tables import shape


def _declared(words: Mapping[str, program.Word]) -> dict[str, object]:
    return {name: shape(word.form) for name, word in words.items()}


SAMPLING = data.StructLayout({"phase": shape(program.PHASE), "step": shape(program.STEP)})
GAIN = data.StructLayout({"mantissa": shape(program.GAIN), "exponent": shape(program.EXPONENT)})
# Less the tables.
COEFFICIENTS = data.StructLayout(
    {
        "picks": data.ArrayLayout(range(MOST_BANDS), 2),
        "biases": data.ArrayLayout(shape(program.BIAS), PLANES),
        **_declared(program.COEFFICIENT_WORDS),
    }
)
CONTROL = data.StructLayout(
    {
        "rows": SAMPLING,
        "columns": SAMPLING,
        "gains": data.ArrayLayout(GAIN, PLANES),
        "ceiling": shape(program.SAMPLE),
        **_declared(program.CONTROL_WORDS),
    }
)
READINGS = data.StructLayout(_declared(program.READING_WORDS))
