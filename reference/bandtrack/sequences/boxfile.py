"""Text files of boxes, one row a frame, as benchmarks, spreadsheets and people save them."""

import csv
import json
import re
from pathlib import Path

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.errors import InputError

# Over a million rows, which is eleven hours of video.
MAX_BYTES = 64 * 2**20
# A HOT truth file has a row of garbage near -1.5e9. It marks no place in any frame.
MAX_COORDINATE = 1e6
PARTIAL_MARK = "# partial result"
TRUTH_NAME = re.compile(r"(ground_?truth.*|init_rect|(.*[-_])?gt)\.(txt|csv|tsv)", re.I)

_NUMBER = re.compile(r"[-+]?((\d+([.,]\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf)", re.I)
_REMARK = re.compile(r"\s*(%|#(?!N/A))")
# What may stand before the column names, as in "# format: x y w h".
_LABEL = re.compile(r"^.*:|^\s*[#%]+")
_MISSING = {"na", "n/a", "#n/a", "null", "none"}
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d?,\d{3}")
# Brackets come from pasted lists, and the minus sign from word processors.
_PLAIN = str.maketrans("[]()\N{MINUS SIGN}\N{NO-BREAK SPACE}", "    - ")
_LEFT, _TOP = "x|x0|x1|xmin|left|bbleft|xtl", "y|y0|y1|ymin|top|bbtop|ytl"
_SIZE = ("w|width|bbwidth", "h|height|bbheight")
# Column names that a header may use, for each way of stating a box.
_FORMS = {
    "size": (_LEFT, _TOP, *_SIZE),
    "corners": (_LEFT, _TOP, "x2|xmax|right|xbr", "y2|ymax|bottom|ybr"),
    "corners from 0": ("x0", "y0", "x1", "y1"),
    "centre": ("cx|xc|xcent(er|re)|cent(er|re)x", "cy|yc|ycent(er|re)|cent(er|re)y", *_SIZE),
}
_FRAME_COLUMN = "frame(id|no|number|index)?"


def record_path(result: Path) -> Path:
    """Where the record of a result lies. A box file that has one is no truth."""
    return result.with_name(f"{result.name}.json")


