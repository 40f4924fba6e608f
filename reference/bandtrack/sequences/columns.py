"""What the cells of a row of boxes mean, by the header's names or by their number."""

import re
from typing import NamedTuple

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.errors import InputError

# A HOT truth file has a row of garbage near -1.5e9. It marks no place in any frame.
MAX_COORDINATE = 1e6
ABSENT = [np.nan] * 4
# NfS has the rows of the VATIC annotation tool, which end in a quoted label.
VATIC = ["track", "xmin", "ymin", "xmax", "ymax", "time", "lost", "occluded", "generated", "label"]

_NUMBER = re.compile(r"[-+]?((\d+([.,]\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf)", re.I)
_MISSING = {"na", "n/a", "#n/a", "null", "none", "-"}
_SIZE = ("w|width", "h|height")


def _point(x: str, y: str, both: str) -> tuple[str, str]:
    """The names of a point's two columns, which have a word before or after the axis."""
    return f"x({x}|{both})|({x}|{both})x|{x}", f"y({y}|{both})|({y}|{both})y|{y}"


_NEAR = _point("left", "top", "|0|1|min|start|tl|topleft")
_FAR = _point("right", "bottom", "2|max|end|br|bottomright")
# Column names that a header may use, for each way of stating a box. Beside corners, a width and
# a height may be the image's.
_FORMS = {
    "corners": (*_NEAR, *_FAR),
    "corners from 0": ("x0", "y0", "x1", "y1"),
    "size": (*_NEAR, *_SIZE),
    "centre": (*_point("cx", "cy", "c|cent(er|re)"), *_SIZE),
    "initials": ("l", "t", "r", "b"),
}
_FRAME = "frame(id|no|nr|num|number|idx|index)?|imageid"
_OWNERS = ("(sequence|seq|video)(id|name)?", "id|(track|target|object|obj)(id)?")


class Row(NamedTuple):
    """`box` is None for a row of empty cells. `owner` and `frame` are those columns' cells."""

    place: str
    box: list[float] | None
    owner: str = ""
    frame: str = ""
    # An index or a file's name, which puts the rows in order but need not count frames.
    label: str = ""


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None or cell.lower() in _MISSING


class Columns:
    def __init__(self, header: list[str]) -> None:
        self._names = [re.sub(r"^(b?box|bb)|[\W_]|px$|pixels$", "", n.lower()) for n in header]
        self._form, self.named = "size", list[int]()
        polygon = self._find("x3")
        for form, patterns in _FORMS.items():
            found = [index for pattern in patterns for index in self._find(pattern)]
            if len(found) == 4 and not polygon:
                self._form, self.named = form, found
                break
        self._frame = self._find(_FRAME)
        self._label = self._find("index|idx|(image|img|file)(name|path)?|path")
        self._owner = [index for pattern in _OWNERS for index in self._find(pattern)]
        self._lost = self._find("lost|absent|absence|outside|outofview")
        self._seen = self._find("exists?|visible|present")
        known = "|".join([_FRAME, *(name for form in _FORMS.values() for name in form)])
        self._no_box = len(header) == 4 and any(
            re.fullmatch(known, name) and not re.fullmatch(usual, name)
            for name, usual in zip(self._names, _FORMS["size"], strict=True)
        )
        self.are_plain = not self.named and not self._no_box
        self._no_polygon = len(header) == 8 and not all(
            axis in name for axis, name in zip("xy" * 4, self._names, strict=True)
        )

    def _find(self, pattern: str) -> list[int]:
        return [i for i, name in enumerate(self._names) if re.fullmatch(pattern, name)][:1]

    def row(self, cells: list[str], place: str) -> Row:
        if not self.named or (len(cells) == 8 and len(self._names) == 4):
            return Row(place, self._plain_box(cells, place))
        filled = cells + [""] * len(self._names)
        keys = ["/".join(filled[i] for i in at) for at in (self._owner, self._frame, self._label)]
        lost = any(filled[i].lower() in ("1", "1.0", "true", "yes") for i in self._lost)
        lost |= any(filled[i].lower() in ("0", "0.0", "false", "no") for i in self._seen)
        labelled = any(keys) or is_number(cells[0])
        if lost or (labelled and not any(filled[index] for index in self.named)):
            return Row(place, ABSENT, *keys)
        if not max(self.named) < len(cells) <= len(self._names):
            raise InputError(f"{place}: {len(cells)} values under {len(self._names)} headings")
        x, y, w, h = (_value(cells[index], place) for index in self.named)
        if self._form == "centre":
            x, y = x - w / 2, y - h / 2
        elif self._form != "size":
            w, h = w - x, h - y
        return Row(place, [x, y, w, h], *keys)

    def _plain_box(self, cells: list[str], place: str) -> list[float]:
        while not cells[0]:
            cells = cells[1:]
        values = [_value(cell, place) for cell in cells]
        if len(values) == 1 and (values[0] == 0 or np.isnan(values[0])):
            return ABSENT
        if len(values) not in (4, 8):
            raise InputError(
                f"{place}: {len(values)} numbers, where a box has 4 and a polygon 8; "
                "with other columns, add a header that names x, y, w and h"
            )
        if self._no_box if len(values) == 4 else self._no_polygon:
            raise InputError(f"{place}: the header names neither x, y, w, h nor x1, y1, x2, y2")
        if len(values) == 4:
            return values
        xs, ys = np.array(values[::2]), np.array(values[1::2])
        # A row of frame, id, box, confidence and class has 8 numbers too.
        if values[1] in range(-1, 10) and 0 <= values[6] <= 1 and not _is_even(xs, ys):
            raise InputError(
                f"{place}: these 8 numbers are no polygon: name x, y, w, h in a header"
            )
        return [xs.min(), ys.min(), np.ptp(xs), np.ptp(ys)]


def _is_even(xs: Floats, ys: Floats) -> bool:
    """Whether the corners pair up about one centre, as those of a rectangle do."""
    return all(abs(v.mean() - (v.min() + v.max()) / 2) <= np.ptp(v) / 50 for v in (xs, ys))


def mask_box(cells: list[str], place: str) -> list[float]:
    """The box around a VOT mask: `mX,Y,W,H`, then runs of 0s and 1s along that region's rows."""
    if len(cells) < 4 or not all(re.fullmatch(r"-?[0-9]{1,9}", cell) for cell in cells):
        raise InputError(f"{place}: a mask is m and whole numbers")
    x, y, width, _, *runs = map(int, cells)
    ends = np.cumsum(runs[: len(runs) // 2 * 2], dtype=np.int64).reshape(-1, 2)
    ends = ends[ends[:, 1] > ends[:, 0]]
    if width < 1 or not len(ends):
        return ABSENT
    rows, columns = np.divmod(ends - [0, 1], width)
    columns[rows[:, 0] < rows[:, 1]] = 0, width - 1
    return [x + columns.min(), y + rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]


def _value(cell: str, place: str) -> float:
    if not is_number(cell):
        if len(cell.split()) > 1 and all(map(is_number, cell.split())):
            raise InputError(f"{place}: spaces and another separator are mixed; use only one")
        raise InputError(f"{place}: {cell[:40]!r} is not a number")
    value = np.nan if cell.lower() in _MISSING else float(cell.replace(",", "."))
    return value if abs(value) <= MAX_COORDINATE else np.nan
