"""`bandtrack compare`: float against fixed point against RTL."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from bandtrack.box import Box
from bandtrack.catalogue import TRACKERS, check_pair
from bandtrack.errors import BandtrackError, InputError
from bandtrack_boards import load_board
from bandtrack_host.cli import options
from bandtrack_host.cli.evaluating import listed
from bandtrack_host.cli.terminal import note, print_facts, print_json, print_table, progress, say

if TYPE_CHECKING:
    from collections.abc import Callable

    from bandtrack.sequences import Sequence
    from bandtrack_host.comparison.trial import Trial

PLOTS = ("stages.png", "tracking.png")


@click.command("compare")
@click.argument("root", metavar="SEQUENCE_OR_DATASET", type=options.PATH)
@click.option("--rtl", is_flag=True, help="Also check the simulated RTL, word for word.")
@click.option(
    "--out", type=options.PATH, metavar="FOLDER", help="For the plots.  [default: compare-NAME]"
)
@click.option("--only", multiple=True, callback=listed, metavar="NAMES", help="Only these.")
@options.tracker_option
@options.board_option
@options.config_option
@options.bands_option
@options.select_frames_option
@options.box_option
@options.truth_option
@options.protocol_option
@options.frames_option
@options.sensor_option
@options.axes_option
@options.variable_option
@options.json_option
def command(
    root: Path,
    rtl: bool,
    out: Path | None,
    only: tuple[str, ...],
    tracker: str,
    board: str,
    config: dict[str, int] | None,
    bands: Any,
    select_frames: int | None,
    box: Box | None,
    truth: Path | None,
    protocol: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Compare a tracker in float and in fixed point: each stage, then the boxes.

    With --rtl, the first word in which the RTL differs from fixed point is an error.
    """
    from bandtrack.output import check_own, owning
    from bandtrack_host.comparison.plots import save_stage_plot, save_tracking_plot
    from bandtrack_host.comparison.summary import Summary
    from bandtrack_host.comparison.trial import run_trial
    from bandtrack_host.running.compiling import announce_compiling
    from bandtrack_host.running.run import read_ahead, starting_box

    check_pair(tracker, "fpga" if rtl else "fixed")
    target, folder = load_board(board, config), out or Path(f"compare-{root.resolve().stem}")
    openers, usual, failures = _find(root, only, folder, box, truth, reading)
    plots = [folder / name for name in PLOTS]
    # The default folder is bandtrack's own.
    known = () if out else PLOTS
    check_own(folder, PLOTS, known)
    given = {"bands": bands, "select_frames": select_frames}
    own = {name: value for name, value in given.items() if value is not None}
    announce_compiling()

    trials, truths = {}, {}
    for name, opener in openers.items():
        try:
            sequence = opener()
            first, settings = starting_box(sequence, box), {**own, "sensor": sequence.sensor}
            with read_ahead(sequence) as frames, progress(name, len(sequence)) as advance:
                trial = run_trial(frames, first, target, settings, rtl, advance, tracker)
        except InputError as error:
            failures[name] = str(error)
            continue
        if trial.mismatch:
            _report_mismatch(name, sequence, trial, as_json)
        trials[name] = trial
        if sequence.truth is not None:
            truths[name] = sequence.truth

    if trials:
        summary = Summary(trials, truths, protocol or usual)
        facts = summary.facts()
        with owning(folder, PLOTS, known):
            save_stage_plot(plots[0], summary)
            save_tracking_plot(plots[1], summary)
        words = sum(trial.rtl_words for trial in trials.values())
        _show(facts, words, plots, "fpga" in TRACKERS[tracker].backends)
        if as_json:
            core = {"tracker": tracker, "board": target.name, "config": asdict(target.core)}
            checked = {"equal": True, "words": words} if rtl else None
            print_json({**core, **facts, "rtl": checked, "failures": failures, "plots": plots})
    if failures:
        raise BandtrackError("; ".join(f"{name}: {reason}" for name, reason in failures.items()))


def _find(
    root: Path,
    only: tuple[str, ...],
    folder: Path,
    box: Box | None,
    truth: Path | None,
    reading: dict[str, Any],
) -> tuple[dict[str, Callable[[], Sequence]], str, dict[str, str]]:
    """An opener for each sequence, their usual protocol, and why any others cannot be used."""
    from functools import partial

    from bandtrack_host.evaluation.dataset import Reading, open_dataset

    if box or truth or root.is_file():
        if only:
            raise InputError("--only picks from a data set, and this is one sequence")
        sequence = options.open_noting(root, truth, **reading)
        if len(sequence) < 2:
            raise InputError(f"{sequence.name} has one frame, which leaves nothing to track")
        return {sequence.name: lambda: sequence}, sequence.protocol, {}
    dataset = open_dataset(root, Reading(**reading), only, skip=folder)
    if dataset.videos[0].entry.path is None:
        raise InputError(f"{root} holds box files but no sequence with frames")
    for text in dataset.notes:
        note(text)
    openers = {video.name: partial(dataset.reading.open, video.entry) for video in dataset.videos}
    return {**openers}, dataset.protocol, dict(dataset.failures)


def _report_mismatch(name: str, sequence: Sequence, trial: Trial, as_json: bool) -> NoReturn:
    frame = sequence.indices[len(trial.distances)] + 1
    if as_json:
        where = {"equal": False, "sequence": name, "frame": frame}
        print_json({"rtl": {**where, **vars(trial.mismatch)}})
    raise BandtrackError(f"the RTL first differs in {name}, frame {frame}, {trial.mismatch}")


def _show(facts: dict[str, Any], rtl_words: int, plots: list[Path], has_rtl: bool) -> None:
    say("Fixed against float on the same windows. Errors are in each stage's last place.")
    print_table(
        ("stage", "SQNR dB", "worst", "RMS", "mean", "saturated"),
        [
            (
                stage,
                "" if error["sqnr"] is None else f"{error['sqnr']:.1f}",
                *(f"{error[figure]:,.2f}" for figure in ("worst", "rms", "mean")),
                f"{error['saturated']:,}",
            )
            for stage, error in facts["stages"].items()
        ],
    )
    say(f"\nEach on its own track ({facts['protocol'].upper()} protocol). Distances are in pixels.")
    rows = list(facts["sequences"].items())
    headings = ("", "AUC\nfloat", "\nfixed", "DP@20\nfloat", "\nfixed", "apart\nmedian", "\nworst")
    print_table(
        (*headings, "mean\noverlap"),
        [_row(*row) for row in rows + [("all", facts["overall"])] * (len(rows) > 1)],
    )
    say("")
    other = [name for name, figures in rows if not figures["same_bands"]]
    equal = f"equals fixed point in all {rtl_words:,} words, and so in every box (simulated)"
    print_facts(
        {
            "bands": f"differ in {', '.join(other)}" if other else "the same",
            **({"RTL": equal if rtl_words else "not run: add --rtl"} if has_rtl else {}),
            "plots": ", ".join(map(str, plots)),
        }
    )


def _row(name: str, figures: dict[str, Any]) -> list[str]:
    scores = [
        f"{figures[backend][measure]:.3f}" if backend in figures else ""
        for measure in ("auc", "dp20")
        for backend in ("float", "fixed")
    ]
    distances = (f"{figures[key]:.2f}" for key in ("median_distance", "worst_distance"))
    return [name, *scores, *distances, f"{figures['mean_overlap']:.3f}"]