def read_boxes(path: Path | str) -> Floats:
    """Read N x 4 boxes. A frame without the target keeps its place, as a row of NaN."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is past the limit for a box file, {MAX_BYTES >> 20} MB")
    return parse_boxes(data.decode(json.detect_encoding(data), errors="replace"), str(path))


def format_boxes(boxes: Floats) -> str:
    return "".join(",".join(f"{value:.4f}" for value in box) + "\n" for box in boxes)


def parse_boxes(text: str, source: str = "the text") -> Floats:
    """Parse rows of x, y, w, h, or of 8-number polygons, which become their enclosing box."""
    if text.startswith(PARTIAL_MARK):
        raise InputError(f"{source} is from a run that did not finish: run it again")
    boxes: list[list[float]] = []
    commas: list[tuple[str, str]] = []
    reader = _Columns([])
    for number, line in enumerate(text.splitlines(), 1):
        place = f"{source}, line {number}"
        cells = _cells(line, place)
        if not cells:
            continue
        if (not boxes or _REMARK.match(line)) and _is_heading(cells):
            if not boxes:
                names = _cells(_LABEL.sub("", line), place)
                columns = _Columns(names)
                reader = columns if columns.named or not reader.named else reader
            continue
        commas += [(place, cell) for cell in cells if "," in cell]
        boxes.append(reader.box(cells, place))
    if not boxes:
        raise InputError(f"{source} holds no boxes: each row should be x,y,w,h")
    if commas and all(_MAYBE_THOUSANDS.fullmatch(cell) for _, cell in commas):
        raise InputError(
            f"{commas[0][0]}: the comma in {commas[0][1]} may mark decimals or thousands; "
            "save the numbers with a decimal point and no grouping"
        )
    result = np.array(boxes)
    result[np.isnan(result).any(axis=1) | (result[:, 2:] <= 0).any(axis=1)] = np.nan
    return result


def _cells(line: str, place: str) -> list[str]:
    line = line.translate(_PLAIN).rstrip(",;| \t").strip(" ")
    separator = next((mark for mark in ";\t|," if mark in line), None)
    if separator is None:
        return line.replace('"', " ").split()
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"{place}: this is not a row of a text table") from error
    cells = [cell.strip(" \t\"',") for cell in cells]
    if separator == "\t" and all(_is_number(word) for word in line.split()):
        # Columns lined up by hand mix runs of tabs and spaces.
        return line.split()
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None or cell.lower() in _MISSING


def _is_heading(cells: list[str]) -> bool:
    """Tell a title or header from a first box with a slip in it, which must not be skipped."""
    if [cell for cell in cells if cell] == ["0", "1", "2", "3"]:
        return True  # What pandas calls columns that have no names.
    if all(map(_is_number, cells)):
        return False
    words = " ".join(cells).split()
    numbers = sum(re.match(r"[-+.]?\d", word) is not None or _is_number(word) for word in words)
    return numbers < 3 or 2 * numbers <= len(words)


def _value(cell: str, place: str) -> float:
    if not _is_number(cell):
        if len(cell.split()) > 1 and all(_is_number(word) for word in cell.split()):
            raise InputError(f"{place}: spaces and another separator are mixed; use only one")
        raise InputError(f"{place}: {cell[:40]!r} is not a number")
    value = np.nan if cell.lower() in _MISSING else float(cell.replace(",", "."))
    return value if abs(value) <= MAX_COORDINATE else np.nan


class _Columns:
    """Turns rows into boxes, by the header's names where it has known ones."""

    def __init__(self, header: list[str]) -> None:
        self._names = [re.sub(r"^b?box|[\W_]|px$|pixels$", "", name.lower()) for name in header]
        self._form, self.named = "size", list[int]()
        self._frame_column = self._find(_FRAME_COLUMN)
        self._frame: float | None = None
        polygon = self._find("x3") is not None
        for form, patterns in _FORMS.items():
            found = [index for pattern in patterns if (index := self._find(pattern)) is not None]
            if len(found) == 4 and not polygon:
                self._form, self.named = form, found
                break
        known = "|".join([_FRAME_COLUMN, *(name for form in _FORMS.values() for name in form)])
        self._misleading = len(header) == 4 and any(
            re.fullmatch(known, name) and not re.fullmatch(usual, name)
            for name, usual in zip(self._names, _FORMS["size"], strict=True)
        )

    def _find(self, pattern: str) -> int | None:
        return next((i for i, name in enumerate(self._names) if re.fullmatch(pattern, name)), None)

    def box(self, cells: list[str], place: str) -> list[float]:
        if self.named and (len(cells) != 8 or len(self._names) != 4):
            return self._named_box(cells, place)
        while not cells[0]:
            cells = cells[1:]
        values = [_value(cell, place) for cell in cells]
        if len(values) == 8:
            xs, ys = np.array(values[::2]), np.array(values[1::2])
            return [xs.min(), ys.min(), np.ptp(xs), np.ptp(ys)]
        if len(values) == 1 and np.isnan(values[0]):
            return values * 4
        if len(values) != 4:
            raise InputError(
                f"{place}: {len(values)} numbers, where a box has 4 and a polygon 8; "
                "with other columns, add a header that names x, y, w and h"
            )
        if self._misleading:
            raise InputError(f"{place}: the header names neither x, y, w, h nor x1, y1, x2, y2")
        return values

    def _named_box(self, cells: list[str], place: str) -> list[float]:
        column = self._frame_column
        if column is not None and column < len(cells) and _is_number(cells[column]):
            self._count_frame(cells[column], place)
            if not any(cells[index] for index in self.named if index < len(cells)):
                return [np.nan] * 4
        if not max(self.named) < len(cells) <= len(self._names):
            raise InputError(f"{place}: {len(cells)} values under {len(self._names)} headings")
        x, y, w, h = (_value(cells[index], place) for index in self.named)
        if self._form == "centre":
            return [x - w / 2, y - h / 2, w, h]
        return [x, y, w, h] if self._form == "size" else [x, y, w - x, h - y]

    def _count_frame(self, cell: str, place: str) -> None:
        frame = _value(cell, place)
        if self._frame is not None and frame != self._frame + 1:
            raise InputError(
                f"{place}: frame {frame:g} follows frame {self._frame:g}; give one row a frame, "
                "in order, with NaN where the target is absent"
            )
        self._frame = frame
