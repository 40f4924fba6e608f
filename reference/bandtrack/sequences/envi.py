"""ENVI cubes: a text header beside a file of raw samples."""

import math
import warnings
from pathlib import Path

import numpy as np

from bandtrack.errors import InputError
from bandtrack.frame import check_size
from bandtrack.sequences.source import Hints
from bandtrack.sequences.stored import Stored, nanometres

DATA_SUFFIXES = ("", ".raw", ".img", ".dat", ".bil", ".bip", ".bsq", ".bin", ".cube", ".envi")
_INTERLEAVES = {"bsq": "bhw", "bil": "hbw", "bip": "hwb"}
_SIZE_FIELDS = {"h": "lines", "w": "samples", "b": "bands"}
_LENGTH_UNITS = ("nm", "nano", "um", "micro", "\N{MICRO SIGN}m", "unknown")


def header_of(data: Path) -> Path | None:
    """The header of `cube.raw`, which is `cube.raw.hdr` or `cube.hdr`."""
    names = [f"{stem}.{hdr}" for stem in (data.name, data.stem) for hdr in ("hdr", "HDR")]
    return next((path for name in names if (path := data.with_name(name)).is_file()), None)


def _data_of(header: Path) -> Path:
    for suffix in DATA_SUFFIXES:
        for name in (header.stem + suffix, header.stem + suffix.upper()):
            if header.with_name(name).is_file():
                return header.with_name(name)
    raise InputError(f"{header} has no data file beside it, such as {header.stem}.raw")


def open_envi(path: Path, hints: Hints) -> Stored:
    """Open a cube by the path of its header or of its data."""
    from spectral.io import envi

    by_header = path.suffix.lower() == ".hdr"
    header, data = (path, _data_of(path)) if by_header else (header_of(path) or path, path)
    # spectral.envi.open refuses headers that lack a byte order, and real ones do.
    warnings.filterwarnings("ignore", "Parameters with non-lowercase names", module="spectral")
    try:
        fields = envi.read_envi_header(str(header))
    except (envi.EnviException, UnicodeError) as error:
        raise InputError(
            f"{header} is not an ENVI header, which is UTF-8 text without a byte order mark, "
            "starts with the line ENVI, and closes each brace"
        ) from error

    def field(name: str, choices: dict[str, str] | None = None, default: str = "") -> str:
        value = str(fields.get(name, default)).lower()
        if not (value in choices if choices else value.isdecimal()):
            problem = f"{name} = {value} is not valid" if value else f"it does not give {name!r}"
            raise InputError(f"{header}: {problem}")
        return choices[value] if choices else value

    axes = field("interleave", _INTERLEAVES)
    size = {axis: int(field(name)) for axis, name in _SIZE_FIELDS.items()}
    check_size(size["h"], size["w"], size["b"], str(header))
    order = field("byte order", {"0": "<", "1": ">"}, default="0")
    dtype = np.dtype(order + field("data type", envi.envi_to_dtype))
    shape, start = tuple(size[axis] for axis in axes), int(field("header offset", default="0"))
    held, needed = data.stat().st_size, start + math.prod(shape) * dtype.itemsize
    if held < needed:
        raise InputError(f"{data} is cut short: {held:,} bytes of the {needed:,} in its header")

    notes = []
    if "byte order" not in fields and dtype.itemsize > 1:
        notes.append("the ENVI header gives no byte order: read as little-endian")
    if held > needed:
        notes.append(f"{data.name} has {held - needed:,} bytes more than its header describes")
    listed = [value for value in fields.get("wavelength", ()) if value]
    lengths = str(fields.get("wavelength units", "nm")).lower().startswith(_LENGTH_UNITS)
    return Stored(
        shape,
        lambda: np.fromfile(data, dtype, math.prod(shape), offset=start).reshape(shape),
        axes=axes,
        wavelengths=nanometres(np.array(listed, float)) if lengths and len(listed) > 1 else None,
        notes=tuple(notes),
        companions=(header, data),
    )
