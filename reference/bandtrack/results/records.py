"""Result files: plain x,y,w,h rows, beside a record of the settings that made them.

`ball.txt` holds only boxes, so that any toolkit reads it. `ball.txt.json` is its record, and
`ball.txt.partial` holds the boxes of a run that did not finish.
"""

import hashlib
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from bandtrack.arrays import Floats
from bandtrack.errors import InputError
from bandtrack.output import atomic, check_output
from bandtrack.sequences.boxfile import PARTIAL_MARK, TRUTH_NAME, format_boxes, record_path
from bandtrack.tracker import Result

FORMAT = 1
_RECORD_START = re.compile(rb'\s*\{\s*"format":\s*\d+,\s*"(settings|run)"')
_PARTIAL_START = re.compile(PARTIAL_MARK.encode())


class Record(NamedTuple):
    """`settings` are the same for all sequences of an experiment; `run` is about this one.

    Where the record has them, `run` includes `confidence` and `found` for each row of boxes.
    """

    settings: dict[str, Any]
    run: dict[str, Any]


def partial_path(result: Path) -> Path:
    return result.with_name(f"{result.name}.partial")


def check_result_path(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before tracking starts, a place where the result could not or must not go."""
    inputs = list(inputs)
    check_output(path, inputs)
    if TRUTH_NAME.fullmatch(path.name) and path.exists() and not record_path(path).exists():
        raise InputError(f"will not write over {path}: its name is that of a truth file")
    for beside, start in (record_path(path), _RECORD_START), (partial_path(path), _PARTIAL_START):
        check_output(beside, inputs)
        if beside.exists() and not start.match(beside.read_bytes()):
            raise InputError(f"will not write over {beside}: bandtrack did not make it")


def save_result(
    path: Path,
    boxes: Floats,
    settings: Mapping[str, Any],
    run: Mapping[str, Any],
    results: Collection[Result] = (),
) -> None:
    """Write the boxes of a whole run and their record. Both mappings must suit JSON."""
    lists = per_frame(lambda: results) if results else {}
    write_result(path, [format_boxes(boxes)], settings, run, lists)


def per_frame(results: Callable[[], Iterable[Result]]) -> dict[str, Iterable[object]]:
    """The lists of a record that have a value for each row of boxes."""
    return {
        "confidence": (round(float(result.confidence), 4) for result in results()),
        "found": (bool(result.found) for result in results()),
    }


def write_result(
    path: Path,
    lines: Iterable[str],
    settings: Mapping[str, Any],
    run: Mapping[str, Any],
    lists: Mapping[str, Iterable[object]],
) -> None:
    """As `save_result`, without holding the lines or the lists in memory."""
    # The digest ties the two files together, should the program stop between them.
    with atomic(path) as rows, atomic(record_path(path)) as draft:
        digest = _write_lines(rows, lines)
        record = {"format": FORMAT, "settings": settings, "run": run, "sha256": digest}
        _write_lines(draft, _record_text(record, lists))
    partial_path(path).unlink(missing_ok=True)


def save_partial(path: Path, boxes: Floats, frames: int) -> Path:
    """Keep the boxes of an unfinished run beside `path`, marked so that nothing scores them."""
    return write_partial(path, [format_boxes(boxes)], len(boxes), frames)


def write_partial(path: Path, lines: Iterable[str], done: int, frames: int) -> Path:
    with atomic(partial_path(path)) as draft:
        _write_lines(draft, chain([f"{PARTIAL_MARK}: {done} of {frames} frames\n"], lines))
    return partial_path(path)


def _record_text(record: Mapping[str, Any], lists: Mapping[str, Iterable[object]]) -> Iterator[str]:
    yield json.dumps(record, indent=2).removesuffix("\n}")
    for name, values in lists.items():
        yield f',\n  "{name}": ['
        yield from (", " * bool(index) + json.dumps(value) for index, value in enumerate(values))
        yield "]"
    yield "\n}\n"


def _write_lines(path: Path, lines: Iterable[str]) -> str:
    """Write them, and give their digest."""
    digest = hashlib.sha256()
    with path.open("wb") as file:
        for data in map(str.encode, lines):
            file.write(data)
            digest.update(data)
    return digest.hexdigest()


def load_record(path: Path) -> Record | None:
    """The record of the result at `path`, or None if there is none for these very boxes."""
    try:
        stored = json.loads(record_path(path).read_bytes())
        if stored["format"] > FORMAT:
            raise InputError(f"{record_path(path)} is from a later release of bandtrack")
        if stored["sha256"] != _digest(path.read_bytes()):
            return None
        lists = {name: stored[name] for name in ("confidence", "found") if name in stored}
        return Record(dict(stored["settings"]), dict(stored["run"]) | lists)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _digest(data: bytes) -> str:
    # Git on Windows changes line ends, and that leaves the boxes the same.
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()
