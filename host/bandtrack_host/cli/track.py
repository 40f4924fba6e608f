"""`bandtrack track`: one tracker over one sequence."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bandtrack.box import Box
from bandtrack.errors import InputError
from bandtrack_host.cli import options
from bandtrack_host.cli.terminal import note, print_facts, print_json, progress
from bandtrack_host.running import truth_bands
from bandtrack_host.running.choice import TrackerChoice

if TYPE_CHECKING:
    from bandtrack.sequences import Sequence
    from bandtrack_host.running.run import Run, Step


@click.command("track")
@click.option("--out", type=options.PATH, metavar="FILE", help="Write an x,y,w,h row a frame.")
@options.box_option
@options.with_tracker
@options.with_sequence
@click.option("--video", type=options.PATH, metavar="FILE", help="Write an .mp4 or .avi overlay.")
@click.option("--response", is_flag=True, help="Show the response map in the video.")
@options.protocol_option
@options.json_option
def command(
    sequence: Sequence,
    choice: TrackerChoice,
    out: Path | None,
    box: Box | None,
    video: Path | None,
    response: bool,
    protocol: str | None,
    as_json: bool,
) -> None:
    """Track a target through SEQUENCE, and score the boxes if there is a truth file."""
    from bandtrack.results.records import save_partial, save_result
    from bandtrack.scoring import default_protocol
    from bandtrack.sequences.truth import truth_digest
    from bandtrack_host.running.run import Run, run_tracker, starting_box

    box = starting_box(sequence, box)
    _check_outputs(sequence, out, video, response)
    run, saved = Run(), False
    try:
        with _overlay(sequence, choice, video, response) as draw:
            with progress(sequence.name, len(sequence)) as advance:
                run_tracker(
                    choice, sequence, box, on_frame=lambda step: (draw(step), advance()), into=run
                )
            summary = _summary(sequence, run, protocol or default_protocol(sequence.shape[2]))
            if out is not None:
                known = {"truth": truth_digest(sequence.truth_file), **options.array_options()}
                save_result(out, run.boxes, choice.settings, summary | known)
                saved = True
    except BaseException as error:
        if out is not None and run.results and not saved:
            kept = f"{len(run.results)} boxes so far are in "
            kept += str(save_partial(out, run.boxes, len(sequence)))
            if isinstance(error, InputError):
                raise InputError(f"{error}; the {kept}") from error
            note(f"the {kept}")
        raise
    _print(sequence, choice, summary, out, video)
    if as_json:
        print_json({**choice.settings, **summary, "out": out, "video": video})


def _check_outputs(
    sequence: Sequence, out: Path | None, video: Path | None, response: bool
) -> None:
    from bandtrack.results.records import check_result_path

    if response and video is None:
        raise InputError("--response draws on the video: give --video FILE too")
    if out is not None and video is not None and out.resolve() == video.resolve():
        raise InputError(f"--out and --video are both {out}")
    if out is not None:
        check_result_path(out, options.check_destination(out, sequence))
    if video is not None:
        options.check_destination(video, sequence)


@contextmanager
def _overlay(
    sequence: Sequence, choice: TrackerChoice, video: Path | None, response: bool
) -> Iterator[Callable[[Step], None]]:
    """Give a function that adds a tracked frame to the video, if one is wanted."""
    if video is None:
        yield lambda step: None
        return
    from bandtrack.frame import Frame
    from bandtrack_host.pictures.overlay import FalseColour, draw_overlay, video_file

    colour = FalseColour.fit(Frame.of(sequence.raw(0), sequence.sensor))

    def draw(step: Step) -> None:
        scores = step.response if response else None
        if response and scores is None and step.index == 1:
            note("this tracker and backend keep no response map, so the video shows none")
        picture = colour(Frame.of(step.pixels, sequence.sensor))
        truth = None if sequence.truth is None else sequence.truth[step.index]
        caption = f"frame {sequence.indices[step.index] + 1}"
        if choice.options.get(truth_bands.OPTION):
            caption += " [bands from truth]"
        add(draw_overlay(picture, step.result, truth, scores, caption))

    with video_file(video, sequence.rate) as add:
        yield draw


def _summary(sequence: Sequence, run: Run, protocol: str) -> dict[str, Any]:
    import numpy as np

    from bandtrack.scoring import score

    truth = sequence.truth
    scored = None if truth is None or np.isnan(truth).all() else score(run.boxes, truth, protocol)
    return {
        "sequence": sequence.name,
        "sensor": sequence.sensor and str(sequence.sensor),
        "first_frame": sequence.indices[0] + 1,
        "frames": len(sequence),
        "bands": list(run.bands),
        "fps": run.fps,
        "auc": scored and scored.auc,
        "dp20": scored and scored.dp20,
        "protocol": protocol,
        **run.fabric,
    }


def _print(
    sequence: Sequence,
    choice: TrackerChoice,
    summary: dict[str, Any],
    out: Path | None,
    video: Path | None,
) -> None:
    given = {**choice.changes, **choice.options}
    height, width, bands = sequence.shape
    mosaic = f"from a {sequence.sensor} mosaic" if sequence.sensor else "no mosaic"
    facts = {
        "sequence": f"{summary['sequence']}, {summary['frames']} frames",
        "read as": f"{width}x{height}, {bands} band{'s' * (bands != 1)}, {mosaic}",
        "truth": sequence.truth_file,
        "tracker": ", ".join(
            [choice.tracker, choice.backend, *(f"{k}={v}" for k, v in given.items())]
        ),
        "device": summary.get("device"),
        "bands": ", ".join(map(str, summary["bands"])),
    }
    if summary["fps"] is not None:
        facts["speed"] = f"{summary['fps']:,.1f} frames/s, in update alone"
    if summary.get("cycles_per_frame"):
        facts["core cycles"] = (
            f"{summary['cycles_per_frame']:,.0f} a frame, {summary['startup_cycles']:,} at start-up"
        )
        split = summary["seconds_per_frame"].items()
        facts["time a frame"] = ", ".join(f"{part} {1e3 * time:,.2f} ms" for part, time in split)
    if summary.get("saturated_frames"):
        facts["saturated"] = f"{summary['saturated_frames']} frames"
    if summary["auc"] is not None:
        facts["AUC"] = f"{summary['auc']:.4f} ({summary['protocol'].upper()} protocol)"
        facts["DP@20"] = f"{summary['dp20']:.4f}"
    print_facts({**facts, "boxes": out or "not saved: give --out FILE", "video": video})
