"""Text files of boxes, one row a frame, as benchmarks, spreadsheets and people save them."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.errors import InputError, some
from bandtrack.sequences.columns import ABSENT, VATIC, Columns, Row, is_number, mask_box

# Over a million rows, which is eleven hours of video.
MAX_BYTES = 64 * 2**20
PARTIAL_MARK = "# partial result"
BOX_SUFFIXES = (".txt", ".csv", ".tsv")
TRUTH_NAME = re.compile(
    r"(ground_?truth.*|init_rect|(.*[-_])?gt)\.(txt|csv|tsv)|ir_label\.json", re.I
)

_REMARK = re.compile(r"\s*(%|#(?!N/A))")
# What may stand before the column names, as in "# format: x y w h".
_LABEL = re.compile(r"^.*:|^\s*[#%]+")
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d?,\d{3}")
# Brackets come from pasted lists, and the minus sign from word processors.
_PLAIN = str.maketrans("[]()\N{MINUS SIGN}\N{NO-BREAK SPACE}", "    - ")
_EMPTY_CELLS = re.compile(r'[ "]*([,;|\t][ "]*){3,}|\s*(""|\[\s*\]|\(\s*\)),?\s*')
_VATIC_ROW = re.compile(r'\s*(-?\d+\s+){9}".*"\s*')
# Most rows of most files, which are read several times as fast for being known at once.
_FOUR_NUMBERS = re.compile(r"N([,\t ])N\2N\2N".replace("N", r"(-?[0-9]{1,5}(?:\.[0-9]+)?)"))
_MASK = re.compile(r"m-?\d")
# 12, 12.0, 0012.jpg, and the HOT challenge's vis-ball_12.
_NUMBERED = re.compile(r"(|.*?[^0-9])([0-9]{1,9})(?:[.,]0*|\.[a-z]\w*)?", re.I)
_COUNTED = re.compile(r"[^0-9]*[0-9]{1,9}(\.[a-z]\w*)?", re.I)


class Track(NamedTuple):
    """One target's rows. `first` is the number of its first frame, if a column gives it."""

    rows: Floats
    # The same, but a box without an area keeps its numbers.
    written: Floats
    # Which rows are only empty cells.
    empty: Array
    first: int | None = None

    @property
    def skipped(self) -> int:
        """How many frames come before the first row."""
        return max((self.first or 1) - 1, 0)

    def boxes(self, count: int = 0, literal: bool = False) -> Floats:
        """Empty cells are frames without the target, unless only `count` rows are wanted and the
        others make that number: spreadsheets also save their spacing and padding that way.
        """
        filled, rows = np.flatnonzero(~self.empty), self.written if literal else self.rows
        return rows[filled] if len(filled) == count else rows[: max(filled[-1] + 1, count)]


def record_path(result: Path) -> Path:
    """Where the record of a result lies. A box file that has one is no truth."""
    return result.with_name(f"{result.name}.json")


