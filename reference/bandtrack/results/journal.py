"""The results of a run as it goes. They are kept on disk, so a run may be of any length."""

import json
import struct
import tempfile
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.box import Box
from bandtrack.results.records import per_frame, write_partial, write_result
from bandtrack.sequences.boxfile import format_box
from bandtrack.tracker import Result

_ROW = struct.Struct("<qq5d?")
_ROWS_AT_ONCE = 1024
_DROPPED = Result.lost(Box(*[np.nan] * 4))


class Entry(NamedTuple):
    frame: int
    target: int
    result: Result


def json_lines(frame: int, results: Mapping[int, Result]) -> str:
    """A line of JSON for each target in a frame."""
    lines = (
        {
            "frame": frame,
            "target": target,
            "box": [round(float(value), 4) for value in result.box],
            "confidence": round(float(result.confidence), 4),
            "found": bool(result.found),
        }
        for target, result in results.items()
    )
    return "".join(json.dumps(line) + "\n" for line in lines)


class Journal:
    """One thread may add to it while others read.

    Its text is MOTChallenge rows if it is for `several` targets. Otherwise it is an x,y,w,h row
    a frame, with NaN for a frame that was dropped, so that rows and frames keep in step.
    """

    def __init__(self, several: bool) -> None:
        self._several, self._lock = several, threading.Lock()
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._rows, self._frame = 0, 0
        self.frames = 0
        self.lost = 0  # the results whose target was not found

    def add(self, frame: int, results: Mapping[int, Result]) -> None:
        rows = (_ROW.pack(frame, n, *r.box, r.confidence, r.found) for n, r in results.items())
        with self._lock:
            self._file.seek(self._rows * _ROW.size)
            self._file.write(b"".join(rows))
            self._rows += len(results)
            self.frames += frame != self._frame
            self._frame = frame
            self.lost += sum(not result.found for result in results.values())

    def __len__(self) -> int:
        return self._rows

    def close(self) -> None:
        self._file.close()

    @property
    def boxes(self) -> Floats:
        return np.array([entry.result.box for entry in self._entries(len(self))]).reshape(-1, 4)

    def lines(self) -> Iterator[str]:
        return map(self._line, self._entries(len(self)))

    def save(self, path: Path, settings: Mapping[str, Any], run: Mapping[str, Any]) -> None:
        """Write the rows so far as a result file, with its record."""
        rows = len(self)
        lists = per_frame(lambda: (entry.result for entry in self._entries(rows)))
        write_result(path, map(self._line, self._entries(rows)), settings, run, lists)

    def save_partial(self, path: Path, frames: int) -> Path:
        return write_partial(path, self.lines(), self.frames, frames)

    def _line(self, entry: Entry) -> str:
        box = format_box(entry.result.box)
        if not self._several:
            return f"{box}\n"
        return f"{entry.frame},{entry.target},{box},{entry.result.confidence:.4f},-1,-1,-1\n"

    def _entries(self, rows: int) -> Iterator[Entry]:
        last = None
        for start in range(0, rows, _ROWS_AT_ONCE):
            with self._lock:
                self._file.seek(start * _ROW.size)
                block = self._file.read(min(rows - start, _ROWS_AT_ONCE) * _ROW.size)
            for frame, target, *box, confidence, found in _ROW.iter_unpack(block):
                if last is not None and not self._several:
                    yield from (Entry(gap, target, _DROPPED) for gap in range(last + 1, frame))
                yield Entry(frame, target, Result(Box(*box), confidence, found))
                last = frame
