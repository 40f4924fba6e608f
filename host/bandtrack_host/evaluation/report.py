"""The report: one page that needs no other file, with its plots and tables also as files."""

import base64
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from bandtrack.output import atomic, check_own, has_own_files, owning, write_text
from bandtrack_host.evaluation import plots, tables
from bandtrack_host.evaluation.comparison import CONFIDENCE, Comparison
from bandtrack_host.evaluation.latex import latex_table
from bandtrack_host.evaluation.tables import Section
from bandtrack_host.running.processes import pool_of

PAGE = "report.html"
_TABLES = ("summary", "sequences", "cameras", "attributes", "differences")
_LATEX = "summary.tex"
_PLOTS = ("success", "precision")
_Plots = dict[tuple[Comparison, str], dict[str, bytes]]
_FOOTER = b'<p class="quiet">bandtrack '


def check_report(out: Path, folders: Sequence[str]) -> None:
    """Refuse, before the work starts, if sections in these folders would replace a user's file."""
    check_own(out, *_names(out, folders))


def _names(out: Path, folders: Sequence[str]) -> tuple[list[str], list[str]]:
    """All that a report may write, and those that a report there without a list of them wrote."""
    files = [_LATEX, *(f"{name}.csv" for name in _TABLES)]
    files += [f"{kind}.{suffix}" for kind in _PLOTS for suffix in plots.FORMATS]
    names = [PAGE, *(Path(folder, file).as_posix() for folder in folders for file in files)]
    page = out / PAGE
    if has_own_files(out) or not page.is_file() or _FOOTER not in page.read_bytes():
        return names, []
    # The page is written last. Reports without a list had no LaTeX, and no cameras.
    present = (n for n in names if (out / n).exists() and not n.endswith((_LATEX, "cameras.csv")))
    return names, [name for name in present if (out / name).stat().st_mtime <= page.stat().st_mtime]


def write_report(
    out: Path,
    title: str,
    sections: Sequence[Section],
    notes: Sequence[str],
    failures: Sequence[str],
    processes: int = 1,
) -> Path:
    """Write the page and each section's files under `out`, and return the page's path."""
    loader = jinja2.PackageLoader(__package__, ".")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined
    )
    results = {s.results.label: s.results for one in sections for s in one.comparison.standings}
    drawn = _draw_all([section.comparison for section in sections], processes)
    with owning(out, *_names(out, [section.folder for section in sections])):
        page = environment.get_template(PAGE).render(
            title=title,
            sections=[_write_section(out / one.folder, one, drawn) for one in sections],
            published=any(section.published for section in sections),
            notes=notes,
            failures=failures,
            settings={label: one.settings for label, one in results.items() if one.boxes},
            confidence=f"{CONFIDENCE:.0%}",
            version=version("bandtrack"),
        )
        write_text(out / PAGE, page)
    return out / PAGE


def _draw_all(comparisons: list[Comparison], processes: int) -> _Plots:
    wanted = [(one, kind) for one in comparisons if one.scored for kind in _PLOTS]
    if processes == 1 or not wanted:
        return {plot: _draw(plot) for plot in wanted}
    with pool_of(min(processes, len(wanted))) as pool:
        return dict(zip(wanted, pool.map(_draw, wanted), strict=True))


def _draw(plot: tuple[Comparison, str]) -> dict[str, bytes]:
    return plots.draw(*plot)


def _write_section(folder: Path, section: Section, drawings: _Plots) -> dict[str, Any]:
    """Files with nothing to say are removed, so that none is left from an earlier report."""
    comparison, values = section.comparison, tables.records(section)
    texts = {f"{name}.csv": rows and tables.as_csv(rows) for name, rows in values.items()}
    for name, text in {**texts, _LATEX: comparison.scored and latex_table(section)}.items():
        if text:
            write_text(folder / name, str(text))
        else:
            (folder / name).unlink(missing_ok=True)
    pictures = {}
    for kind in _PLOTS:
        drawn = drawings.get((comparison, kind))
        for suffix in plots.FORMATS:
            path = folder / f"{kind}.{suffix}"
            if drawn:
                with atomic(path) as draft:
                    draft.write_bytes(drawn[suffix])
            else:
                path.unlink(missing_ok=True)
        if drawn:
            pictures[kind] = base64.b64encode(drawn["svg"]).decode()
    return {
        "title": section.title,
        "scope": scope(section),
        "notes": comparison.notes,
        "summary": tables.summary_table(section),
        "plots": pictures,
        "details": tables.detail_tables(values),
    }


def scope(section: Section) -> str:
    """What the means are taken over."""
    common, protocol = section.comparison.common, section.comparison.protocol.upper()
    if not common:
        return "no sequence has both truth and a result from each tracker, so there are no means"
    frames = sum(video.frames for video in common)
    return (
        f"{len(common)} sequence{'s' * (len(common) != 1)}, {frames:,} frames, {protocol} protocol"
    )
