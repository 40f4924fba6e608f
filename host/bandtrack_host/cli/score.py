"""`bandtrack score`: result files against the truth."""

import json
from pathlib import Path
from typing import Any

import click

from bandtrack.errors import InputError
from bandtrack_host.cli import options
from bandtrack_host.cli.terminal import note, print_facts, print_json, print_table


@click.command("score")
@click.argument("results", type=options.PATH)
@click.argument("truth", type=options.PATH)
@click.option(
    "--protocol",
    type=click.Choice(["hot", "otb"], case_sensitive=False),
    help="How to score.  [default: as recorded with the results, else hot]",
)
@options.frames_option
@options.json_option
def command(
    results: Path, truth: Path, protocol: str | None, frames: str | None, as_json: bool
) -> None:
    """Score RESULTS against TRUTH.

    RESULTS is a box file or a folder of them. TRUTH is a box file, a sequence, or a folder of
    either. Names pair ball.txt with ball_gt.txt, ball.txt or the sequence ball.
    """
    from bandtrack.results.pairing import pair_results
    from bandtrack.scoring import mean_score, score

    pairs, notes = pair_results(results, truth, frames)
    for text in notes:
        note(text)
    records = {pair.result.path: pair.result.record for pair in pairs}
    settings = _shared_settings({path: one.settings for path, one in records.items() if one})
    unrecorded = [path for path, one in records.items() if one is None]
    if settings is not None and unrecorded:
        note(f"{len(unrecorded)} result(s), such as {unrecorded[0].name}, have unknown settings")
    recorded = {one.run.get("protocol") for one in records.values() if one}
    protocol = protocol or ("otb" if recorded == {"otb"} else "hot")

    scores = {pair.result.name: score(pair.boxes, pair.truth, protocol) for pair in pairs}
    mean = mean_score(list(scores.values()))
    if len(scores) > 1:
        rows = [(name, s.frames, f"{s.auc:.4f}", f"{s.dp20:.4f}") for name, s in scores.items()]
        print_table(("sequence", "frames", "AUC", "DP@20"), rows)
    absent = f", and {mean.absent} left out with the target absent" if mean.absent else ""
    print_facts(
        {
            "scored": f"{len(scores)} sequence(s), {mean.frames} frames{absent}",
            "settings": settings and ", ".join(f"{k}={v}" for k, v in settings.items()),
            "protocol": protocol.upper(),
            "AUC": f"{mean.auc:.4f}",
            "DP@20": f"{mean.dp20:.4f}",
        }
    )
    if as_json:
        fields = ("auc", "dp20", "frames", "absent")
        each = {name: {key: getattr(s, key) for key in fields} for name, s in scores.items()}
        overall = {key: getattr(mean, key) for key in fields}
        print_json({**overall, "protocol": protocol, "settings": settings, "sequences": each})


def _shared_settings(settings: dict[Path, dict[str, Any]]) -> dict[str, Any] | None:
    """A mean over results of different settings describes no tracker."""
    examples = {json.dumps(one, sort_keys=True): path for path, one in settings.items()}
    if len(examples) > 1:
        first, second = list(examples.values())[:2]
        names = sorted(settings[first].keys() | settings[second].keys())
        differing = [
            name for name in names if settings[first].get(name) != settings[second].get(name)
        ]
        raise InputError(
            f"{first} and {second.name} were made with different settings "
            f"({', '.join(differing)}): run the old ones again, or score the files one by one"
        )
    return next(iter(settings.values()), None)
