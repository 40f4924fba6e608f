"""How a register map is declared. The HDL, the driver, the C header and the docs all read it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

WORD_BITS = 32
WORD_BYTES = 4
# 64 KB, which is the window that Vivado gives a peripheral unless told otherwise.
ADDRESS_BITS = 16


class Access(Enum):
    READ = "read"
    """The core drives it, and writes are ignored."""
    WRITE = "read, write"
    """It holds what was written, and is zero after reset."""
    PULSE = "write pulse"
    """The core sees what was written for one clock. It reads as zero."""


@dataclass(frozen=True)
class Field:
    name: str
    doc: str
    width: int = 1
    signed: bool = False

    def encode(self, value: int) -> int:
        """The bits of `value`, which must fit: a number that wrapped would track wrongly."""
        bits = int(value) & ((1 << self.width) - 1)
        if self.decode(bits) != value:
            kind = "signed" if self.signed else "unsigned"
            raise ValueError(f"{self.name} is {self.width} bits {kind}, and cannot hold {value}")
        return bits

    def decode(self, bits: int) -> int:
        bits &= (1 << self.width) - 1
        return bits - (1 << self.width) if self.signed and bits >> (self.width - 1) else bits


@dataclass(frozen=True)
class Register:
    """A word of `fields`, packed from bit 0 up, or else one number of `width` bits."""

    name: str
    access: Access
    doc: str
    fields: tuple[Field, ...] = ()
    width: int = WORD_BITS
    signed: bool = False

    def __post_init__(self) -> None:
        _check_names([field.name for field in self.fields])
        widths = [field.width for field, _ in self.placed.values()]
        if min(widths) < 1 or sum(widths) > WORD_BITS:
            raise ValueError(f"the fields of {self.name} do not fit in {WORD_BITS} bits")

    @cached_property
    def placed(self) -> dict[str, tuple[Field, int]]:
        """Each field with its lowest bit. A plain number is one field, of the register's name."""
        placed, shift = {}, 0
        for field in self.fields or (Field(self.name, self.doc, self.width, self.signed),):
            placed[field.name] = field, shift
            shift += field.width
        return placed


@dataclass(frozen=True)
class Table:
    """A write-only window of `depth` numbers, one to a word."""

    name: str
    doc: str
    depth: int
    width: int
    signed: bool = False

    def __post_init__(self) -> None:
        if self.depth < 2 or not 1 <= self.width <= WORD_BITS:
            raise ValueError(f"{self.name} needs two or more entries of 1 to {WORD_BITS} bits")

    @property
    def entry(self) -> Field:
        return Field(self.name, self.doc, self.width, self.signed)

    @property
    def index_bits(self) -> int:
        return (self.depth - 1).bit_length()


@dataclass(frozen=True)
class RegisterMap:
    """Registers take consecutive words from offset 0. Tables follow, each aligned to its size."""

    name: str
    registers: tuple[Register, ...]
    tables: tuple[Table, ...] = ()

    def __post_init__(self) -> None:
        _check_names([name for name, _ in self._layout()])
        if max(self.offsets.values()) >> ADDRESS_BITS or any(
            WORD_BYTES << table.index_bits > 1 << ADDRESS_BITS for table in self.tables
        ):
            raise ValueError(f"{self.name} does not fit in {1 << ADDRESS_BITS} bytes")

    @cached_property
    def offsets(self) -> dict[str, int]:
        """The byte offset of each register and table."""
        return dict(self._layout())

    @cached_property
    def named(self) -> dict[str, Register]:
        return {register.name: register for register in self.registers}

    def _layout(self) -> Iterator[tuple[str, int]]:
        for index, register in enumerate(self.registers):
            yield register.name, index * WORD_BYTES
        end = len(self.registers) * WORD_BYTES
        for table in self.tables:
            size = WORD_BYTES << table.index_bits
            start = -(-end // size) * size
            yield table.name, start
            end = start + size


def _check_names(names: list[str]) -> None:
    for name in names:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", name) or names.count(name) > 1:
            raise ValueError(f"{name!r} must be a lower-case identifier, and used once")
