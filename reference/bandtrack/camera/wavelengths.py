"""The wavelength of each filter, from a list or from imec's calibration XML."""

import re
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from bandtrack.errors import InputError
from bandtrack.sensor import Sensor
from bandtrack.sequences.boxfile import read_text
from bandtrack.sequences.stored import nanometres

_UNIT = re.compile(r"(?<=[\d\s])(nm|[uµμ]m)\b", re.I)
_HEADING = re.compile(r"\A\s*[\"']?[^\W\d][^\n]*\n")


class Area(NamedTuple):
    """Where the filters lie on the sensor, in photosites. Pairs are (x, y)."""

    offset: tuple[int, int]
    size: tuple[int, int]
    sensor_size: tuple[int, int]


class Filters(NamedTuple):
    """`centres` are in nanometres, in the order of the tile. Only the XML has a sensor and area."""

    centres: tuple[float, ...]
    file: Path | None = None
    sensor: Sensor | None = None
    area: Area | None = None


def read_filters(value: Any, home: Path) -> Filters:
    """From numbers, from text that lists them, or from a file, which is looked for in `home`."""
    if not isinstance(value, str | PathLike):
        return Filters(_centres(value))
    if isinstance(value, str) and value.strip().lower() == "none":
        return Filters(())
    if isinstance(value, str) and re.fullmatch(r"[-+\d.,;\s()\[\]]*", _UNIT.sub("", value)):
        return Filters(_listed(value))
    path = home / Path(value).expanduser()
    text = "\n".join(read_text(path).splitlines())
    try:
        if text.lstrip().startswith("<"):
            return _from_imec(text)._replace(file=path)
        return Filters(_listed(_HEADING.sub("", re.sub(r"#.*", "", text))), path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _listed(text: str) -> tuple[float, ...]:
    text = re.sub(r"[\"'()\[\]]", " ", _UNIT.sub("", text))
    cells = [cell.strip(",") for cell in re.split(r"[;\s]+", text) if cell.strip(",")]
    # Between other separators, a comma is a decimal one.
    if len(cells) > 1 and all(re.fullmatch(r"\d+(,\d+)?", cell) for cell in cells):
        return _centres([cell.replace(",", ".") for cell in cells])
    return _centres([part for cell in cells for part in cell.split(",") if part])


def _centres(values: Any) -> tuple[float, ...]:
    try:
        numbers = np.array([float(value) for value in values])
    except (TypeError, ValueError) as error:
        raise InputError(f"the wavelengths are not a list of numbers: {error}") from error
    centres = nanometres(numbers) if numbers.size and numbers.min() > 0 else None
    if centres is None:
        raise InputError("the wavelengths are one number above 0 for each band")
    return centres


def _from_imec(text: str) -> Filters:
    # Entities could make a small file expand without bound, and imec's have none.
    if "<!DOCTYPE" in text:
        raise InputError("it declares a document type, which imec's calibration does not")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"it is not XML: {error}") from error
    if len(root.findall(".//pattern_width")) != 1:
        raise InputError("it is not imec's calibration of a sensor with one mosaic")

    def pair(parent: str, *names: str) -> tuple[int, int]:
        first, second = (int(_number(root, f".//{parent}{name}")) for name in names)
        return first, second

    if any(_number(root, f".//filter_{side}", 1) != 1 for side in ("width", "height")):
        raise InputError("its filters span several photosites, as on a tiled or line-scan sensor")
    columns, rows = pair("", "pattern_width", "pattern_height")
    bands = {
        band.get("index", band.get("pattern_position_index")): band
        for band in root.iterfind(".//bands/band")
    }
    sensor = Sensor.parse(f"{rows}x{columns}")
    if set(bands) != set(map(str, range(sensor.bands))):
        raise InputError(f"it does not describe each of the bands 0 to {sensor.bands - 1}")
    low = _number(root, ".//spectral_range_start_nm", 0)
    high = _number(root, ".//spectral_range_end_nm", np.inf)
    centres = _centres(_main_peak(bands[str(index)], low, high) for index in range(sensor.bands))
    unit = "_px" * (root.find(".//sensor_info/width_px") is not None)
    area = Area(
        pair("filter_area/", "offset_x", "offset_y"),
        pair("filter_area/", "width", "height"),
        pair("sensor_info/", f"width{unit}", f"height{unit}"),
    )
    return Filters(centres, sensor=sensor, area=area)


def _main_peak(band: ElementTree.Element, low: float, high: float) -> float:
    """A Fabry-Perot filter has several peaks. Take the strongest within the sensor's range."""
    peaks = [
        (_number(peak, "contribution", 0), _number(peak, "wavelength_nm"))
        for peak in band.iter("peak")
    ]
    if not peaks:
        raise InputError("one of its bands has no peak")
    return max(peaks, key=lambda peak: (low <= peak[1] <= high, peak[0]))[1]


def _number(parent: ElementTree.Element, path: str, default: float | None = None) -> float:
    text = parent.findtext(path)
    if text is None and default is not None:
        return default
    if not re.fullmatch(r"\s*-?\d{1,9}(\.\d*)?([eE]-\d+)?\s*", text or ""):
        raise InputError(f"it has no number for {path.removeprefix('.//')}")
    return float(text or "")
