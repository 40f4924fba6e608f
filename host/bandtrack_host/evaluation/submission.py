"""The HOT challenge's submission: one CSV, with a row such as nir-bee2_1,x,y,w,h for each frame."""

import csv
import io
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from bandtrack.errors import InputError, some
from bandtrack.output import write_text
from bandtrack.scoring import held
from bandtrack.sequences.boxfile import read_text
from bandtrack_host.evaluation.dataset import Dataset
from bandtrack_host.evaluation.experiment import Results

HEADER = ("ID", "x", "y", "width", "height")


@dataclass(frozen=True)
class Submission:
    """The sequence and the frame, from 0, of each ID, in the order of the rows."""

    rows: dict[str, tuple[str, int]]

    @classmethod
    def plan(cls, dataset: Dataset, sample: Path | None) -> "Submission":
        """Refuse, before any tracking, a data set that cannot give a whole submission."""
        if dataset.reading.frames:
            raise InputError("a submission has every frame: leave out --frames")
        if sample is not None:
            return cls(_like_sample(dataset, sample))
        if lacking := [*dataset.failures, *dataset.left_out]:
            raise InputError(f"the submission would lack {some(lacking)}, for the reasons above")
        for video in dataset.videos:
            if not video.name.startswith(f"{video.entry.camera}-"):
                raise InputError(
                    f"{video.name} is no name for a submission: give the folder that holds one "
                    "set's HSI-VIS, HSI-NIR and HSI-RedNIR"
                )
        videos = sorted(dataset.videos, key=lambda video: video.name)
        return cls({f"{v.name}_{i + 1}": (v.name, i) for v in videos for i in range(v.frames)})

    @property
    def sequences(self) -> list[str]:
        return list(dict.fromkeys(name for name, _ in self.rows.values()))

    def narrow(self, dataset: Dataset) -> Dataset:
        wanted = set(self.sequences)
        return replace(dataset, videos=[video for video in dataset.videos if video.name in wanted])

    def write(self, path: Path, results: Results) -> None:
        """The challenge takes no empty row, so a frame without a box has the last one given."""
        boxes = {name: held(results.boxes[name]) for name in self.sequences}
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(HEADER)
        for label, (name, frame) in self.rows.items():
            writer.writerow([label, *(f"{value:.10g}" for value in boxes[name][frame])])
        write_text(path, text.getvalue())


def _like_sample(dataset: Dataset, sample: Path) -> dict[str, tuple[str, int]]:
    """A sequence's IDs go to its frames in the order of their numbers, wherever those start."""
    labels = _sample_ids(sample)
    by_name = defaultdict(list)
    for label in labels:
        by_name[label.rpartition("_")[0]].append(label)
    videos = {video.name: video for video in dataset.videos}
    if lacking := [name for name in by_name if name not in videos]:
        raise InputError(
            f"{sample} asks for {some(lacking)}, but {dataset.name} has {some(videos)}"
        )
    places: dict[str, tuple[str, int]] = {}
    for name, own in by_name.items():
        if len(own) != videos[name].frames:
            raise InputError(
                f"{sample} has {len(own)} rows for {name}, which has {videos[name].frames} frames"
            )
        own.sort(key=lambda label: int(label.rpartition("_")[2]))
        places |= {label: (name, frame) for frame, label in enumerate(own)}
    return {label: places[label] for label in labels}


def _sample_ids(sample: Path) -> list[str]:
    lines = [line for line in read_text(sample).splitlines() if line.strip(',;\t" ')]
    try:
        separator = max(",;\t", key="".join(lines[:1]).count)
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator)]
    except csv.Error as error:
        raise InputError(f"{sample} is not a CSV file") from error
    if len(rows) < 2 or [c.lower() for c in rows[0] if c] != [name.lower() for name in HEADER]:
        raise InputError(
            f"{sample} is no sample submission, which has rows under {','.join(HEADER)}"
        )
    counts = Counter(row[0] for row in rows[1:])
    for label, count in counts.items():
        if count > 1 or not label.rpartition("_")[2].isdecimal():
            problem = "occurs twice" if count > 1 else "is not like nir-bee2_1"
            raise InputError(f"{sample}: the ID {label[:60]!r} {problem}")
    return list(counts)
