"""Running contenders over a data set, and keeping each result as it arrives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.errors import InputError, some
from bandtrack.results.records import (
    check_result_path,
    load_record,
    per_frame,
    save_partial,
    save_result,
)
from bandtrack.sequences.boxfile import read_boxes, record_path
from bandtrack_host.evaluation.contender import Contender
from bandtrack_host.evaluation.dataset import Dataset, fingerprint
from bandtrack_host.evaluation.job import Job, Outcome
from bandtrack_host.evaluation.workers import run_jobs


@dataclass
class Results:
    """One tracker's boxes and frame rates, by video. `settings` is None for others' files."""

    label: str
    folder: Path
    settings: dict[str, Any] | None = None
    boxes: dict[str, Floats] = field(default_factory=dict)
    confidence: dict[str, Floats] = field(default_factory=dict)
    fps: dict[str, float] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)


class Experiment:
    """Making one finds what is already done; `run` does the rest.

    A result is reused only if its record has the same settings, code and data.
    """

    def __init__(
        self,
        dataset: Dataset,
        contenders: Sequence[Contender],
        out: Path,
        protocol: str,
        fresh: bool = False,
    ) -> None:
        self._protocol = protocol
        self.results: dict[str, Results] = {}
        self.jobs: list[Job] = []
        self.reused = 0
        self.notes: list[str] = []
        self._data: dict[tuple[str, bool], str] = {}
        for contender in contenders:
            if contender.label not in self.results:
                self._plan(dataset, contender, out / "results", fresh)

    def run(
        self, processes: int, cluster: str | None, tell: Callable[[Job, Outcome], object]
    ) -> None:
        def done(job: Job, outcome: Outcome) -> None:
            results, path = self.results[job.contender.label], self._path(job)
            if outcome.error is None:
                facts = {**outcome.facts, "protocol": self._protocol}
                save_result(path, outcome.run.boxes, job.settings, facts, outcome.run.results)
                lists = per_frame(lambda: outcome.run.results)
                self._take(job, facts | {"confidence": list(lists["confidence"])})
            else:
                results.failures[job.video.name] = outcome.error
                if outcome.run.results:
                    save_partial(path, outcome.run.boxes, job.video.frames)
            tell(job, outcome)

        run_jobs(self.jobs, done, processes, cluster)

    def _plan(self, dataset: Dataset, contender: Contender, root: Path, fresh: bool) -> None:
        settings = contender.settings(dataset.reading)
        folder = root / contender.folder(dataset.reading)
        self.results[contender.label] = Results(contender.label, folder, settings)
        lacking = []
        for video in dataset.videos:
            if (video.entry.false_colour if contender.false_colour else video.entry.path) is None:
                lacking.append(video.name)
                continue
            job = Job(contender, video, dataset.reading, settings)
            path = self._path(job)
            record = load_record(path) if contender.resumable and not fresh else None
            if record and record.settings == settings and record.run.get("data") == self._now(job):
                self._take(job, record.run)
                self.reused += 1
                continue
            check_result_path(path, filter(None, [video.entry.truth]))
            if path.exists() and not record_path(path).exists():
                raise InputError(f"will not write over {path}: bandtrack did not make it")
            self.jobs.append(job)
        if lacking and contender.false_colour:
            self.notes.append(f"there are no false-colour frames for {some(lacking)}")

    def _now(self, job: Job) -> str:
        """The fingerprint of the job's frames as they are now."""
        key = job.video.name, job.contender.false_colour
        if key not in self._data:
            try:
                self._data[key] = fingerprint(job.open())
            except (InputError, OSError):
                self._data[key] = "unreadable"  # The job will run, fail, and say why.
        return self._data[key]

    def _path(self, job: Job) -> Path:
        return self.results[job.contender.label].folder / f"{job.video.name}.txt"

    def _take(self, job: Job, facts: dict[str, Any]) -> None:
        """Score what the file holds, so that a resumed run and `bandtrack score` agree."""
        results = self.results[job.contender.label]
        results.boxes[job.video.name] = read_boxes(self._path(job))
        if "confidence" in facts:
            results.confidence[job.video.name] = np.array(facts["confidence"], float)
        if facts.get("fps"):
            results.fps[job.video.name] = facts["fps"]
