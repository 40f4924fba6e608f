"""Which sequence a result is for, and which of its rows belongs to each frame."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bandtrack.arrays import Floats, Ints
from bandtrack.errors import InputError
from bandtrack.results.records import Record, load_record
from bandtrack.scoring import overlaps
from bandtrack.sequences import Sequence
from bandtrack.sequences.boxfile import Track, only_track, read_tracks
from bandtrack.sequences.discovery import Entry, box_files
from bandtrack.sequences.truth import read_truth, take_rows, truth_digest

_CAMERA = re.compile(r"^(vis|nir|rednir)-")


class Span(NamedTuple):
    """The frames to be scored, from 0, and the row of each among the truth file's `length`."""

    frames: range
    rows: Ints
    length: int
    # The frames before the truth's first row, if its frame column starts late.
    skipped: int = 0

    @classmethod
    def of(cls, sequence: Sequence) -> "Span":
        if sequence.truth_file is None or sequence.truth_rows is None:
            return cls(sequence.indices, np.arange(len(sequence)), len(sequence))
        track = read_truth(sequence.truth_file, sequence.name)
        return cls(sequence.indices, sequence.truth_rows, len(track.rows), track.skipped)


@dataclass(frozen=True)
class Result:
    """A result file, or the `part` of one that holds several sequences."""

    path: Path
    name: str
    part: Track | None = None

    @cached_property
    def track(self) -> Track:
        return self.part or only_track(read_tracks(self.path), self.path)

    @cached_property
    def record(self) -> Record | None:
        return load_record(self.path)

    @property
    def run(self) -> dict[str, Any]:
        return self.record.run if self.record else {}

    @property
    def frames(self) -> range | None:
        """The frames that were tracked, from 0, if the record or a frame column says."""
        first = int(self.run.get("first_frame") or self.track.first or 0)
        if first <= 1 and "first_frame" not in self.run:
            return None
        return range(first - 1, first - 1 + len(self.track.rows))

    def boxes(self, span: Span) -> Floats:
        wanted, held = span.frames, self.frames
        if held is not None:
            if wanted[0] not in held or wanted[-1] not in held:
                raise InputError(
                    f"{self.path} is for frames {held.start + 1} to {held.stop}, "
                    f"not {wanted.start + 1} to {wanted.stop}"
                )
            return self.track.rows[wanted.start - held.start :][: len(wanted)]
        counts_from_start = self.track.first is not None and wanted.start > 0
        if len(boxes := self.track.boxes(len(wanted))) == len(wanted) and not counts_from_start:
            return boxes
        if len(boxes := self.track.boxes(span.length)) == span.length and not span.skipped:
            return take_rows(boxes, span.rows)
        if span.skipped and len(boxes) >= wanted.stop:
            return boxes[wanted]
        raise InputError(
            f"{self.path} has {len(boxes)} rows, but the truth has {span.length}: "
            "give --frames A:B if only those frames were tracked"
        )


def results_in(path: Path) -> list[Result]:
    """The results in a folder, which are not read yet, or in a file."""
    if path.is_dir():
        return [Result(file, file.stem) for file in box_files(path)]
    tracks = read_tracks(path)
    return [Result(path, name or path.stem, track) for name, track in tracks.items()]


def match_results(results: Iterable[Result], names: list[str]) -> dict[str, list[Result]]:
    """The results for each name that has any: by their own name, or else by their record's."""
    plain = defaultdict(list)
    for name in names:
        plain[_CAMERA.sub("", _key(name))].append(name)
    # `ball` stands for `vis-ball` if no other camera has one.
    known = {key: same[0] for key, same in plain.items() if len(same) == 1}
    known |= {_key(name): name for name in names}
    named, recorded = defaultdict(list), defaultdict(list)
    for result in results:
        own, tracker = _key(result.name), _key(result.path.resolve().parent.name)
        untagged = own.removesuffix(f"-{tracker}").removeprefix(f"{tracker}-")
        if result.name in names:
            named[result.name].append(result)
        elif match := known.get(own) or known.get(untagged):
            named[match].append(result)
        elif match := known.get(_key(str(result.run.get("sequence")))):
            recorded[match].append(result)
    return {**recorded, **named}


def only_result(results: list[Result], entry: Entry) -> Result:
    """The one result for `entry`, unless its record shows that it is for something else."""
    result, *others = results
    if others:
        raise InputError(f"both {result.path} and {others[0].path.name} are for {entry.name}")
    tracked, digest = str(result.run.get("sequence", "")), result.run.get("truth")
    if not tracked or entry.truth is None or digest == truth_digest(entry.truth):
        return result
    if entry.name and not _same_sequence(tracked, entry.name):
        raise InputError(f"{result.path} is a result for {tracked}, not for {entry.name}")
    if digest and (truth := read_tracks(entry.truth).get("")):
        # Two cameras, or two targets, may share a name. A corrected truth still has the first box.
        rows = truth.rows[:1] if result.run.get("first_frame") == 1 else truth.rows
        if (
            not np.isnan(rows).all()
            and not overlaps(rows, result.track.rows[[0] * len(rows)]).any()
        ):
            raise InputError(f"{result.path} follows another target than that of {entry.truth}")
    return result


def _key(name: str) -> str:
    """Toolkits write OTB's second target as Jogging-2, Jogging.2 or Jogging_2."""
    return re.sub(r"[-._]", "-", name.lower())


def _same_sequence(first: str, second: str) -> bool:
    """A data set's name for a sequence may add folders or a camera before, and a target after."""
    short, long = sorted((first.lower(), second.lower()), key=len)
    return re.fullmatch(rf"(.+-)?{re.escape(short)}(\.\d+)?", long) is not None or (
        _key(short) == _key(long)
    )
