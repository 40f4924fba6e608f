"""What is known about a camera, from a file or from Python."""

import hashlib
import operator
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import tomli

from bandtrack.camera.wavelengths import Filters, read_filters
from bandtrack.errors import InputError
from bandtrack.sensor import Sensor
from bandtrack.sequences.boxfile import read_text

FORMAT = 1
Place = str | PathLike[str]


@dataclass(frozen=True, init=False)
class Camera:
    """`offset` is the photosite (x, y) at which the first whole tile starts.

    `dark` and `white` are files or folders of reference frames. `wavelengths` are nanometres in
    the order of the tile, a file of them, imec's calibration XML, or "none" to ignore a file's own.
    """

    sensor: Sensor | None
    offset: tuple[int, int] | None
    dark: Path | None
    white: Path | None
    wavelengths: Filters | None
    file: Path | None  # that described it

    def __init__(
        self,
        sensor: Sensor | str | None = None,
        offset: Iterable[int] | str | None = None,
        dark: Place | None = None,
        white: Place | None = None,
        wavelengths: Iterable[float] | Place | None = None,
        file: Place | None = None,
    ) -> None:
        """What is given is laid over what the camera `file` says."""
        given: dict[str, Any] = {"sensor": sensor, "offset": offset, "dark": dark, "white": white}
        given = {k: v for k, v in (given | {"wavelengths": wavelengths}).items() if v is not None}
        path = None if file is None else Path(file).expanduser().absolute()
        values = (_read_file(path) if path else {}) | _parsed(given, Path.cwd()) | {"file": path}
        for field in fields(self):
            object.__setattr__(self, field.name, values.get(field.name))

    @property
    def mosaic(self) -> Sensor | None:
        """The stated sensor, or else the calibration's."""
        return self.sensor or (self.wavelengths.sensor if self.wavelengths else None)

    @property
    def files(self) -> tuple[Path, ...]:
        """Every file that it reads."""
        named = self.file, self.dark, self.white, self.wavelengths and self.wavelengths.file
        places = (sorted(one.rglob("*")) if one.is_dir() else [one] for one in named if one)
        return tuple(file for place in places for file in place if file.is_file())

    @cached_property
    def digest(self) -> str:
        """Changes with what it does to frames, and not with where its files lie."""
        filters = self.wavelengths and self.wavelengths._replace(file=None)
        digest = hashlib.sha256(repr((self.sensor, self.offset, filters)).encode())
        for reference in self.dark, self.white:
            digest.update(b"reference")
            for file in self.files:
                if reference in (file, *file.parents) and file != self.file:
                    digest.update(file.read_bytes())
        return digest.hexdigest()[:12]


def _read_file(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        if text.lstrip().startswith("<"):
            return {"wavelengths": read_filters(path, path.parent)}
        table = {key.lower(): value for key, value in tomli.loads(text).items()}
        if (version := table.pop("format", FORMAT)) != FORMAT:
            raise InputError(f"this release reads format {FORMAT}, not {version!r}")
        if not table:
            raise InputError('it sets nothing: give lines such as sensor = "4x4"')
        return _parsed(table, path.parent)
    except InputError as error:
        raise InputError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f'{path} is not TOML, with lines like sensor = "4x4": {error}') from error


def _parsed(values: dict[str, Any], home: Path) -> dict[str, Any]:
    def reference(value: Any) -> Path:
        if not isinstance(value, str | PathLike) or not str(value).strip():
            raise InputError(f"a reference is the name of a file or folder, not {value!r}")
        if not (path := home / Path(value).expanduser()).exists():
            raise InputError(f"there is no reference {path}")
        return path

    parsers: dict[str, Callable[[Any], Any]] = {
        "sensor": lambda value: Sensor.parse(str(value)),
        "offset": _offset,
        "dark": reference,
        "white": reference,
        "wavelengths": lambda value: read_filters(value, home),
    }
    for key in values.keys() - parsers.keys():
        raise InputError(f"unknown key {key!r}: choose from {', '.join(parsers)}")
    return {key: parsers[key](value) for key, value in values.items()}


def _offset(value: Any) -> tuple[int, int]:
    try:
        if isinstance(value, str):
            x, y = map(int, re.split(r"[,;\s]+", value.strip(" ()[]")))
        else:
            x, y = map(operator.index, value)
    except (TypeError, ValueError):
        x = y = -1
    if min(x, y) < 0:
        raise InputError(f"the offset is two whole numbers x,y from 0, not {value!r}")
    return x, y
