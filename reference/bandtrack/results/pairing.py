"""Results and their truth, from the two paths that `bandtrack score` is given."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.datasets.discovery import (
    NAMED_TRUTH,
    Entry,
    find_entries,
    loose_entry,
    loose_truths,
    named_entry,
)
from bandtrack.errors import InputError, some
from bandtrack.results.matching import (
    Result,
    Span,
    by_tracker,
    match_results,
    only_result,
    results_in,
)
from bandtrack.results.records import partial_path
from bandtrack.scoring import PROTOCOLS
from bandtrack.sequences import Sequence, open_sequence
from bandtrack.sequences.boxfile import TRUTH_NAME, Track, read_tracks, record_path
from bandtrack.sequences.formats import FRAME_SUFFIXES, VIDEO_SUFFIXES
from bandtrack.sequences.layout import find_layout, hot_camera
from bandtrack.sequences.truth import frame_range, read_truth, take_rows, truth_rows


class Pair(NamedTuple):
    """A result's boxes and the same number of truth rows."""

    result: Result
    boxes: Floats
    truth: Floats
    confidence: Floats | None
    camera: str | None


def pair_results(
    results: Path, truth: Path, frames: str | None = None, protocol: str | None = None
) -> tuple[list[Pair], str, list[str]]:
    """Pair a file or folder of results with a box file, a sequence, or a data set.

    Also returns the protocol, which by default is the records' or the data set's, and notes.
    """
    for path in (results, truth):
        if not path.exists():
            raise InputError(f"{path} does not exist{_unfinished(path)}")
    results = _tracker_folder(results)
    given, (entries, tracks) = results_in(results), _truths(truth)
    # Where results and truth share a folder, a file must not be taken for its own truth.
    own = {entry.truth.resolve() for entry in entries.values() if entry.truth and results.is_dir()}
    given = [result for result in given if result.path.resolve() not in own]
    if not given:
        raise InputError(f"{results} holds no result files")
    trackers = by_tracker(given, list(entries))
    if len(trackers) > 1:
        raise InputError(f"{results} holds results of {some(trackers)}: give it to eval --others")
    (given,) = trackers.values()
    single = not results.is_dir() and len(given) == 1
    found = match_results(given, list(entries))
    if single and len(entries) == 1 and (truth.is_file() or _is_one_sequence(truth)):
        found = dict.fromkeys(entries, given)
    if not found:
        raise InputError(f"no result in {results}, such as {given[0].name}, has a truth in {truth}")
    protocol = protocol or _protocol(found, entries)
    pairs, unscored = [], []
    for name, matches in found.items():
        result, entry = only_result(matches, entries[name]), entries[name]
        if entry.truth is None:
            raise InputError(f"cannot read {entry.path}")
        track = tracks.get(name) or read_truth(entry.truth)
        if len(track.rows) == 1 < len(result.track.boxes()):
            unscored.append(name)
        else:
            pairs.append(_pair(result, entry, track, frames, protocol))
    first_only = f"the truth holds only the first box, so nothing is scored, for {some(unscored)}"
    if not pairs:
        raise InputError(first_only)
    notes = _stale([pair.result for pair in pairs]) + [first_only] * bool(unscored)
    used = {id(matches[0]) for matches in found.values()}
    if extra := [one.name if one.part else one.path.name for one in given if id(one) not in used]:
        notes.append(f"{len(extra)} result(s) have no truth and are left out: {some(extra)}")
    if not single and (missing := [name for name in entries if name not in found]):
        notes.append(f"{len(missing)} sequence(s) have no result and are left out: {some(missing)}")
    return pairs, protocol, notes


def _protocol(found: dict[str, list[Result]], entries: dict[str, Entry]) -> str:
    results = [matches[0] for matches in found.values()]
    recorded = {result.run.get("protocol") for result in results if result.record}
    if len(recorded) == 1 and recorded <= PROTOCOLS.keys():
        return str(recorded.pop())
    if all(result.path.suffix.lower() == ".mat" for result in results):
        return "otb"
    return "hot23" if all(entries[name].camera for name in found) else "hot"


def _truths(path: Path) -> tuple[dict[str, Entry], dict[str, Track]]:
    """The sequences at `path` by name, and their tracks if one file holds them all."""
    if path.is_dir() or path.suffix.lower() in FRAME_SUFFIXES + VIDEO_SUFFIXES:
        return {entry.name: entry for entry in _entries(path)}, {}
    tracks = read_tracks(path)
    if len(tracks) > 1:
        return {name: named_entry(name, path) for name in tracks}, tracks
    # A file whose name and place tell of no sequence may be the truth of any.
    entry = loose_entry(path) if NAMED_TRUTH.search(path.stem) else Entry("", None, path)
    if TRUTH_NAME.fullmatch(path.name) and not entry.name:
        with suppress(InputError):
            if (layout := find_layout(path.parent)).has_frames:
                entry = replace(
                    entry,
                    name=layout.name,
                    path=path.absolute().parent,
                    camera=hot_camera(layout.frames),
                )
    return {entry.name or path.stem: entry}, {}


