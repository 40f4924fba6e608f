"""ENVI cubes: a text header beside a file of raw samples."""

import gzip
import math
import re
from pathlib import Path

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.errors import InputError
from bandtrack.frame import check_size
from bandtrack.sequences.boxfile import read_text
from bandtrack.sequences.source import Hints
from bandtrack.sequences.stored import Stored, check_length, fill, nanometres

DATA_SUFFIXES = ("", ".raw", ".img", ".dat", ".bil", ".bip", ".bsq", ".bin", ".cube", ".envi")
_INTERLEAVES = {"bsq": "bhw", "bil": "hbw", "bip": "hwb"}
_SIZE_FIELDS = {"h": "lines", "w": "samples", "b": "bands"}
_TYPES = {"1": "u1", "2": "i2", "3": "i4", "4": "f4", "5": "f8"}
_TYPES |= {"12": "u2", "13": "u4", "14": "i8", "15": "u8"}
# Latin-1's micro sign is not UTF-8, and arrives as the replacement character.
_LENGTH_UNITS = re.compile("nm|nano|micro|unknown|[u\u00b5\u03bc\ufffd]m")
# A list without braces runs on over the lines that hold only numbers.
_FIELD = re.compile(r"^([^=\n]+)=(?:\s*\{([^{}]*)\}|(.*(?:\n[-+.,\deE \t]*$)*))", re.M)
_DECIMAL = re.compile(r"\d*\.?\d+(?:e[-+]?\d+)?")
_GZIP_MARK = b"\x1f\x8b\x08"


def header_of(data: Path) -> Path | None:
    """The header of `cube.raw`, which is `cube.raw.hdr` or `cube.hdr`."""
    names = [f"{stem}.{hdr}" for stem in (data.name, data.stem) for hdr in ("hdr", "HDR")]
    return next((path for name in names if (path := data.with_name(name)).is_file()), None)


def _data_of(header: Path) -> Path:
    for suffix in DATA_SUFFIXES:
        for ending in suffix, suffix.upper(), f"{suffix}.gz":
            if (data := header.with_name(header.stem + ending)).is_file():
                return data
    raise InputError(f"{header} has no data file beside it, such as {header.stem}.raw")


def open_envi(path: Path, hints: Hints) -> Stored:
    """Open a cube by the path of its header or of its data."""
    by_header = path.suffix.lower() == ".hdr"
    header, data = (path, _data_of(path)) if by_header else (header_of(path) or path, path)
    text = "\n".join(line for line in read_text(header).splitlines() if line.lstrip()[:1] != ";")
    if not text.lstrip().startswith("ENVI"):
        raise InputError(f"{header} is not an ENVI header, which starts with the line ENVI")
    fields = {
        " ".join(name.lower().split()): (braced or plain).strip().lower()
        for name, braced, plain in _FIELD.findall(text)
    }

    def numbers(name: str, count: int) -> Floats:
        try:
            values = np.array(
                re.findall(r"[^\s,]+", fields.get(name, "").removeprefix("none")), float
            )
        except ValueError as error:
            raise InputError(f"{header}: {name} is not numbers, or lacks a brace") from error
        if len(values) not in (0, count):
            raise InputError(f"{header}: {name} has {len(values)} values, not {count}")
        return values

    def field(name: str, choices: dict[str, str] | None = None, default: str = "") -> str:
        value = fields.get(name, default)
        if not (value in choices if choices else value.isdecimal()):
            problem = f"{name} = {value} is not valid" if value else f"it does not give {name!r}"
            raise InputError(f"{header}: {problem}")
        return choices[value] if choices else value

    axes = field("interleave", _INTERLEAVES)
    size = {axis: int(field(name)) for axis, name in _SIZE_FIELDS.items()}
    check_size(size["h"], size["w"], size["b"], str(header))
    order = field("byte order", {"0": "<", "1": ">"}, default="0")
    dtype = np.dtype(order + field("data type", _TYPES))
    shape, start = tuple(size[axis] for axis in axes), int(field("header offset", default="0"))
    held, needed = data.stat().st_size, start + math.prod(shape) * dtype.itemsize
    with data.open("rb") as file:
        packed = held != needed and file.read(len(_GZIP_MARK)) == _GZIP_MARK
    packed |= bool(field("file compression", {"0": "", "1": "gzip"}, default="0"))
    check_length(data, needed if packed else held, needed)
    if numbers("major frame offsets", 2).any() or numbers("minor frame offsets", 2).any():
        raise InputError(f"{header} has frame offsets: save the cube without them")

    notes = []
    if "byte order" not in fields and dtype.itemsize > 1:
        notes.append("the ENVI header gives no byte order: read as little-endian")
    if held > needed and not packed:
        notes.append(f"{data.name} has {held - needed:,} bytes more than its header describes")

    def load() -> Array:
        pixels = np.empty(shape, dtype)
        with gzip.open(data) if packed else data.open("rb") as file:
            file.seek(start)
            fill(pixels, file, data)
        return pixels

    # Wavelengths only label the bands, so a list that is no use does not stop the cube.
    listed = np.array(_DECIMAL.findall(fields.get("wavelength", "")), float)
    lengths = _LENGTH_UNITS.match(fields.get("wavelength units", "nm"))
    return Stored(
        shape,
        load,
        axes=axes,
        wavelengths=nanometres(listed) if lengths and len(listed) > 1 else None,
        notes=tuple(notes),
        companions=(header, data),
        fill=next(iter(numbers("data ignore value", 1).tolist()), None),
        bad_bands=tuple(np.flatnonzero(numbers("bbl", size["b"]) == 0).tolist()),
    )
