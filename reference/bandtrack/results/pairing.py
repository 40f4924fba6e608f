"""Finding the truth that belongs to each result file."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.errors import InputError
from bandtrack.results.records import load_record, partial_path
from bandtrack.sequences import open_sequence
from bandtrack.sequences.boxfile import read_boxes, record_path
from bandtrack.sequences.folders import visible
from bandtrack.sequences.layout import find_layout
from bandtrack.sequences.truth import frame_range

_BOX_SUFFIXES = (".txt", ".csv", ".tsv")
_TRUTH_ENDING = re.compile(r"[-_](gt|groundtruth(_rect)?)$")
# OTB's results name the second target of Jogging as Jogging-2 or Jogging.2.
_TARGET = re.compile(r"(.+)[-._](\d)")


@dataclass(frozen=True)
class Pair:
    """A result's boxes and the same number of truth rows."""

    name: str
    result: Path
    boxes: Floats
    truth: Floats


def pair_results(
    results: Path, truth: Path, frames: str | None = None
) -> tuple[list[Pair], list[str]]:
    """Pair a file or folder of results with a box file, a sequence, or a folder of either.

    Also returns notes on what was left out.
    """
    for path in (results, truth):
        if not path.exists():
            raise InputError(f"{path} does not exist{_unfinished(path)}")
    known = _truths_by_name(truth) if truth.is_dir() else {}
    if not results.is_dir():
        own = _look_up(results.stem, known) if truth.is_dir() and not _has_truth(truth) else truth
        if own is None:
            raise InputError(f"{truth} holds no truth for {results.stem}")
        return [_pair(results, own, frames)], _stale([results])

    files = [path for path in visible(results) if _is_box_file(path)]
    if not files:
        raise InputError(f"{results} holds no result files")
    if not truth.is_dir() or _has_truth(truth):
        known = {_key(find_layout(truth).name): truth}
    # Where results and truth share a folder, a file must not be taken for its own truth.
    found = {
        path: own
        for path in files
        if (own := _look_up(path.stem, known)) is not None and not own.samefile(path)
    }
    if not found:
        raise InputError(f"no result in {results}, such as {files[0].name}, has a truth in {truth}")
    if len({path.stem.lower() for path in found}) < len(found):
        raise InputError(f"{results} holds two results for one sequence: remove one")
    notes = _stale(list(found))
    if extra := [path.name for path in files if path not in found]:
        notes.append(f"{len(extra)} file(s) have no truth and are left out: {some(extra)}")
    used = {*found.values(), *(path.parent for path in found.values())}
    if missing := [name for name, path in known.items() if path not in used]:
        notes.append(f"{len(missing)} sequence(s) have no result and are left out: {some(missing)}")
    return [_pair(path, own, frames) for path, own in found.items()], notes


def some(names: Iterable[str], limit: int = 6) -> str:
    """The first few names, for a message."""
    listed = list(names)
    return ", ".join(listed[:limit]) + ", ..." * (len(listed) > limit)


def _unfinished(result: Path) -> str:
    partial = partial_path(result) if result.name else result
    return f", and {partial.name} is from a run that did not finish" if partial.exists() else ""


def _stale(results: list[Path]) -> list[str]:
    notes = [
        f"{path.name} is an older result{text}" for path in results if (text := _unfinished(path))
    ]
    edited = [path for path in results if record_path(path).exists() and not load_record(path)]
    return notes + [f"{path.name} has changed since its settings were recorded" for path in edited]


def _is_box_file(path: Path) -> bool:
    return path.suffix.lower() in _BOX_SUFFIXES and path.is_file()


def _key(name: str) -> str:
    return _TRUTH_ENDING.sub("", name.lower())


def _has_truth(folder: Path) -> bool:
    """Whether this is one sequence, rather than a folder of sequences or of ball_gt.txt files."""
    try:
        truths = find_layout(folder).truths
    except InputError:
        return False
    return any(not _TRUTH_ENDING.search(path.stem.lower()) for path in truths)


def _truths_by_name(folder: Path) -> dict[str, Path]:
    inside = visible(folder)
    # Later entries win: ball_gt.txt over ball.txt, which may be a result.
    files = sorted(filter(_is_box_file, inside), key=lambda path: len(path.name))
    sequences = {path.name.lower(): path for path in inside if path.is_dir() and _has_truth(path)}
    return {_key(path.stem): path for path in files} | sequences


def _look_up(name: str, known: dict[str, Path]) -> Path | None:
    if name.lower() in known:
        return known[name.lower()]
    target = _TARGET.fullmatch(name.lower())
    if target and target[1] in known:
        numbered = known[target[1]] / f"groundtruth_rect.{target[2]}.txt"
        return numbered if numbered.is_file() else None
    return None


def _pair(result: Path, truth: Path, frames: str | None) -> Pair:
    boxes, source = read_boxes(result), truth
    if truth.is_dir():
        files = find_layout(truth).truths
        if len(files) != 1:
            raise InputError(f"{truth} has several truths: give one, such as {files[0]}")
        source = files[0]
    rows = read_boxes(source)
    if truth.is_dir() and len(rows) != len(boxes):
        # The frames that are present decide which rows count, as they did in tracking.
        present = open_sequence(truth, frames=frames).truth
        rows = rows if present is None else present
    elif frames is not None:
        chosen = frame_range(frames, len(rows))
        boxes = boxes[chosen] if len(boxes) == len(rows) else boxes
        rows = rows[chosen]
    if len(rows) != len(boxes):
        raise InputError(
            f"{result} has {len(boxes)} rows, but its truth {source} has {len(rows)}: "
            "give --frames A:B if only those frames were tracked"
        )
    if np.isnan(rows).all():
        raise InputError(f"{source} marks the target absent in every frame")
    return Pair(result.stem, result, boxes, rows)