def _entries(path: Path) -> list[Entry]:
    """A data set's sequences, and truth files without frames, which may lie among pictures."""
    loose = loose_truths(path) if path.is_dir() else []
    named = [file for file in loose if NAMED_TRUTH.search(file.stem)]
    try:
        entries = find_entries(path)[0]
    except InputError:
        if not loose:
            raise
        return list(map(loose_entry, loose))
    if len(named) < 2 and (path.is_file() or _is_one_sequence(path)):
        return entries
    inner = (one for one in entries if not (one.path and one.path.samefile(path)))
    return [*map(loose_entry, named), *inner]


def _is_one_sequence(folder: Path) -> bool:
    with suppress(InputError):
        layout = find_layout(folder)
        return layout.has_frames or any(not NAMED_TRUTH.search(one.stem) for one in layout.truths)
    return False


def _pair(result: Result, entry: Entry, track: Track, frames: str | None, protocol: str) -> Pair:
    assert entry.truth is not None
    tracked = result.frames
    wanted = frames or (tracked and (tracked.start + 1, tracked.stop)) or None
    count = len(result.track.boxes(len(track.boxes())))
    rows = track.boxes(count)
    whole = wanted in (None, (1, count)) and len(rows) == count and not track.skipped
    if not whole and entry.path and entry.path.is_dir() and find_layout(entry.path).has_frames:
        sequence = _by_frames(result, entry, wanted)
        span, truth = Span.of(sequence), sequence.truth_for(protocol)
    else:
        span = _by_rows(track, entry.truth, count, wanted)
        count = count if len(rows) > span.rows.max() else len(track.rows)
        truth = take_rows(track.boxes(count, PROTOCOLS[protocol].literal), span.rows)
    if truth is None or np.isnan(truth).all():
        raise InputError(f"{entry.truth} marks the target absent in every frame")
    return Pair(result, result.boxes(span, protocol), truth, result.confidence(span), entry.camera)


def _by_frames(result: Result, entry: Entry, wanted: str | tuple[int, int] | None) -> Sequence:
    """The frames that are present decide which rows count, as they did in tracking."""
    assert entry.path is not None
    told = {**(result.record.settings if result.record else {}), **result.run}
    hints = {name: told.get(name) for name in ("axes", "variable")}
    sensor = told.get("sensor") or "none"
    sequence = open_sequence(
        entry.path, truth=entry.truth, frames=entry.covered or wanted, sensor=sensor, **hints
    )
    if entry.covered and wanted:
        chosen, start = frame_range(wanted, entry.covered[1]), sequence.indices.start
        sequence = sequence[max(chosen.start - start, 0) : max(chosen.stop - start, 1)]
    return sequence


def _by_rows(track: Track, path: Path, count: int, wanted: str | tuple[int, int] | None) -> Span:
    """Without frames, row i is frame i, unless the truth has just the rows that were tracked."""
    length, skipped = len(track.boxes(count)), track.skipped
    if isinstance(wanted, tuple) and wanted[1] > skipped + length:
        if length != count or track.first is not None:
            raise InputError(f"{path} ends before frame {wanted[1]}, the last that was tracked")
        return Span(range(wanted[0] - 1, wanted[1]), np.arange(length), length)
    frames = frame_range(wanted or (skipped + 1, skipped + length), skipped + length)
    rows = truth_rows(track, path, skipped + length, None, frames)[0]
    return Span(frames, rows, length, skipped)


def _tracker_folder(results: Path) -> Path:
    """`eval` keeps a folder of results for each tracker, under its report."""
    inner = results / "results" if (results / "report.html").exists() else results
    folders = sorted({record.parent for record in inner.glob("*/*.txt.json")})
    if not folders or results_in(inner):
        return results
    if len(folders) > 1:
        raise InputError(
            f"{results} holds several trackers' results: give one, such as {folders[0]}"
        )
    return folders[0]


def _unfinished(result: Path) -> str:
    partial = partial_path(result) if result.name else result
    return f", and {partial.name} is from a run that did not finish" if partial.exists() else ""


def _stale(results: list[Result]) -> list[str]:
    unfinished = {one.path.name: _unfinished(one.path) for one in results}
    notes = [f"{name} is an older result{text}" for name, text in unfinished.items() if text]
    edited = [one.path for one in results if record_path(one.path).exists() and not one.record]
    return notes + [f"{path.name} has changed since its settings were recorded" for path in edited]
