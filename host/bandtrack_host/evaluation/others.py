"""Others' results: a folder of box files for each tracker."""

import json
from pathlib import Path

from bandtrack.errors import InputError, some
from bandtrack.results.matching import match_results, only_result, results_in
from bandtrack.sequences.folders import visible
from bandtrack_host.evaluation.contender import LEAK_LABEL
from bandtrack_host.evaluation.dataset import Dataset
from bandtrack_host.evaluation.experiment import Results
from bandtrack_host.running import truth_bands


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


def _read_folder(folder: Path, dataset: Dataset) -> Results | None:
    results, recorded = Results(folder.resolve().name, folder), {}
    found = match_results(results_in(folder), [video.name for video in dataset.videos])
    for video in dataset.videos:
        if (match := found.get(video.name)) is None:
            continue
        try:
            result = only_result(match, video.entry)
            results.boxes[video.name] = result.boxes(video.span)
        except InputError as error:
            results.failures[video.name] = str(error)
            continue
        if record := result.record:
            recorded[json.dumps(record.settings, sort_keys=True)] = record.settings
            if record.run.get("fps"):
                results.fps[video.name] = record.run["fps"]
    if len(recorded) > 1:
        raise InputError(f"--others {folder}: its results were made with different settings")
    for settings in recorded.values():
        results.settings = settings
        results.label += f" {LEAK_LABEL}" * bool(settings.get(truth_bands.OPTION))
    return results if results.boxes or results.failures else None
