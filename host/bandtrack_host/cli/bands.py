"""`bandtrack bands`: each band's score, and the choice."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bandtrack.box import Box
from bandtrack.errors import InputError
from bandtrack_host.cli import options
from bandtrack_host.cli.terminal import print_facts, print_json, print_table, say
from bandtrack_host.running.choice import TrackerChoice, default_backend

if TYPE_CHECKING:
    from bandtrack.arrays import Floats
    from bandtrack.sequences import Sequence
    from bandtrack_host.running.band_survey import Survey

_PLOT_SUFFIXES = (".png", ".jpg", ".pdf", ".svg")
_HEADINGS = {"contrast": "C", "entropy": "E", "difference": "D"}


def _parse_method(ctx: click.Context, parameter: click.Parameter, text: str) -> str:
    from bandtrack.bands.selection import METHODS

    method = "".join(text.lower().split())
    if method not in METHODS:
        raise InputError(f"unknown method {text!r}: choose from {', '.join(METHODS)}")
    return method


def _parse_weights(ctx: click.Context, parameter: click.Parameter, text: str) -> tuple[float, ...]:
    try:
        c, e, d = map(float, re.split(r"\s*[,;]\s*|\s+", text.strip(" \t,;()[]")))
    except ValueError as error:
        raise InputError(f"--weights {text}: give three numbers, for C, E and D") from error
    if not (c or e or d):
        raise InputError(f"--weights {text}: at least one must be above 0")
    return c, e, d


@click.command("bands")
@click.option(
    "--method",
    default="paper",
    show_default=True,
    callback=_parse_method,
    help="paper, separability, or one or two of contrast+entropy+difference.",
)
@click.option(
    "--weights",
    default="2,1,1",
    show_default=True,
    metavar="C,E,D",
    callback=_parse_weights,
    help="The weights of contrast, entropy and difference.",
)
@click.option(
    "--count", type=click.IntRange(1), default=3, show_default=True, help="How many to choose."
)
@options.select_frames_option
@options.box_option
@options.tracker_option
@click.option(
    "--backend",
    type=click.Choice(["float", "fixed"], case_sensitive=False),
    help="The arithmetic.  [default: float; fixed on a board]",
)
@click.option(
    "--truth-boxes", is_flag=True, help="Score on the truth's boxes, as the paper does: a leak."
)
@options.with_sequence
@click.option("--plot", type=options.PATH, metavar="FILE", help="Draw the scores as bars.")
@options.json_option
def command(
    sequence: Sequence,
    method: str,
    weights: tuple[float, ...],
    count: int,
    select_frames: int | None,
    box: Box | None,
    tracker: str,
    backend: str | None,
    truth_boxes: bool,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Score each band of SEQUENCE over the first five frames, following the target meanwhile."""
    from bandtrack.bands.selection import SELECT_FRAMES
    from bandtrack_host.running.band_survey import survey
    from bandtrack_host.running.run import starting_box

    available = sequence.shape[2]
    if plot is not None:
        if plot.suffix.lower() not in _PLOT_SUFFIXES:
            raise InputError(f"--plot {plot}: the name must end in {', '.join(_PLOT_SUFFIXES)}")
        if available <= count:
            raise InputError(f"nothing to plot: a choice of {count} takes all {available} bands")
        options.check_destination(plot, sequence)
    backend = backend or ("float" if default_backend() == "float" else "fixed")
    found = survey(
        sequence,
        starting_box(sequence, box),
        method,
        TrackerChoice(tracker, backend),
        count,
        select_frames or SELECT_FRAMES,
        weights,
        truth_boxes,
    )
    chosen = found.selectors[method]
    boxes = "the truth's boxes (a leak of labels)" if truth_boxes else f"boxes tracked by {tracker}"
    basis = f"{found.frames} frames, on {boxes}" if found.frames > 1 else "the first frame"
    if plot is not None:
        from bandtrack_host.pictures.band_plot import save_band_plot

        panels = [method, "paper" if method == "separability" else "separability"]
        save_band_plot(plot, found, panels, f"{sequence.name}: {basis}", sequence.wavelengths)

    columns = _columns(found, method) if available > count else {}
    if columns:
        _print_scores(columns, chosen.ranked, sequence.wavelengths)
        choices = {name: _listed(each.bands) for name, each in found.selectors.items()}
        print_facts({"method": "its choice, on the same boxes", **choices})
        say("")
    print_facts(
        {
            "sequence": sequence.name,
            "scored on": basis if columns else f"nothing: there are only {available} to choose",
            "bands": f"{_listed(chosen.bands)} ({method})",
            "plot": plot,
        }
    )
    if as_json:
        print_json(
            {
                "sequence": sequence.name,
                "method": method,
                "bands": chosen.bands,
                "ranked": chosen.ranked,
                "scores": chosen.scores,
                "columns": columns,
                "choices": {name: each.bands for name, each in found.selectors.items()},
                "wavelengths": sequence.wavelengths,
                "weights": weights,
                "frames": found.frames,
                "truth_boxes": truth_boxes,
                "plot": plot,
            }
        )


def _columns(found: Survey, method: str) -> dict[str, Floats]:
    """C, E, D and P, under the method's own terms or else the paper's; then separability's."""
    strategy = found.selectors["paper" if method == "separability" else method]
    columns = {_HEADINGS[term]: values for term, values in strategy.terms.items()}
    columns["P"] = strategy.scores
    if method == "separability":
        columns |= {**found.selectors[method].terms, "score": found.selectors[method].scores}
    return columns


def _print_scores(
    columns: dict[str, Floats], ranked: tuple[int, ...], wavelengths: tuple[float, ...] | None
) -> None:
    cells = {name: [f"{value:.2f}" for value in values] for name, values in columns.items()}
    if wavelengths:
        cells = {"nm": [f"{value:.1f}" for value in wavelengths], **cells}
    rows = [
        [band, *row, ranked.index(band) + 1 if band in ranked else ""]
        for band, row in enumerate(zip(*cells.values(), strict=True))
    ]
    print_table(["band", *cells, "rank"], rows)
    say("")


def _listed(bands: tuple[int, ...]) -> str:
    return ", ".join(map(str, bands))
