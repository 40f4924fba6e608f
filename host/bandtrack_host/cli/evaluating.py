"""What `eval` and `study` share: their options, the run, and what they print."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bandtrack.errors import BandtrackError, InputError
from bandtrack_host.cli import options
from bandtrack_host.cli.terminal import note, print_facts, print_json, print_table, progress, say

if TYPE_CHECKING:
    from bandtrack.camera import Camera
    from bandtrack_host.evaluation.contender import Contender
    from bandtrack_host.evaluation.dataset import Dataset
    from bandtrack_host.evaluation.experiment import Results
    from bandtrack_host.evaluation.job import Job, Outcome
    from bandtrack_host.evaluation.tables import Section

MAX_JOBS = 256


def listed(
    ctx: click.Context, parameter: click.Parameter, values: Sequence[str]
) -> tuple[str, ...]:
    """Read an option that may be repeated, or given as a list with commas."""
    return tuple(part.strip() for value in values for part in value.split(",") if part.strip())


def with_dataset(command: options.Command) -> options.Command:
    """Add DATASET and the options that are the fields of `Evaluation`."""
    decorators = (
        click.argument("root", metavar="DATASET", type=options.PATH),
        click.option(
            "--out",
            type=options.PATH,
            metavar="FOLDER",
            help="For the results and the report.  [default: COMMAND-DATASET]",
        ),
        click.option(
            "--others",
            multiple=True,
            type=options.PATH,
            metavar="FOLDER",
            help="Another tracker's result files or submission, or a folder of such folders.",
        ),
        click.option(
            "--only",
            multiple=True,
            callback=listed,
            metavar="NAMES",
            help="Use only these sequences.",
        ),
        click.option(
            "--jobs",
            type=click.IntRange(1, MAX_JOBS),
            default=1,
            metavar="N",
            help="Run on N local processes.",
        ),
        click.option("--cluster", metavar="ADDRESS", help="Run on the Dask scheduler there."),
        click.option("--fresh", is_flag=True, help="Track again, even where a result is current."),
        options.bands_from_truth_option,
        options.protocol_option,
        options.frames_option,
        options.sensor_option,
        options.axes_option,
        options.variable_option,
        options.json_option,
    )
    for decorator in reversed(decorators):
        command = decorator(command)
    return command


@dataclass
class Evaluation:
    """The steps of either command, in the order in which they are called."""

    command: str
    root: Path
    out: Path | None
    others: tuple[Path, ...]
    only: tuple[str, ...]
    jobs: int
    cluster: str | None
    fresh: bool
    leak: bool
    protocol: str | None
    frames: str | None
    sensor: str | None
    camera: Camera | None
    axes: str | None
    variable: str | None
    as_json: bool

    def __post_init__(self) -> None:
        if self.cluster is not None and self.jobs > 1:
            raise InputError("give --jobs or --cluster, not both: a cluster has its own workers")
        self._folder = self.out or Path(f"{self.command}-{self.root.resolve().stem}")
        if self.jobs > 1:
            from bandtrack_host.running.processes import start_server

            start_server()
        self._notes: list[str] = []
        self._failures: list[str] = []

    def note(self, *texts: str) -> None:
        """Show notes now, and keep them for the report."""
        for text in texts:
            note(text)
            self._notes.append(text)

    def open(self) -> Dataset:
        from bandtrack.sensor import Sensor
        from bandtrack_host.evaluation.dataset import Reading, open_dataset

        sensor = self.sensor and str(Sensor.parse(self.sensor))
        reading = Reading(self.frames, sensor, self.axes, self.variable, self.camera)
        dataset = open_dataset(self.root, reading, self.only, skip=self._folder)
        self.note(*dataset.notes)
        for name, reason in dataset.failures.items():
            self.fail(name, reason)
        return dataset

    def read_others(self, dataset: Dataset) -> list[Results]:
        from bandtrack_host.evaluation.others import read_others

        found: list[Results] = []
        for folder in self.others:
            results, notes = read_others(folder, dataset, self.protocol or dataset.protocol)
            self.note(*notes)
            for one in results:
                if one.label in (earlier.label for earlier in found):
                    one.label = f"{one.folder.resolve().parent.name}/{one.label}"
                for name, reason in one.failures.items():
                    self.fail(f"{one.label} on {name}", reason)
                found.append(one)
        return found

    def run(
        self, dataset: Dataset, contenders: Sequence[Contender], folders: Sequence[str] = (".",)
    ) -> dict[str, Results]:
        """Track what is not current. `folders` are those of the report's sections."""
        from bandtrack_host.evaluation.contender import LEAK_LABEL
        from bandtrack_host.evaluation.experiment import Experiment
        from bandtrack_host.evaluation.report import check_report

        check_report(self._folder, folders)
        protocol = self.protocol or dataset.protocol
        experiment = Experiment(dataset, contenders, self._folder, protocol, self.fresh)
        self.note(*experiment.notes)
        if any(contender.leaks for contender in contenders):
            self.note(f"{LEAK_LABEL} used true boxes after the first: it is no one-pass result")
        self._reused, self._tracked = experiment.reused, 0
        if experiment.reused:
            note(f"{experiment.reused} result(s) are current; {len(experiment.jobs)} remain")

        def tell(job: Job, outcome: Outcome) -> None:
            self._tracked += 1
            name = f"{job.contender.label} on {job.video.name}"
            if outcome.error is not None:
                self.fail(name, outcome.error)
            elif not on_terminal:
                click.echo(f"[{self._tracked}/{len(experiment.jobs)}] {name}", err=True)
            advance()

        on_terminal = sys.stderr.isatty()
        # What a user's tracker prints must not end up in the JSON.
        with progress("tracking", len(experiment.jobs)) as advance, redirect_stdout(sys.stderr):
            experiment.run(self.jobs, self.cluster, tell)
        return experiment.results

    def plan_pictures(self, dataset: Dataset, suffixes: Sequence[str]) -> None:
        """Refuse, before the work starts, pictures that would replace a user's files."""
        from bandtrack.output import check_own

        if suffixes and dataset.videos[0].entry.path is None:
            raise InputError(f"{self.root} has no frames to draw on: leave out --draw")
        self._pictures = {
            f"boxes/{video.name}.{suffix}": video for video in dataset.videos for suffix in suffixes
        }
        check_own(self._folder, self._pictures)

    def draw(self, dataset: Dataset, rows: dict[str, Results]) -> Path:
        from bandtrack.output import owning
        from bandtrack_host.evaluation.side_by_side import draw_boxes

        names = self._pictures
        with owning(self._folder, names), progress("drawing", len(names)) as advance:
            for name, video in names.items():
                try:
                    draw_boxes(self._folder / name, video, dataset.reading.open(video.entry), rows)
                except InputError as error:
                    self.fail(name, str(error))
                advance()
        return self._folder / "boxes"

    def report(
        self,
        title: str,
        sections: Sequence[Section],
        facts: dict[str, Any],
        written: dict[str, Path] | None = None,
    ) -> None:
        """Write and print the report. After that, any failure makes the command fail."""
        from bandtrack_host.evaluation.report import scope, write_report
        from bandtrack_host.evaluation.tables import camera_table, records, summary_table

        page = write_report(self._folder, title, sections, self._notes, self._failures, self.jobs)
        for section in sections:
            say(f"\n{section.title} ({scope(section)})")
            print_table(*summary_table(section, () if section.published else ("auc",)))
            if len(section.comparison.by_camera()) > 1:
                say("")
                print_table(*camera_table(records(section)["cameras"]))
            for text in section.comparison.notes:
                note(text)
        files = {**(written or {}), "report": page}
        say("")
        print_facts(files)
        if self.as_json:
            counts = {"tracked": self._tracked, "reused": self._reused}
            remarks = {"notes": self._notes, "failures": self._failures}
            print_json({**facts, **counts, **remarks, **files})
        if self._failures:
            raise BandtrackError(f"{len(self._failures)} failed, first {self._failures[0]}")

    def fail(self, name: str, reason: str) -> None:
        self._failures.append(f"{name}: {' '.join(reason.splitlines())}")
        click.echo(f"failed: {self._failures[-1]}", file=sys.stderr)
