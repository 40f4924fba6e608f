"""`bandtrack eval`: trackers x backends x sequences, and a report."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from bandtrack.errors import InputError, some
from bandtrack_host.cli import options
from bandtrack_host.cli.evaluating import Evaluation, listed, with_dataset
from bandtrack_host.running import truth_bands
from bandtrack_host.running.choice import default_backend


@click.command("eval")
@click.option(
    "--tracker",
    "trackers",
    multiple=True,
    callback=listed,
    metavar="NAMES",
    help="Ours by name, yours as module:factory, or none.  [default: fast]",
)
@click.option(
    "--backend",
    "backends",
    multiple=True,
    callback=listed,
    metavar="NAMES",
    help="Any of float, fixed and fpga.  [default: float; fixed with --config; fpga on a board]",
)
@options.board_option
@options.config_option
@options.bands_option
@options.select_frames_option
@options.guide_option
@options.set_option
@click.option(
    "--submission", type=options.PATH, metavar="FILE", help="Write the HOT challenge's CSV."
)
@click.option(
    "--sample",
    type=options.PATH,
    metavar="FILE",
    help="The organisers' sample submission, whose rows --submission then has.",
)
@click.option(
    "--draw",
    "pictures",
    multiple=True,
    type=click.Choice(["pdf", "png", "mp4"], case_sensitive=False),
    help="Draw all trackers' boxes on five frames of each sequence, or as a video.",
)
@with_dataset
def command(
    trackers: tuple[str, ...],
    backends: tuple[str, ...],
    board: str,
    config: dict[str, int] | None,
    bands: Any,
    select_frames: int | None,
    guide: Path | None,
    settings: dict[str, Any],
    submission: Path | None,
    sample: Path | None,
    pictures: tuple[str, ...],
    **shared: Any,
) -> None:
    """Run trackers over every sequence under DATASET, and write a report.

    NAMES may be a list with commas, or the option may be repeated. Run the same command again to
    resume.
    """
    from bandtrack_host.evaluation.comparison import Comparison
    from bandtrack_host.evaluation.contender import choose
    from bandtrack_host.evaluation.submission import Submission
    from bandtrack_host.evaluation.tables import Section, records

    evaluation = Evaluation("eval", **shared)
    given = {"bands": bands, "select_frames": select_frames}
    given[truth_bands.OPTION] = evaluation.leak or None
    own = settings | {name: value for name, value in given.items() if value is not None}
    names = [name for name in trackers or ["fast"] if name.lower() != "none"]
    on_fabric = not backends or "fpga" in map(str.lower, backends)
    if on_fabric and default_backend() == "fpga" and evaluation.jobs > 1:
        raise InputError("the board has one core, which jobs cannot share: leave out --jobs")
    if sample and not submission:
        raise InputError("--sample is for --submission: give both")
    if submission and evaluation.leak:
        raise InputError("a submission may use only the first box: leave out --bands-from-truth")
    dataset = evaluation.open()
    if submission:
        entry = Submission.plan(dataset, sample)
        truths = (video.entry.truth for video in dataset.videos)
        options.check_named(submission, filter(None, [sample, *truths, *evaluation.others]))
        if unasked := [one.name for one in dataset.videos if one.name not in entry.sequences]:
            evaluation.note(f"left out, as the sample does not ask for them: {some(unasked)}")
        dataset = entry.narrow(dataset)
    if dataset.videos[0].entry.path is None:
        if (trackers and names) or not evaluation.others:
            raise InputError(
                f"{evaluation.root} holds box files but no sequence with frames: "
                "they can only be the truth for --others"
            )
        names = []
    with redirect_stdout(sys.stderr):  # a user's module may print as it loads
        wanted = [name.lower() for name in backends]
        contenders, notes = choose(names, wanted, board, own, config, guide)
    evaluation.note(*notes)
    if not contenders and not evaluation.others:
        raise InputError("there is nothing to evaluate: give --tracker or --others")
    others = evaluation.read_others(dataset)
    if submission and len(contenders or others) > 1:
        raise InputError("a submission is one tracker's: give one --tracker and one --backend")
    evaluation.plan_pictures(dataset, pictures)
    rows = evaluation.run(dataset, contenders)
    rows |= {one.label + " (files)" * (one.label in rows): one for one in others}
    written = {}
    if submission:
        ours = next(iter(rows.values()))
        if lacking := [name for name in entry.sequences if name not in ours.boxes]:
            evaluation.fail(
                str(submission), f"not written, as there is no result for {some(lacking)}"
            )
        else:
            entry.write(submission, ours)
            written["submission"] = submission

    if pictures:
        written["boxes"] = evaluation.draw(dataset, rows)

    protocol = evaluation.protocol or dataset.protocol
    section = Section("Results", ".", Comparison(rows, dataset.videos, protocol))
    facts = {"dataset": dataset.name, "protocol": protocol, **records(section)}
    evaluation.report(f"Trackers on {dataset.name}", [section], facts, written)
