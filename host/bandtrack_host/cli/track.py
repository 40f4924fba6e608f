"""`bandtrack track`: one tracker over one sequence, camera, stream or pipe."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bandtrack.box import Box
from bandtrack.errors import BandtrackError, InputError
from bandtrack_host.cli import options, sources
from bandtrack_host.cli.terminal import note, print_facts, print_json, progress
from bandtrack_host.running import truth_bands
from bandtrack_host.running.choice import TrackerChoice

if TYPE_CHECKING:
    from bandtrack.sequences import Sequence
    from bandtrack.streams import Stream
    from bandtrack_host.running.following import Following


@click.command("track")
@click.option(
    "--out",
    type=options.PATH,
    metavar="FILE",
    help="Write an x,y,w,h row a frame; for several targets, MOTChallenge rows.",
)
@options.jsonl_option
@options.boxes_option
@options.with_tracker
@sources.with_source()
@click.option("--video", type=options.PATH, metavar="FILE", help="Write an .mp4 or .avi overlay.")
@click.option("--response", is_flag=True, help="Show the response map in the video.")
@options.protocol_option
@options.json_option
def command(
    source: Sequence | Stream,
    choice: TrackerChoice,
    out: Path | None,
    jsonl: Path | None,
    boxes: list[Box],
    video: Path | None,
    response: bool,
    protocol: str | None,
    as_json: bool,
) -> None:
    """Track targets through SOURCE, and score the boxes if there is a truth file.

    SOURCE is a sequence, a camera's number, a stream's URL, or - with --raw.
    """
    from bandtrack.results.journal import Journal
    from bandtrack.sequences import Sequence
    from bandtrack_host.running.following import Following, captures_of

    boxes, choice = _first_boxes(source, boxes, choice), sources.suited(choice, source)
    if response and video is None:
        raise InputError("--response draws on the video: give --video FILE too")
    if as_json and str(jsonl) == "-":
        raise InputError("--json and --jsonl - both want stdout: give --jsonl a file")
    sources.check_outputs(source, out, jsonl, video)
    length = len(source) if isinstance(source, Sequence) else None
    settings, stop, saved = choice.settings | options.camera_settings(), None, False
    with closing(Journal(several=len(boxes) > 1)) as journal:
        try:
            with ExitStack() as stack:
                enter = stack.enter_context
                draw = enter(_overlay(source, choice, video, response))
                captures, write = enter(captures_of(source)), enter(sources.json_lines_to(jsonl))
                targets = enter(truth_bands.settle_bands(choice, source).open_many(source.sensor))
                run = Following(targets, journal, boxes)
                try:
                    with progress(source.name, length) as advance:
                        for capture in captures:
                            run.step(capture)
                            write(capture.number, run.results)
                            draw(run)
                            advance()
                except (BandtrackError, OSError, KeyboardInterrupt) as error:
                    # A live source has no length to fall short of, so what it gave is the result.
                    if length is not None or not len(journal):
                        raise
                    stop = error
                summary = _summary(source, choice, run, protocol, stop)
                if out is not None:
                    journal.save(out, settings, summary | _known(source))
                    saved = True
        except BaseException as error:
            if out is not None and len(journal) and not saved:
                _keep(error, len(journal), journal.save_partial(out, length or journal.frames))
            raise
        _print(source, choice, summary, out, video)
        if as_json:
            print_json({**settings, **summary, "out": out, "video": video})
        if stop is not None:
            if out is not None:
                _keep(stop, len(journal), out)
            raise stop


def _first_boxes(source: Sequence | Stream, given: list[Box], choice: TrackerChoice) -> list[Box]:
    from bandtrack.sequences import Sequence
    from bandtrack_host.running.run import starting_box

    if len(given) > 1 and choice.options.get(truth_bands.OPTION):
        raise InputError("--bands-from-truth is for the truth's one target, not for several")
    if given:
        return sources.check_boxes(source, given)
    if isinstance(source, Sequence):
        return [starting_box(source)]
    raise InputError(f"give --box x,y,w,h, or draw one on {source.name} with `bandtrack live`")


def _keep(error: BaseException, boxes: int, path: Path) -> None:
    """Say where the boxes of a run that stopped are: within the error's line, if it has one."""
    kept = f"the {boxes} boxes so far are in {path}"
    if isinstance(error, InputError):
        raise InputError(f"{error}; {kept}") from error
    note(kept)


