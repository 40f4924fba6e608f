"""Which sequence a result is for, and which of its rows belongs to each frame."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bandtrack.arrays import Floats, Ints
from bandtrack.datasets.discovery import CAMERA_PREFIX, Entry, box_files
from bandtrack.errors import InputError
from bandtrack.results.otb_mat import read_otb_result
from bandtrack.results.records import Record, load_record
from bandtrack.scoring import PROTOCOLS, overlaps
from bandtrack.sequences import Sequence
from bandtrack.sequences.boxfile import Track, only_track, read_tracks
from bandtrack.sequences.folders import visible
from bandtrack.sequences.truth import read_truth, take_rows, truth_digest

# What follows the name of a sequence in that of another: car1_s, Jogging_2.
_LONGER_NAME = re.compile(r"(\d|s)(-|$)")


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
        if self.path.suffix.lower() == ".mat":
            return read_otb_result(self.path)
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

    def boxes(self, span: Span, protocol: str) -> Floats:
        return self._rows(span, self.track.written if PROTOCOLS[protocol].literal else None)

    def confidence(self, span: Span) -> Floats | None:
        values = np.array(self.run.get("confidence", ()), float)
        return (
            self._rows(span, values[:, None])[:, 0] if len(values) == len(self.track.rows) else None
        )

    def _rows(self, span: Span, values: Floats | None) -> Floats:
        """For each frame its box, or what `values` has in that row."""
        wanted, held = span.frames, self.frames
        track = self.track if values is None else self.track._replace(rows=values)
        if held is not None:
            if wanted[0] not in held or wanted[-1] not in held:
                raise InputError(
                    f"{self.path} is for frames {held.start + 1} to {held.stop}, "
                    f"not {wanted.start + 1} to {wanted.stop}"
                )
            return track.rows[wanted.start - held.start :][: len(wanted)]
        counts_from_start = self.track.first is not None and wanted.start > 0
        if len(boxes := track.boxes(len(wanted))) == len(wanted) and not counts_from_start:
            return boxes
        if len(boxes := track.boxes(span.length)) == span.length and not span.skipped:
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
        matlab = [file for file in visible(path) if file.suffix.lower() == ".mat"]
        return [Result(file, file.stem) for file in box_files(path) + matlab]
    if path.suffix.lower() == ".mat":
        return [Result(path, path.stem)]
    tracks = read_tracks(path)
    return [Result(path, name or path.stem, track) for name, track in tracks.items()]


def by_tracker(results: list[Result], names: list[str]) -> dict[str, list[Result]]:
    """The OTB toolkit keeps all trackers' results in one folder, as SEQUENCE_TRACKER.mat.

    Others are under "". They take the place of those, if any is for one of the sequences.
    """
    known, groups = {_key(name): name for name in names}, defaultdict(list)
    for result in results:
        own, tracker = _key(result.name), ""
        if result.path.suffix.lower() == ".mat" and own not in known:
            for end in (mark.end() for mark in re.finditer("-", own)):
                if own[: end - 1] in known and not _LONGER_NAME.match(own, end):
                    tracker, sequence = result.name[end:], known[own[: end - 1]]
        groups[tracker].append(replace(result, name=sequence) if tracker else result)
    plain = groups.pop("", [])
    return {"": plain} if not groups or match_results(plain, names) else groups


def match_results(results: Iterable[Result], names: list[str]) -> dict[str, list[Result]]:
    """The results for each name that has any: by their own name, or else by their record's."""
    plain = defaultdict(list)
    for name in names:
        plain[CAMERA_PREFIX.sub("", _key(name))].append(name)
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
