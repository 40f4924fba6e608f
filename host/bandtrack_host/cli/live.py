"""`bandtrack live`: track while a page in the browser shows it, and adds and removes targets."""

from __future__ import annotations

from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bandtrack.box import Box
from bandtrack.errors import InputError
from bandtrack_host.cli import options, sources
from bandtrack_host.cli.terminal import note, say
from bandtrack_host.running import truth_bands
from bandtrack_host.running.choice import TrackerChoice

if TYPE_CHECKING:
    from bandtrack.sequences import Sequence
    from bandtrack.streams import Stream
    from bandtrack_host.live.playback import Demo
    from bandtrack_host.live.session import Feed


@click.command("live")
@click.option("--demo", is_flag=True, help="Play a generated clip, in place of SOURCE.")
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="Where to listen. 0.0.0.0 lets other computers in.",
)
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="[default: 8750, if free]")
@click.option("--paused", is_flag=True, help="Wait at the first frame.")
@click.option(
    "--rate",
    type=click.FloatRange(0.01, 1e6),
    metavar="FPS",
    help="Play a file at this rate.  [default: its own, or 25]",
)
@click.option("--out", type=options.PATH, metavar="FILE", help="Write MOTChallenge rows.")
@options.jsonl_option
@options.boxes_option
@options.with_tracker
@sources.with_source(required=False)
def command(
    source: Sequence | Stream | None,
    choice: TrackerChoice,
    demo: bool,
    host: str,
    port: int | None,
    paused: bool,
    rate: float | None,
    out: Path | None,
    jsonl: Path | None,
    boxes: list[Box],
) -> None:
    """Serve a page that shows SOURCE, on which to add and remove targets. Ctrl-C ends it.

    SOURCE is a sequence, a camera's number, a stream's URL, or - with --raw.
    """
    from threading import Lock

    from bandtrack.results.journal import Journal
    from bandtrack.streams import Stream
    from bandtrack_host.live.playback import Demo
    from bandtrack_host.live.server import serving
    from bandtrack_host.live.session import Session
    from bandtrack_host.live.view import View
    from bandtrack_host.running.following import Following

    if demo == (source is not None):
        raise InputError("give a SOURCE or --demo" + ", not both" * demo)
    if choice.options.get(truth_bands.OPTION):
        raise InputError("--bands-from-truth is for `track` and `eval`")
    shown = Demo() if source is None else source
    boxes, choice = sources.check_boxes(shown, boxes), sources.suited(choice, shown)
    sources.check_outputs(shown, out, jsonl)
    settings, saving = choice.settings | options.camera_settings(), Lock()

    def save() -> str | None:
        if out is None or not len(journal):
            return None
        facts = {"sequence": shown.name, "frames": journal.frames, "dropped": feed.dropped}
        with saving:
            journal.save(out, settings, facts)
        return f"the boxes so far are in {out}"

    def tell(reason: str | None = None) -> None:
        if text := "; ".join(filter(None, [reason, save()])):
            note(text)

    with ExitStack() as stack:
        enter = stack.enter_context
        feed, journal = _feed(shown, rate, stack), enter(closing(Journal(several=True)))
        following = Following(enter(choice.open_many(shown.sensor)), journal, boxes)
        if not boxes and not isinstance(shown, Demo):
            _load_kernels(choice, shown)
        # A file with nothing to track would be over before anyone had drawn a box.
        waits = paused or not (boxes or isinstance(shown, Stream))
        session = Session(feed, following, waits, enter(sources.json_lines_to(jsonl)))
        label = f"{choice.tracker}, {choice.backend}" + ", guided" * bool(choice.guide)
        view = View(shown.name, label, shown.shape, shown.sensor, shown.wavelengths)
        stack.callback(tell)
        say(f"open {enter(serving(session, view, host, port, save))}")
        note("Ctrl-C ends it" + "; it waits at the first frame" * waits)
        with suppress(KeyboardInterrupt):
            session.run(on_end=tell)
    if session.failure is not None:
        raise session.failure


def _feed(source: Sequence | Stream | Demo, rate: float | None, stack: ExitStack) -> Feed:
    from bandtrack.streams import Stream
    from bandtrack_host.live.playback import Demo, Playback
    from bandtrack_host.running.following import captures_of

    if isinstance(source, Demo):
        return Playback(source.captures(), rate)
    if isinstance(source, Stream) and not source.recorded:
        if rate is not None:
            raise InputError("--rate is for files: a live source has its own")
        return source
    return Playback(stack.enter_context(captures_of(source)), rate or float(source.rate or 0))


def _load_kernels(choice: TrackerChoice, source: Sequence | Stream) -> None:
    """Loading them at the first drag would take so long that the target would have gone."""
    from bandtrack.streams import Stream

    if choice.backend == "float":
        frame = source.first_frame if isinstance(source, Stream) else source.raw(0)
        height, width, _ = source.shape
        with choice.open(source.sensor) as tracker:
            tracker.init(frame, (width / 2, height / 2, width / 8, height / 8))
            tracker.update(frame)
