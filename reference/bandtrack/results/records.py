"""Result files: plain x,y,w,h rows, beside a record of the settings that made them.

`ball.txt` holds only boxes, so that any toolkit reads it. `ball.txt.json` is its record, and
`ball.txt.partial` holds the boxes of a run that did not finish.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from bandtrack.arrays import Floats
from bandtrack.errors import InputError
from bandtrack.output import check_output, write_text
from bandtrack.sequences.boxfile import PARTIAL_MARK, TRUTH_NAME, format_boxes, record_path

FORMAT = 1
_RECORD_START = re.compile(rb'\s*\{\s*"format":\s*\d+,\s*"(settings|run)"')
_PARTIAL_START = re.compile(PARTIAL_MARK.encode())


class Record(NamedTuple):
    """`settings` are the same for all sequences of an experiment; `run` is about this one."""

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
    path: Path, boxes: Floats, settings: Mapping[str, Any], run: Mapping[str, Any]
) -> None:
    """Write the boxes of a whole run and their record. Both mappings must suit JSON."""
    text = format_boxes(boxes)
    record = {"format": FORMAT, "settings": settings, "run": run, "sha256": _digest(text.encode())}
    # The digest ties the two files together, should the program stop between them.
    write_text(record_path(path), json.dumps(record, indent=2) + "\n")
    write_text(path, text)
    partial_path(path).unlink(missing_ok=True)


def save_partial(path: Path, boxes: Floats, frames: int) -> Path:
    """Keep the boxes of an unfinished run beside `path`, marked so that nothing scores them."""
    partial = partial_path(path)
    write_text(partial, f"{PARTIAL_MARK}: {len(boxes)} of {frames} frames\n{format_boxes(boxes)}")
    return partial


def load_record(path: Path) -> Record | None:
    """The record of the result at `path`, or None if there is none for these very boxes."""
    try:
        stored = json.loads(record_path(path).read_bytes())
        if stored["format"] > FORMAT:
            raise InputError(f"{record_path(path)} is from a later release of bandtrack")
        if stored["sha256"] != _digest(path.read_bytes()):
            return None
        return Record(dict(stored["settings"]), dict(stored["run"]))
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _digest(data: bytes) -> str:
    # Git on Windows changes line ends, and that leaves the boxes the same.
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()
