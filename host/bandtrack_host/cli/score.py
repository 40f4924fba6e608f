"""`bandtrack score`: result files against the truth."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bandtrack.errors import InputError
from bandtrack_host.cli import options
from bandtrack_host.cli.terminal import note, print_facts, print_json, print_table

if TYPE_CHECKING:
    from bandtrack.scoring import Score


@click.command("score")
@click.argument("results", type=options.PATH)
@click.argument("truth", type=options.PATH)
@click.option(
    "--protocol",
    type=options.PROTOCOL,
    help="How to score.  [default: as recorded with the results, else hot23 or hot by the truth]",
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
    from bandtrack.long_term import Trajectory, long_term
    from bandtrack.results.pairing import pair_results
    from bandtrack.scoring import PROTOCOLS, score

    pairs, protocol, notes = pair_results(results, truth, frames, protocol)
    for text in notes:
        note(text)
    records = {pair.result.path: pair.result.record for pair in pairs}
    settings = _shared_settings({path: one.settings for path, one in records.items() if one})
    unrecorded = [path for path, one in records.items() if one is None]
    if settings is not None and unrecorded:
        note(f"{len(unrecorded)} result(s), such as {unrecorded[0].name}, have unknown settings")

    scores = {pair.result.name: score(pair.boxes, pair.truth, protocol) for pair in pairs}
    if PROTOCOLS[protocol].literal and (count := sum((~(p.truth > 0).all(1)).sum() for p in pairs)):
        note(f"{count} truth row(s) have a value of 0 or less, which {protocol} counts as a miss")
    each = {name: _facts([one]) for name, one in scores.items()}
    cameras = {
        camera: _facts([scores[pair.result.name] for pair in pairs if pair.camera == camera])
        for camera in sorted({pair.camera for pair in pairs if pair.camera})
    }
    overall = _facts(list(scores.values()))
    tracks = [
        Trajectory(pair.boxes, pair.confidence, pair.truth, pair.result.run.get("size"))
        for pair in pairs
        if pair.confidence is not None
    ]
    lasting = long_term(tracks) if len(tracks) == len(pairs) else None

    if len(scores) > 1:
        _print_rows("sequence", each, {"auc": "AUC", "dp20": "DP@20"})
    if len(cameras) > 1:
        means = {"auc": "AUC", "dp20": "DP@20"}
        _print_rows(
            "camera", cameras, means | {f"pooled_{k}": f"pooled {v}" for k, v in means.items()}
        )
    absent = overall["absent"] and f", and {overall['absent']} left out with the target absent"
    pooled = f"AUC {overall['pooled_auc']:.4f}, DP@20 {overall['pooled_dp20']:.4f}"
    error = overall["centre_error"]
    print_facts(
        {
            "scored": f"{len(scores)} sequence(s), {overall['frames']} frames{absent or ''}",
            "settings": settings and ", ".join(f"{k}={v}" for k, v in settings.items()),
            "protocol": protocol.upper(),
            "AUC": f"{overall['auc']:.4f}",
            "DP@20": f"{overall['dp20']:.4f}",
            "centre error": None if error is None else f"{error:.2f} pixels",
            "pooled": pooled if len(scores) > 1 else None,
            "long-term": lasting and "precision {:.4f}, recall {:.4f}, F {:.4f}".format(*lasting),
        }
    )
    if as_json:
        overall |= {"protocol": protocol, "long_term": lasting and lasting._asdict()}
        print_json({**overall, "settings": settings, "sequences": each, "cameras": cameras})


def _facts(scores: list["Score"]) -> dict[str, Any]:
    from bandtrack.scoring import figures

    counts = {name: sum(getattr(one, name) for one in scores) for name in ("frames", "absent")}
    return {**figures(scores), **counts}


def _print_rows(title: str, rows: dict[str, dict[str, Any]], columns: dict[str, str]) -> None:
    cells = ((name, r["frames"], *(f"{r[key]:.4f}" for key in columns)) for name, r in rows.items())
    print_table((title, "frames", *columns.values()), cells)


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
