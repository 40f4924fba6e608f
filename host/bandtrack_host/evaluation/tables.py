"""A comparison's tables: as text for the terminal and the page, and as plain values for CSV."""

import csv
import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from bandtrack.long_term import LongTerm
from bandtrack.scoring import Score, figures
from bandtrack_host.evaluation.comparison import CONFIDENCE, Comparison, Difference

Row = dict[str, Any]
MISSING = "-"
MEASURES = {"auc": "AUC", "dp20": "DP@20"}
# A spreadsheet runs a cell that starts with one of these.
_FORMULA_MARKS = ("=", "+", "-", "@", "\t", "\r", "\n")


class Published(NamedTuple):
    auc: float
    dp20: float
    fps: float | None = None


class Column(NamedTuple):
    heading: str
    digits: int = 3
    best: Callable[[list[float]], float] = max


_COLUMNS = {key: Column(heading) for key, heading in MEASURES.items()}
_COLUMNS["centre_error"] = Column("CLE", 1, min)
_POOLED = {f"pooled_{key}": Column(f"pooled {heading}") for key, heading in MEASURES.items()}
_LONG_TERM = dict(zip(LongTerm._fields, map(Column, ("Pr", "Re", "F")), strict=True))
_FPS = {"fps": Column("FPS", 1)}


class Table(NamedTuple):
    headings: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Section:
    """One comparison in a report. Its files go in `folder`, under the report's own."""

    title: str
    folder: str
    comparison: Comparison
    published: Mapping[str, Published] = field(default_factory=dict)
    reference: int = 0  # the row that differences are taken from


def summary_rows(section: Section) -> list[Row]:
    comparison, protocol = section.comparison, section.comparison.protocol
    summary = []
    for standing in comparison.standings:
        count = len(comparison.common) if standing.mean else 0
        row = {"tracker": standing.label, "protocol": protocol, "sequences": count}
        row |= comparison.figures(standing, comparison.common) | {"fps": standing.fps}
        row |= standing.long_term._asdict() if standing.long_term else dict.fromkeys(_LONG_TERM)
        if published := section.published.get(standing.label):
            row |= {f"published_{name}": value for name, value in published._asdict().items()}
        summary.append(row)
    return summary


def records(section: Section) -> dict[str, list[Row]]:
    """The section's values, by the name of their CSV file."""
    comparison, protocol = section.comparison, section.comparison.protocol
    sequences = [
        {"tracker": standing.label, "sequence": video.name, "frames": video.frames}
        | {"protocol": protocol, **_measures(standing.scores.get(video.name))}
        | {"fps": standing.results.fps.get(video.name)}
        | {"error": standing.results.failures.get(video.name)}
        for standing in comparison.standings
        for video in comparison.videos
    ]
    cameras = [
        {"tracker": standing.label, "camera": camera, "sequences": len(videos)}
        | comparison.figures(standing, videos)
        for standing in comparison.scored
        for camera, videos in comparison.by_camera().items()
    ]
    attributes = [
        {"tracker": standing.label, "attribute": name, "sequences": count, **_measures(mean)}
        for name, (count, means) in comparison.by_attribute().items()
        for standing, mean in zip(comparison.scored, means, strict=True)
    ]
    differences = [
        {"tracker": second.label, "minus": first.label, "measure": measure}
        | comparison.difference(second, first, measure)._asdict()
        for first, second in combinations(comparison.scored, 2)
        for measure in MEASURES
    ]
    return {
        "summary": summary_rows(section),
        "sequences": sequences,
        "cameras": cameras,
        "attributes": attributes,
        "differences": differences,
    }


def shown_columns(comparison: Comparison) -> dict[str, Column]:
    """Pooled scores matter in the later HOT sets, and long-term ones where the target leaves."""
    leaves = any(v.truth is not None and np.isnan(v.truth).any() for v in comparison.common)
    lasting = leaves and any(standing.long_term for standing in comparison.standings)
    pooled = _POOLED if comparison.by_camera() else {}
    return _COLUMNS | pooled | (_LONG_TERM if lasting else {}) | _FPS


