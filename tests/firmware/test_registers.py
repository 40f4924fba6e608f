import math
from pathlib import Path

import pytest

from bandtrack import InputError
from bandtrack.fixed import program
from bandtrack.fixed.config import CoreConfig
from bandtrack.pipeline.engine import Command, Measurement, Setup
from bandtrack_firmware import registers
from bandtrack_firmware.listings import markdown_table


def test_the_docs_have_the_current_table():
    page = (Path(__file__).parents[2] / "docs" / "driver.md").read_text(encoding="utf-8")
    table = markdown_table(registers.REGISTERS)
    assert page.endswith(f"\n\n{table}"), f"end docs/driver.md with:\n{table}"


def test_the_map_has_room_for_every_configuration():
    most = {
        "max_bands": registers.MOST_BANDS,
        "channels": registers.MOST_CHANNELS,
        "grid": math.isqrt(registers.MOST_CELLS),
        "word_bits": registers.MOST_WORD_BITS,
    }
    for name, value in most.items():
        for larger in range(value + 1, 2 * value + 1):
            with pytest.raises(InputError):
                CoreConfig(**{name: larger})


@pytest.mark.parametrize(
    ("real", "words"),
    [(Setup, program.Coefficients), (Command, program.Control), (Measurement, program.Readings)],
)
def test_each_real_number_of_the_engine_has_its_word(real, words):
    extra = {"saturated", "gradient_exponent", "colour_exponent"}
    assert set(real.__annotations__) == set(words.__annotations__) - extra