def read_text(path: Path) -> str:
    """A text file in UTF-8 or UTF-16. Other encodings keep their ASCII."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is past the limit for a text file, {MAX_BYTES >> 20} MB")
    return data.decode(json.detect_encoding(data), errors="replace")


def read_boxes(path: Path | str) -> Floats:
    """Read N x 4 boxes. A frame without the target keeps its place, as a row of NaN."""
    return parse_boxes(read_text(Path(path)), str(path))


def read_tracks(path: Path) -> dict[str, Track]:
    """The tracks in a file, by the name in its ID column, or else as the one track ""."""
    return _parse(read_text(path), str(path))


def only_track(tracks: dict[str, Track], source: Path | str) -> Track:
    if len(tracks) > 1:
        raise InputError(
            f"{source} holds {len(tracks)} sequences or targets ({some(tracks)}): keep one's rows"
        )
    return next(iter(tracks.values()))


def format_box(box: Iterable[float]) -> str:
    return ",".join(f"{value:.4f}" for value in box)


def format_boxes(boxes: Floats) -> str:
    return "".join(f"{format_box(box)}\n" for box in boxes)


def parse_boxes(text: str, source: str = "the text") -> Floats:
    return only_track(_parse(text, source), source).boxes()


def _parse(text: str, source: str) -> dict[str, Track]:
    if text.startswith(PARTIAL_MARK):
        raise InputError(f"{source} is from a run that did not finish: run it again")
    rows = list((_json_rows if text.lstrip().startswith("{") else _text_rows)(text, source))
    filled = [row for row in rows if row.box is not None]
    if not filled:
        raise InputError(f"{source} holds no boxes: each row should be x,y,w,h")
    owners = {row.owner for row in filled}
    # An ID that changes from row to row numbers the frames.
    counts = len(owners) > 1 and 2 * sum(map(bool, map(_NUMBERED.fullmatch, owners))) > len(filled)
    numbered = any(row.frame for row in filled)
    groups = defaultdict(list)
    for row in filled if numbered or len(owners) > 1 else rows:
        if counts and not numbered:
            parts = _numbered(row.owner, row.place)
            row = row._replace(owner=parts[1].rstrip("-_ /"), frame=parts[2])
        groups[row.owner if len(owners) > 1 else ""].append(row)
    tracks = {owner: _track(group, source) for owner, group in groups.items()}
    # In HOT's training truth, the numbers run on from each sequence to the next.
    spans = sorted((track.first or 0, len(track.rows)) for track in tracks.values())
    if counts and spans[1:] and all(sum(one) == then[0] for one, then in pairwise(spans)):
        return {owner: track._replace(first=1) for owner, track in tracks.items()}
    return tracks


def _track(rows: list[Row], source: str) -> Track:
    first = None
    if any(row.frame for row in rows):
        rows = sorted(rows, key=_frame_number)
        first = _frame_number(rows[0])
        for before, row in pairwise(rows):
            if _frame_number(row) != _frame_number(before) + 1:
                raise InputError(
                    f"{row.place}: frame {row.frame} follows frame {before.frame}; "
                    "give one row a frame, with NaN where the target is absent"
                )
    elif len(set(filter(_COUNTED.fullmatch, (row.label for row in rows)))) == len(rows):
        rows = sorted(rows, key=lambda row: int(_numbered(row.label, row.place)[2]))
    boxes = np.array([row.box or ABSENT for row in rows], float)
    absent = np.isnan(boxes).any(axis=1) | (boxes[:, 2:] <= 0).any(axis=1)
    if in_fractions(boxes[~absent]):
        raise InputError(f"{source}: its boxes are under a pixel; give pixels, not fractions")
    empty = np.array([row.box is None for row in rows])
    return Track(np.where(absent[:, None], np.nan, boxes), boxes, empty, first)


def in_fractions(boxes: Floats) -> bool:
    """Whether these N x 4 boxes are shares of the frame, which may overhang it a little."""
    return bool((abs(boxes) < 2).all() and (boxes[:, 2:] < 1).any())


def _frame_number(row: Row) -> int:
    return int(_numbered(row.frame, row.place)[2])


def _numbered(cell: str, place: str) -> re.Match[str]:
    if (parts := _NUMBERED.fullmatch(cell)) is None:
        raise InputError(f"{place}: {cell[:40]!r} is not a frame number, nor ends in one")
    return parts


def _json_rows(text: str, source: str) -> Iterator[Row]:
    """Anti-UAV's truth has `gt_rect` and `exist`, and its results have `res`."""
    try:
        fields = json.loads(text)
        boxes = fields["gt_rect" if "gt_rect" in fields else "res"]
        present = zip(boxes, fields.get("exist", boxes), strict=True)
        cells = [[str(value) for value in box] if box and seen else ["0"] for box, seen in present]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{source} is not JSON with a gt_rect and exist for each frame") from error
    columns = Columns([])
    return (columns.row(row, f"{source}, box {number}") for number, row in enumerate(cells, 1))


def _text_rows(text: str, source: str) -> list[Row]:
    rows: list[Row] = []
    commas: list[tuple[str, str]] = []
    columns, begun = Columns([]), False
    for number, line in enumerate(text.splitlines(), 1):
        place = f"{source}, line {number}"
        if begun and columns.are_plain and (four := _FOUR_NUMBERS.fullmatch(line)):
            rows.append(Row(place, list(map(float, four.group(1, 3, 4, 5)))))
            continue
        cells = _cells(line, place)
        if not cells:
            rows += [Row(place, None)] * bool(_EMPTY_CELLS.fullmatch(line))
            continue
        if not begun and not columns.named and _VATIC_ROW.fullmatch(line):
            columns = Columns(VATIC)
        if _MASK.match(cells[0]) and not columns.named:
            rows.append(Row(place, mask_box([cells[0][1:], *cells[1:]], place)))
        elif (not begun or _REMARK.match(line)) and _is_heading(cells, line, columns):
            if not begun:
                header = Columns(_cells(_LABEL.sub("", line), place))
                columns, rows = header if header.named or not columns.named else columns, []
            continue
        else:
            commas += [(place, cell) for cell in cells if "," in cell]
            rows.append(
                columns.row(cells[: len(VATIC)] if _VATIC_ROW.match(line) else cells, place)
            )
        begun = True
    if commas and all(_MAYBE_THOUSANDS.fullmatch(cell) for _, cell in commas):
        raise InputError(
            f"{commas[0][0]}: the comma in {commas[0][1]} may mark decimals or thousands; "
            "save the numbers with a decimal point and no grouping"
        )
    return rows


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
    if separator == "\t" and all(map(is_number, line.split())):
        # Columns lined up by hand mix runs of tabs and spaces.
        return line.split()
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_heading(cells: list[str], line: str, columns: Columns) -> bool:
    """Tell a title or header from a first box with a slip in it, which must not be skipped."""
    if [cell for cell in cells if cell] == ["0", "1", "2", "3"]:
        return True  # What pandas calls columns that have no names.
    if all(map(is_number, cells)):
        return False
    if columns.named and not _REMARK.match(line):
        under = [cells[index] for index in columns.named if index < len(cells) and cells[index]]
        if any(map(is_number, under)) or (not under and line.rstrip()[-1] in ",;"):
            return False
    words = " ".join(cells).split()
    numbers = sum(re.match(r"[-+.]?\d", word) is not None or is_number(word) for word in words)
    return numbers < 3 or 2 * numbers <= len(words)
