"""A data set: what each of its videos is, found once and without holding any frames."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.camera import Camera
from bandtrack.datasets.discovery import Entry, find_entries
from bandtrack.errors import BandtrackError, InputError, some
from bandtrack.results.matching import Span
from bandtrack.scoring import PROTOCOLS, default_protocol
from bandtrack.sequences import Sequence, open_sequence
from bandtrack.sequences.truth import frame_range, read_truth
from bandtrack_host.evaluation.attributes import read_attributes

_ANY_LENGTH = 10**12


@dataclass(frozen=True)
class Reading:
    """The user's options for opening each video. `frames` is cut short where a video ends."""

    frames: str | None = None
    sensor: str | None = None
    axes: str | None = None
    variable: str | None = None
    camera: Camera | None = None

    def span(self, length: int) -> range:
        wanted = frame_range(self.frames, _ANY_LENGTH)
        if wanted.start >= length:
            raise InputError(f"it has {length} frames, and none in --frames {self.frames}")
        return range(wanted.start, min(wanted.stop, length))

    def open(self, entry: Entry) -> Sequence:
        assert entry.path is not None
        hints = {"sensor": self.sensor, "axes": self.axes, "variable": self.variable}
        whole = open_sequence(
            entry.path, truth=entry.truth, frames=entry.covered, camera=self.camera, **hints
        )
        span = self.span(len(whole))
        return whole[span.start : span.stop]


@dataclass(frozen=True, eq=False)
class Video:
    entry: Entry
    span: Span
    bands: int | None  # None without frames
    truth: Floats | None  # None if only the first box is known
    written: Floats | None  # the same, with the file's numbers for an absent target
    attributes: dict[str, Array] = field(default_factory=dict)
    size: tuple[int, int] | None = None  # the frames' width and height

    def truth_for(self, protocol: str) -> Floats | None:
        return self.written if PROTOCOLS[protocol].literal else self.truth

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def frames(self) -> int:
        return len(self.span.frames)

    @property
    def spectral(self) -> bool:
        """Truth without frames is taken for HOT's, as `bandtrack score` takes it."""
        return self.bands is None or default_protocol(self.bands) == "hot"


@dataclass(frozen=True)
class Dataset:
    name: str
    reading: Reading
    videos: list[Video]
    failures: dict[str, str]  # why each of the others would not open
    notes: list[str]
    left_out: list[str]  # for want of a truth file

    @property
    def protocol(self) -> str:
        """That of most of the videos."""
        if 2 * sum(bool(video.entry.camera) for video in self.videos) > len(self.videos):
            return "hot23"
        spectral = sum(video.spectral for video in self.videos)
        return "hot" if 2 * spectral >= len(self.videos) else "otb"


def open_dataset(
    root: Path, reading: Reading, only: tuple[str, ...] = (), skip: Path | None = None
) -> Dataset:
    """Open every sequence under `root`, or those named in `only`. `skip` is not searched."""
    frame_range(reading.frames, _ANY_LENGTH)
    entries, left_out = find_entries(root, skip)
    notes = [f"left out for want of a truth file: {some(left_out)}"] if left_out else []
    if only:
        names = [entry.name for entry in entries]
        if unknown := [name for name in only if name.lower() not in map(str.lower, names)]:
            raise InputError(f"{root} has no sequence {unknown[0]}: it has {some(names)}")
        entries = [entry for entry in entries if entry.name.lower() in map(str.lower, only)]
    videos, failures = [], {}
    for entry in entries:
        try:
            video = _describe(entry, reading, notes)
        except (BandtrackError, OSError) as error:
            failures[entry.name] = str(error)
            continue
        if video.frames > 1:
            videos.append(video)
        else:
            notes.append(f"{entry.name}: left out, as one frame leaves nothing to track")
    if not videos:
        reasons = [f"{name}: {reason}" for name, reason in failures.items()] + notes[::-1]
        raise InputError(f"no sequence in {root} can be used; {reasons[0]}")
    return Dataset(root.resolve().name, reading, videos, failures, notes, [] if only else left_out)


def fingerprint(sequence: Sequence) -> str:
    """Changes with the frames' files, the way they are read, or the truth."""
    digest = hashlib.sha256(repr((sequence.indices, sequence.sensor, sequence.first_box)).encode())
    for path in sequence.files:
        status = path.stat()
        digest.update(ascii((path.name, status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()[:16]


def _describe(entry: Entry, reading: Reading, notes: list[str]) -> Video:
    if entry.path is None:
        assert entry.truth is not None
        track = read_truth(entry.truth)
        frames = reading.span(len(boxes := track.boxes()))
        span = Span(frames, np.array(frames), len(boxes))
        return Video(entry, span, None, _seen(boxes[frames]), track.boxes(literal=True)[frames])
    sequence = reading.open(entry)
    if sequence.truth_file is None or sequence.first_box is None:
        raise InputError(f"there is no box for frame {sequence.indices[0] + 1} to start from")
    notes += [f"{entry.name}: {text}" for text in sequence.notes]
    try:
        attributes = read_attributes(entry.path, entry.name, sequence.truth_file, sequence.indices)
    except (InputError, OSError) as error:
        notes.append(f"{entry.name}: its attributes are left out: {error}")
        attributes = {}
    (height, width, bands), truths = sequence.shape, (sequence.truth, sequence.truth_for("hot23"))
    return Video(entry, Span.of(sequence), bands, *truths, attributes, (width, height))


def _seen(truth: Floats) -> Floats:
    if np.isnan(truth).all():
        raise InputError("the truth marks the target absent in every frame")
    return truth
