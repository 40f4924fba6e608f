"""Others' results: a folder of box files for each tracker."""

import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from bandtrack.arrays import Floats
from bandtrack.errors import InputError
from bandtrack.results.pairing import some
from bandtrack.results.records import load_record
from bandtrack.sequences.boxfile import read_boxes
from bandtrack.sequences.folders import visible
from bandtrack_host.evaluation.contender import LEAK_LABEL
from bandtrack_host.evaluation.dataset import Dataset, Reading, Video
from bandtrack_host.evaluation.discovery import BOX_SUFFIXES
from bandtrack_host.evaluation.experiment import Results
from bandtrack_host.running import truth_bands

_CAMERA_PREFIX = re.compile(r"^(vis|nir|rednir)-")


def read_others(folder: Path, dataset: Dataset) -> tuple[list[Results], list[str]]:
    """The results in `folder`, or in each folder inside it, and notes on those that have none."""
    if not folder.is_dir():
        raise InputError(f"--others {folder}: this is not a folder")
    if (own := _read_folder(folder, dataset)) is not None:
        return [own], []
    inner = {path.name: _read_folder(path, dataset) for path in visible(folder) if path.is_dir()}
    if not any(inner.values()):
        raise InputError(
            f"--others {folder}: no file there is named after a sequence, "
            f"such as {dataset.videos[0].name}.txt"
        )
    empty = [name for name, results in inner.items() if results is None]
    notes = [f"no results for these sequences in {some(empty)}"] if empty else []
    return list(filter(None, inner.values())), notes


def _key(name: str) -> str:
    """Toolkits write OTB's second target as Jogging-2, Jogging.2 or Jogging_2."""
    return re.sub(r"[-._]", "-", name.lower())


def _read_folder(folder: Path, dataset: Dataset) -> Results | None:
    label = folder.resolve().name
    files: dict[str, list[Path]] = {}
    for path in visible(folder):
        if path.suffix.lower() in BOX_SUFFIXES:
            key = _key(path.stem).removesuffix(f"-{_key(label)}").removeprefix(f"{_key(label)}-")
            files.setdefault(key, []).append(path)
    bare = {video.name: _CAMERA_PREFIX.sub("", _key(video.name)) for video in dataset.videos}
    counts = Counter(bare.values())
    results, recorded = Results(label, folder), {}
    for video in dataset.videos:
        unique = counts[bare[video.name]] == 1
        paths = files.get(_key(video.name)) or (files.get(bare[video.name], []) if unique else [])
        try:
            if len(paths) > 1:
                raise InputError(f"both {paths[0]} and {paths[1].name} could be its result")
            for path in paths:
                record = load_record(path)
                results.boxes[video.name] = _aligned(path, video, dataset.reading)
                if record is not None:
                    recorded[json.dumps(record.settings, sort_keys=True)] = record.settings
                    if record.run.get("fps"):
                        results.fps[video.name] = record.run["fps"]
        except InputError as error:
            results.failures[video.name] = str(error)
    if len(recorded) > 1:
        raise InputError(f"--others {folder}: its results were made with different settings")
    for settings in recorded.values():
        results.settings = settings
        results.label += f" {LEAK_LABEL}" * bool(settings.get(truth_bands.OPTION))
    return results if results.boxes or results.failures else None


def _aligned(path: Path, video: Video, reading: Reading) -> Floats:
    """A result for the whole video gives the same rows as its truth does."""
    boxes = read_boxes(path)
    if len(boxes) == video.frames:
        return boxes
    if len(boxes) != video.truth_rows:
        raise InputError(
            f"{path} has {len(boxes)} rows, but the truth has {video.truth_rows}: "
            "it is incomplete, or for another video of that name"
        )
    if video.entry.path is None:
        return boxes[reading.span(len(boxes))]
    rows = reading.open(replace(video.entry, truth=path)).truth
    if rows is None:
        raise InputError(f"{path} has one row, but there are {video.frames} frames")
    return rows
