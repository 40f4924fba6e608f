import random
import subprocess

import numpy as np
import pytest

from bandtrack_firmware.access import Registers
from bandtrack_firmware.listings import c_header, markdown_table
from bandtrack_firmware.register_map import Access, Field, Register, RegisterMap, Table
from bandtrack_firmware.registers import REGISTERS
from tests.probe import REGISTERS as PROBE


class Words(dict):
    """A bus that is plain memory."""

    read = dict.__getitem__
    write = dict.__setitem__


def test_fields_pack_from_bit_zero_and_keep_their_sign():
    words = Words()
    registers = Registers(words, PROBE)
    registers.write("job", beats=np.uint16(0x1234), bias=-2)
    registers["spare"] = -256
    assert words == {0x14: 0x0FFE_1234, 0x20: 0x100}
    assert type(words[0x14]) is int
    assert (registers.read("job"), registers["spare"]) == ({"beats": 0x1234, "bias": -2}, -256)


def test_tables_are_aligned_to_their_size():
    words = Words()
    Registers(words, PROBE).load("weights", np.array([-1, 5]), start=22)
    assert (PROBE.offsets["weights"], PROBE.offsets["levels"]) == (0x80, 0x400)
    assert words == {0x80 + 88: 0xFFF, 0x80 + 92: 5}


@pytest.mark.parametrize(
    "misuse",
    [
        lambda r: r.write("job", bias=2048),
        lambda r: r.write("job", beats=-1),
        lambda r: r.write("job", beats=1.5),
        lambda r: r.write("total", total=1),
        lambda r: r.load("weights", [0, 1, 4096]),
        lambda r: r.load("weights", [0, 1], start=23),
    ],
)
def test_what_does_not_fit_writes_nothing(misuse):
    words = Words()
    with pytest.raises(ValueError):
        misuse(Registers(words, PROBE))
    assert not words


@pytest.mark.parametrize(
    "declare",
    [
        lambda: Register("a", Access.READ, "", (Field("x", "", 20), Field("y", "", 13))),
        lambda: Register("a", Access.READ, "", (Field("x", ""), Field("x", ""))),
        lambda: RegisterMap("m", PROBE.registers, (Table("job", "", 4, 8),)),
        lambda: RegisterMap("m", PROBE.registers, (Table("big", "", 8193, 8),)),
        lambda: Table("t", "", 4, 33),
    ],
)
def test_an_impossible_map_is_refused(declare):
    with pytest.raises(ValueError):
        declare()


@pytest.mark.parametrize("layout", [PROBE, REGISTERS], ids=lambda layout: layout.name)
def test_the_c_header_compiles_and_agrees_with_the_driver(layout, tmp_path):
    prefix, generator = layout.name.upper(), random.Random(0)
    checks = [f"{prefix}_{name.upper()}_OFFSET == {at}" for name, at in layout.offsets.items()]
    checks += [f"{prefix}_{table.name.upper()}_DEPTH == {table.depth}" for table in layout.tables]
    for register in layout.registers:
        for field, shift in register.placed.values():
            parts = prefix, register.name, *([field.name] if register.fields else [])
            macro = "_".join(parts).upper()
            for word in (0xFFFF_FFFF, generator.getrandbits(32)):
                value = field.decode(word >> shift)
                checks.append(f"{macro}_GET({word}u) == {value}LL")
                checks.append(f"{macro}_PUT({value}LL) == {field.encode(value) << shift}u")
    (tmp_path / "map.h").write_text(c_header(layout))
    asserts = "".join(f'_Static_assert({check}, "");\n' for check in checks)
    (tmp_path / "check.c").write_text(f'#include "map.h"\n#include "map.h"\n{asserts}')
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", "-pedantic", "-fsyntax-only"]
    subprocess.run(["gcc", *flags, "check.c"], cwd=tmp_path, check=True)


def test_the_table_for_the_docs():
    table = markdown_table(PROBE)
    assert "| 0x0014 | `job.bias` | 27:16, signed | read, write | Where the sum starts |\n" in table
    assert "| 0x0400 | `levels[256]` | 7:0 | write | Unused |\n" in table