@contextmanager
def _overlay(
    source: Sequence | Stream, choice: TrackerChoice, video: Path | None, response: bool
) -> Iterator[Callable[[Following], None]]:
    """Give a function that adds the latest frame to the video, if one is wanted."""
    if video is None:
        yield lambda run: None
        return
    from fractions import Fraction

    from bandtrack.drawing import FalseColour, draw_overlay
    from bandtrack.frame import Frame
    from bandtrack_host.pictures.video import video_file

    colour, truths = None, getattr(source, "truth", None)

    def draw(run: Following) -> None:
        nonlocal colour
        assert run.latest is not None
        index, frame = run.journal.frames - 1, Frame.of(run.latest.pixels, source.sensor)
        colour = colour or FalseColour.fit(frame)
        trackers = run.targets.trackers.values() if response and index else []
        maps = [scores for one in trackers if (scores := one.response) is not None]
        if response and not maps and index == 1:
            note("this tracker and backend keep no response map, so the video shows none")
        caption = f"frame {run.latest.number}"
        if choice.options.get(truth_bands.OPTION):
            caption += " [bands from truth]"
        shown = run.results if len(run.results) > 1 else run.results[1]
        add(
            draw_overlay(
                colour(frame), shown, None if truths is None else truths[index], maps, caption
            )
        )

    with video_file(video, Fraction(source.rate) if source.rate else None) as add:
        yield draw


def _summary(
    source: Sequence | Stream,
    choice: TrackerChoice,
    run: Following,
    protocol: str | None,
    stop: BaseException | None,
) -> dict[str, Any]:
    import numpy as np

    from bandtrack.scoring import default_protocol, score
    from bandtrack.sequences import Sequence
    from bandtrack_host.running.run import fabric_facts

    usual = source.protocol if isinstance(source, Sequence) else default_protocol(source.shape[2])
    trackers, protocol = run.targets.trackers, protocol or usual
    bands = {number: list(map(int, one.bands)) for number, one in trackers.items()}
    first, scored, more = 1, None, dict[str, Any]()
    if not isinstance(source, Sequence):
        ended = "the source ended" if stop is None else str(stop) or "interrupted"
        more = {"dropped": source.dropped, "ended": ended}
    else:
        first, truth = source.indices[0] + 1, source.truth_for(protocol)
        if len(trackers) == 1 and truth is not None and not np.isnan(truth).all():
            scored = score(run.journal.boxes, truth, protocol)
    if len(trackers) > 1:
        more |= {"targets": len(trackers), "target_bands": bands}
    return {
        "sequence": source.name,
        "sensor": source.sensor and str(source.sensor),
        "size": source.shape[1::-1],
        "first_frame": first,
        "frames": run.journal.frames,
        "lost": run.journal.lost,
        "bands": bands[1],
        "fps": run.fps,
        "auc": scored and scored.auc,
        "dp20": scored and scored.dp20,
        "protocol": protocol,
        **more,
        **(fabric_facts(run.targets) if choice.backend == "fpga" else {}),
    }


def _known(source: Sequence | Stream) -> dict[str, Any]:
    """What `score` needs, to find the same frames and truth again."""
    from bandtrack.sequences.truth import truth_digest

    return {"truth": truth_digest(getattr(source, "truth_file", None)), **options.array_options()}


def _print(
    source: Sequence | Stream,
    choice: TrackerChoice,
    summary: dict[str, Any],
    out: Path | None,
    video: Path | None,
) -> None:
    given = {**choice.changes, **choice.options}
    height, width, bands = source.shape
    mosaic = f"from a {source.sensor} mosaic" if source.sensor else "no mosaic"
    each_target = summary.get("target_bands", {1: summary["bands"]})
    facts = {
        "sequence": f"{summary['sequence']}, {summary['frames']} frames",
        "read as": f"{width}x{height}, {bands} band{'s' * (bands != 1)}, {mosaic}",
        "truth": getattr(source, "truth_file", None),
        "tracker": ", ".join(
            [choice.tracker, choice.backend, *(f"{k}={v}" for k, v in given.items())]
        ),
        "guide": choice.guide and f"{choice.guide}{', beside the tracker' * choice.live}",
        "device": summary.get("device"),
        "targets": summary.get("targets"),
        "bands": "; ".join(", ".join(map(str, bands)) for bands in each_target.values()),
        "not found": f"in {summary['lost']} results" if summary["lost"] else None,
        "dropped": summary.get("dropped"),
        "ended": summary.get("ended"),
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
