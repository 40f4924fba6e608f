"""Registers and tables by name."""

from __future__ import annotations

from collections.abc import Iterable

from bandtrack_firmware.bus import Bus
from bandtrack_firmware.register_map import WORD_BYTES, Access, RegisterMap


class Registers:
    """The registers of `layout` on `bus`. Each call is one access, and a table one an entry.

    `accesses` counts them. A wait counts as one, however often the bus polls.
    """

    def __init__(self, bus: Bus, layout: RegisterMap) -> None:
        self._bus, self.accesses = bus, 0
        self._offsets = layout.offsets
        self._registers = layout.named
        self._tables = {table.name: table for table in layout.tables}
        self._held: dict[str, tuple[int, ...]] = {}

    def __getitem__(self, name: str) -> int:
        """Read a register that is one number."""
        return self.read(name)[name]

    def __setitem__(self, name: str, value: int) -> None:
        """Write a register that is one number."""
        self.write(name, **{name: value})

    def read(self, name: str) -> dict[str, int]:
        self.accesses += 1
        return self._decode(name, self._bus.read(self._offsets[name]))

    def write(self, name: str, /, **fields: int) -> None:
        """Write a whole register. Fields that are left out become zero."""
        register = self._registers[name]
        if register.access is Access.READ:
            raise ValueError(f"{name} is read-only")
        word = 0
        for key, value in fields.items():
            field, shift = register.placed[key]
            word |= field.encode(value) << shift
        self._held.pop(name, None)
        self.accesses += 1
        self._bus.write(self._offsets[name], word)

    def update(self, name: str, *values: int) -> None:
        """Write all of a register's fields, in order, unless the last `update` gave the same."""
        if self._held.get(name) != values:
            self.write(name, **dict(zip(self._registers[name].placed, values, strict=True)))
            self._held[name] = values

    def wait(self, name: str, *flags: str, cycles: int) -> dict[str, int]:
        """Wait for any of `flags`, and return the register. None is set if `cycles` ran out."""
        mask = 0
        for flag in flags:
            field, shift = self._registers[name].placed[flag]
            mask |= ((1 << field.width) - 1) << shift
        self.accesses += 1
        return self._decode(name, self._bus.wait(self._offsets[name], mask, cycles))

    def load(self, name: str, values: Iterable[int], start: int = 0) -> None:
        """Fill a table from entry `start`. Nothing is written unless all of `values` fit."""
        table = self._tables[name]
        words = list(map(table.entry.encode, values))
        if not 0 <= start <= table.depth - len(words):
            raise ValueError(f"{name} has {table.depth} entries: no {len(words)} from {start}")
        self.accesses += len(words)
        for index, word in enumerate(words, start):
            self._bus.write(self._offsets[name] + index * WORD_BYTES, word)

    def _decode(self, name: str, word: int) -> dict[str, int]:
        placed = self._registers[name].placed
        return {key: field.decode(word >> shift) for key, (field, shift) in placed.items()}
