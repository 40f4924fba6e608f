"""Accuracy and resources against one word length: `python -m benchmarks.sweep`."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from benchmarks import ONE_THREAD

if TYPE_CHECKING:
    from bandtrack.arrays import Array, Floats
    from bandtrack_host.running.choice import TrackerChoice

DOCS = Path(__file__).parents[1] / "docs"
KEY, VALUES = "word_bits", (10, 12, 14, 16, 18, 20)
SETS = ("real video", "generated clips")
COSTS = ("DSP slices", "Memory bits", "Register bits")
_COLOURS = ("#0072b2", "#d55e00")


class Accuracy(NamedTuple):
    auc: tuple[float, ...]  # for each of SETS
    overlap: float  # of its boxes with the float ones


@click.command()
@click.argument("key", default=KEY)
@click.argument("values", nargs=-1, type=int)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The plot.  [default: the docs' own, with their table, or else sweep-KEY.png]",
)
def main(key: str, values: tuple[int, ...], out: Path | None) -> None:
    """Track, and count the core's resources, with each of VALUES for the configuration's KEY."""
    os.environ.update(ONE_THREAD)
    from bandtrack.errors import BandtrackError, InputError
    from bandtrack.fixed.config import CoreConfig
    from bandtrack.fixed.config_file import read_changes
    from bandtrack.output import check_output, write_text
    from bandtrack_host.running.choice import TrackerChoice
    from bandtrack_hw.core import Core
    from benchmarks.clips import DATA
    from benchmarks.netlist import count
    from benchmarks.page import table

    for_docs = not values and out is None
    try:
        if not DATA.is_dir():
            raise InputError(f"{DATA} is absent: set BANDTRACK_DATA to the real sequences")
        if key != KEY and not values:
            raise InputError(f"give the values to try for {key}")
        values = tuple(sorted(set(values))) or VALUES
        changes = [read_changes({key: value}) for value in values]
        plot = out or (DOCS / "images" / "sweep.png" if for_docs else Path(f"sweep-{key}.png"))
        check_output(plot)
        fixed = [TrackerChoice("fast", "fixed", config=change) for change in changes]
        exact, *found = _accuracies([TrackerChoice("fast"), *fixed], DATA)
        costs = [count(Core(CoreConfig(**change))) for change in changes]
    except BandtrackError as error:
        raise click.ClickException(str(error)) from error

    rows = [
        [value, *(f"{x:.3f}" for x in (*one.auc, one.overlap)), *(f"{x:,}" for x in cost)]
        for value, one, cost in zip(values, found, costs, strict=True)
    ]
    rows.append(["float", *(f"{auc:.3f}" for auc in exact.auc), "", *("" for _ in COSTS)])
    scores = (f"AUC, {name}" for name in SETS)
    text = table([f"`{key}`", *scores, "Overlap with float", *COSTS], rows)
    click.echo(text)
    save_plot(plot, key, values, exact, found, costs)
    if for_docs:
        page = DOCS / "fixed-point.md"
        write_text(page, re.sub(rf"(?m)^\| `{KEY}` \| AUC.*(\n\|.*)*", text, page.read_text()))


def _sequences(data: Path) -> Iterator[tuple[int, list["Array"], "Floats"]]:
    """Each one's place in SETS, its frames and its truth."""
    from bandtrack.sequences import open_sequence
    from benchmarks.clips import real_clips
    from benchmarks.passes import Setup

    for sequence in map(open_sequence, Setup(data, None).few_videos):
        assert sequence.truth is not None
        yield 0, list(sequence), sequence.truth
    for clip in real_clips(data):
        yield 1, list(clip), clip.truth


def _accuracies(choices: Sequence["TrackerChoice"], data: Path) -> list[Accuracy]:
    """Of each choice. The first is the float one."""
    import numpy as np

    from bandtrack.scoring import overlaps, score
    from benchmarks.passes import run

    kinds, aucs, agreements = [], [], []
    for kind, frames, truth in _sequences(data):
        tracks = [run(choice, frames, truth[0]).boxes for choice in choices]
        kinds.append(kind)
        aucs.append([score(boxes, truth, ("otb", "hot")[kind]).auc for boxes in tracks])
        agreements.append([overlaps(boxes, tracks[0]).mean() for boxes in tracks])
    means = [np.array(aucs)[np.equal(kinds, kind)].mean(axis=0) for kind in range(len(SETS))]
    overall = np.mean(agreements, axis=0)
    return [Accuracy(tuple(auc), overlap) for overlap, *auc in zip(overall, *means, strict=True)]


def save_plot(
    path: Path,
    key: str,
    values: Sequence[int],
    exact: Accuracy,
    found: Sequence[Accuracy],
    costs: Sequence[Sequence[int]],
) -> None:
    from matplotlib.figure import Figure

    from bandtrack.output import atomic

    figure = Figure((11, 3.6), constrained_layout=True)
    accuracy, agreement, resources = figure.subplots(1, 3)
    for kind, (name, colour) in enumerate(zip(SETS, _COLOURS, strict=True)):
        accuracy.plot(values, [one.auc[kind] for one in found], "o-", color=colour, label=name)
        accuracy.axhline(exact.auc[kind], color=colour, linestyle=":")
    accuracy.set(title="AUC (dotted: float)")
    agreement.plot(values, [one.overlap for one in found], "ko-")
    agreement.set(title="Mean overlap with the float boxes")
    for name, style, *amounts in zip(COSTS, ("ko-", "ks--", "k^:"), *costs, strict=True):
        shares = [amount / max(amounts) for amount in amounts]
        resources.plot(values, shares, style, label=f"{name}, of {max(amounts):,}")
    resources.set(title="The whole core, before synthesis")
    for axes in (accuracy, agreement, resources):
        axes.set(xlabel=key, xticks=values, ylim=(0, 1.1 * axes.get_ylim()[1]))
        axes.spines[["top", "right"]].set_visible(False)
    agreement.set_ylim(0, 1)
    accuracy.legend(frameon=False, loc="lower right")
    resources.legend(frameon=False, loc="lower right")
    with atomic(path) as draft:
        figure.savefig(draft, dpi=100)


if __name__ == "__main__":
    main()
