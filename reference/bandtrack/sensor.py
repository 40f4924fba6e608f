"""Snapshot mosaic sensors: which filter sits over which photosite."""

import re
from dataclasses import dataclass

from bandtrack.errors import InputError

_CAMERAS = {"vis": "4x4", "nir": "5x5", "rednir": "4x4:15", "none": "1x1"}


@dataclass(frozen=True)
class Sensor:
    """A repeating tile of filters. Band k is at row k // columns, column k % columns."""

    rows: int
    columns: int
    bands: int

    @classmethod
    def parse(cls, name: "str | Sensor") -> "Sensor":
        """Read `4x4`, `4x4:15` (the first 15 filters), a HOT camera's name, or `none`."""
        if isinstance(name, Sensor):
            return name
        text = name.strip().lower()
        match = re.fullmatch(r"([1-9]\d?)x([1-9]\d?)(?::([1-9]\d{0,3}))?", _CAMERAS.get(text, text))
        if match is None:
            raise InputError(
                f"unknown sensor {name!r}: give a pattern such as 4x4, 5x5 or 4x4:15, "
                f"or one of {', '.join(_CAMERAS)}"
            )
        rows, columns = int(match[1]), int(match[2])
        bands = int(match[3] or rows * columns)
        if bands > rows * columns:
            raise InputError(f"sensor {name!r}: a {rows}x{columns} tile has no {bands} bands")
        return cls(rows, columns, bands)

    def __str__(self) -> str:
        tile = f"{self.rows}x{self.columns}"
        return tile if self.bands == self.rows * self.columns else f"{tile}:{self.bands}"
