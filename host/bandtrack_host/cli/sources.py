"""SOURCE, for the commands that take live frames as well as files, and what they write."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bandtrack.box import Box
from bandtrack.errors import InputError
from bandtrack_host.cli import options
from bandtrack_host.cli.terminal import note
from bandtrack_host.running.choice import TrackerChoice

if TYPE_CHECKING:
    from bandtrack.sequences import Sequence
    from bandtrack.streams import Stream
    from bandtrack.tracker import Result
    from bandtrack_host.live.playback import Demo

_FOR_FILES = ("frames", "truth", "axes", "variable")
_raw_option = click.option(
    "--raw", metavar="WxH:TYPE", help="SOURCE has raw frames, such as 2048x1024:uint16; - is stdin."
)
_timeout_option = click.option(
    "--timeout",
    type=float,
    metavar="SECONDS",
    help="Give up on a silent source.  [default: 10; a pipe is waited for]",
)


def with_source(required: bool = True) -> Callable[[options.Command], options.Command]:
    """Add SOURCE and its options. The command gets `source`: a Sequence, a Stream or None."""

    def decorate(command: options.Command) -> options.Command:
        @functools.wraps(command)
        def wrapper(source: str | None, **values: Any) -> Any:
            names = (*_FOR_FILES, "sensor", "camera", "raw", "timeout")
            reading = {name: values.pop(name) for name in names}
            with nullcontext() if source is None else _opened(source, **reading) as opened:
                return command(source=opened, **values)

        return options.stack(
            wrapper,
            click.argument("source", required=required),
            *(options.frames_option, options.sensor_option, options.truth_option),
            *(options.axes_option, options.variable_option, _raw_option, _timeout_option),
        )

    return decorate


@contextmanager
def _opened(
    source: str, raw: str | None, timeout: float | None, **reading: Any
) -> Iterator[Sequence | Stream]:
    from bandtrack.streams import is_live, open_stream

    path = options.PATH.convert(source, None, None)
    if raw is None and not is_live(source):
        yield options.open_noting(path, **reading)
        return
    for name in _FOR_FILES:
        if reading.pop(name) is not None:
            raise InputError(f"--{name} is for files, not for live or raw frames")
    if source == "-" and sys.stdin.isatty():
        raise InputError("- reads frames from a pipe, but stdin is a terminal")
    named = source if is_live(source) else path
    with open_stream(named, raw=raw, timeout=timeout, **reading) as stream:
        for text in stream.notes:
            note(text)
        yield stream


def suited(choice: TrackerChoice, source: Sequence | Stream | Demo) -> TrackerChoice:
    """The choice, told whether its source is live."""
    from bandtrack.streams import Stream

    return replace(choice, live=isinstance(source, Stream) and not source.recorded)


def check_outputs(
    source: Sequence | Stream | Demo,
    out: Path | None,
    jsonl: Path | None,
    video: Path | None = None,
) -> None:
    """Refuse, before tracking starts, files that cannot or must not be written."""
    from bandtrack.results.records import check_result_path, partial_path
    from bandtrack.sequences.boxfile import TRUTH_NAME, record_path

    lines = None if jsonl is None or _is_stream(jsonl) else jsonl
    named = [("--out", out), ("--jsonl", lines), ("--video", video)]
    if out is not None:
        check_result_path(out, options.check_destination(out, source))
        named += [("the record of --out", beside(out)) for beside in (record_path, partial_path)]
    for (one, path), (other, second) in combinations(named, 2):
        if path is not None and second is not None and path.resolve() == second.resolve():
            raise InputError(f"{one} and {other} are both {path}")
    for path in filter(None, [lines, video]):
        options.check_destination(path, source)
    if lines is not None and lines.exists() and TRUTH_NAME.fullmatch(lines.name):
        raise InputError(f"will not write over {lines}: its name is that of a truth file")


def check_boxes(source: Sequence | Stream | Demo, boxes: list[Box]) -> list[Box]:
    """The given first boxes, or else the truth's, or else none."""
    from bandtrack_host.running.run import checked_box

    known = getattr(source, "first_box", None)
    return [checked_box(box, source.shape) for box in boxes or filter(None, [known])]


@contextmanager
def json_lines_to(path: Path | None) -> Iterator[Callable[[int, Mapping[int, Result]], None]]:
    """Give a function that writes a frame's results at once. An old file lasts until then."""
    from bandtrack.results.journal import json_lines

    def write(frame: int, results: Mapping[int, Result]) -> None:
        if path is not None:
            file.write(json_lines(frame, results))
            file.flush()

    with click.open_file(str(path or "-"), "w", lazy=True) as file:
        yield write


def _is_stream(path: Path) -> bool:
    return str(path) == "-" or path.is_fifo() or path.is_char_device()