def camera_table(rows: list[Row]) -> Table:
    columns = _COLUMNS | _POOLED
    return Table(
        ["tracker", "camera", *(column.heading for column in columns.values())],
        [[row["tracker"], row["camera"], *_cells(row, columns)] for row in rows],
    )


def summary_table(section: Section, differences: Sequence[str] = tuple(MEASURES)) -> Table:
    comparison, columns = section.comparison, shown_columns(section.comparison)
    reference = comparison.standings[section.reference]
    if reference.mean is None and comparison.scored:
        reference = comparison.scored[0]
    differences = differences if len(comparison.scored) > 1 else ()
    headings = ["tracker", *(column.heading for column in columns.values())]
    headings += [f"Δ{MEASURES[measure]} ({CONFIDENCE:.0%} CI)" for measure in differences]
    headings += ["publ. AUC", "publ. DP", "publ. FPS"] * bool(section.published)
    rows = []
    for standing, values in zip(comparison.standings, summary_rows(section), strict=True):
        row = [standing.label, *_cells(values, columns)]
        for measure in differences:
            if standing is reference or standing.mean is None:
                row.append("reference" if standing is reference else MISSING)
            else:
                row.append(_interval(comparison.difference(standing, reference, measure)))
        if section.published:
            auc, dp20, fps = section.published.get(standing.label, (None, None, None))
            row += [_number(auc), _number(dp20), _number(fps, 1)]
        rows.append(row)
    return Table(headings, rows)


def detail_tables(values: dict[str, list[Row]]) -> dict[str, Table]:
    """The page's other tables, by title, from a section's `records`."""
    tables = {"By camera": camera_table(values["cameras"])} if values["cameras"] else {}
    for name, key, count in (
        ("sequences", "sequence", "frames"),
        ("attributes", "attribute", "sequences"),
    ):
        trackers = list(dict.fromkeys(row["tracker"] for row in values[name]))
        for measure, (title, digits, _) in (_COLUMNS | _FPS).items():
            rows: dict[str, list[str]] = {}
            for row in values[name]:
                cells = rows.setdefault(row[key], [row[key], str(row[count])])
                cells.append(_number(row.get(measure), digits))
            if any(row.get(measure) is not None for row in values[name]):
                tables[f"{title} by {key}"] = Table([key, count, *trackers], list(rows.values()))
    pairs: dict[str, list[str]] = {}
    for row in values["differences"]:
        cell = _interval(Difference(row["mean"], row["low"], row["high"]))
        pairs.setdefault(f"{row['tracker']} \N{MINUS SIGN} {row['minus']}", []).append(cell)
    if len(pairs) > 1:
        headings = ["pair", *(f"Δ{title}" for title in MEASURES.values())]
        tables["Every difference"] = Table(headings, [[name, *row] for name, row in pairs.items()])
    return tables


def as_csv(rows: Iterable[Row]) -> str:
    """With a byte-order mark, without which Excel garbles accents."""
    rows, text = list(rows), io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)))
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
    return "\N{BYTE ORDER MARK}" + text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_MARKS):
        return f"'{value}"
    return round(value, 6) if isinstance(value, float) else value


def _measures(score: Score | None) -> Row:
    values = figures([score]) if score else {}
    return {measure: values.get(measure) for measure in _COLUMNS}


def _cells(row: Row, columns: dict[str, Column]) -> list[str]:
    return [_number(row[key], column.digits) for key, column in columns.items()]


def _number(value: float | None, digits: int = 3) -> str:
    return MISSING if value is None else f"{value:.{digits}f}"


def _interval(difference: Difference) -> str:
    mean, low, high = difference
    return f"{mean:+.3f}" if high is None or low is None else f"{mean:+.3f} ±{(high - low) / 2:.3f}"
