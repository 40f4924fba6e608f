"""Others' results: a folder of box files for each tracker, a submission, or OTB's .mat files."""

import json
from pathlib import Path

from bandtrack.errors import InputError, some
from bandtrack.results.matching import Result, by_tracker, match_results, only_result, results_in
from bandtrack.sequences.folders import visible
from bandtrack_host.evaluation.contender import LEAK_LABEL
from bandtrack_host.evaluation.dataset import Dataset
from bandtrack_host.evaluation.experiment import Results
from bandtrack_host.running import truth_bands


def read_others(path: Path, dataset: Dataset, protocol: str) -> tuple[list[Results], list[str]]:
    """The results at `path`, or in each folder inside it, and notes on those that have none."""
    if not path.exists():
        raise InputError(f"--others {path} does not exist")
    if (own := _read_trackers(path, dataset, protocol)) or path.is_file():
        inner = {path.name: own}
    else:
        folders = filter(Path.is_dir, visible(path))
        inner = {folder.name: _read_trackers(folder, dataset, protocol) for folder in folders}
    if not any(inner.values()):
        raise InputError(
            f"--others {path}: no file there is named after a sequence, "
            f"such as {dataset.videos[0].name}.txt"
        )
    empty = [name for name, trackers in inner.items() if not trackers]
    notes = [f"no results for these sequences in {some(empty)}"] if empty else []
    return [results for trackers in inner.values() for results in trackers], notes


def _read_trackers(path: Path, dataset: Dataset, protocol: str) -> list[Results]:
    groups = by_tracker(results_in(path), [video.name for video in dataset.videos])
    name = path.stem if path.is_file() else path.resolve().name
    read = (
        _read(Results(tracker or name, path), files, dataset, protocol)
        for tracker, files in groups.items()
    )
    return [results for results in read if results.boxes or results.failures]


def _read(results: Results, files: list[Result], dataset: Dataset, protocol: str) -> Results:
    found, recorded = match_results(files, [video.name for video in dataset.videos]), {}
    for video in dataset.videos:
        if (match := found.get(video.name)) is None:
            continue
        try:
            result = only_result(match, video.entry)
            results.boxes[video.name] = result.boxes(video.span, protocol)
        except InputError as error:
            results.failures[video.name] = str(error)
            continue
        if (confidence := result.confidence(video.span)) is not None:
            results.confidence[video.name] = confidence
        if record := result.record:
            recorded[json.dumps(record.settings, sort_keys=True)] = record.settings
            if record.run.get("fps"):
                results.fps[video.name] = record.run["fps"]
    if len(recorded) > 1:
        raise InputError(
            f"--others {results.folder}: its results were made with different settings"
        )
    for settings in recorded.values():
        results.settings = settings
        results.label += f" {LEAK_LABEL}" * bool(settings.get(truth_bands.OPTION))
    return results
