"""Which frames are wanted, and which row of the truth belongs to each."""

import hashlib
import re
from pathlib import Path

import numpy as np

from bandtrack.arrays import Floats, Ints
from bandtrack.errors import InputError
from bandtrack.sequences.boxfile import TRUTH_NAME, Track, only_track, read_text, read_tracks

# Files beside the truth with a flag for each frame, and the flags that mean "not in sight".
ABSENCE_FILES = {
    "out_of_view.txt": "1",  # LaSOT
    "full_occlusion.txt": "1",
    "absence.label": "1",  # GOT-10k
    "cover.label": "0",
}
NO_ROW = -1


def read_truth(path: Path, name: str = "") -> Track:
    """The track in `path`, or that of `name` among several, without the frames flagged absent."""
    tracks = read_tracks(path)
    track = tracks.get(name) or only_track(tracks, path)
    count = len(track.boxes())
    for file in absence_files(path) if count > 1 else ():
        flags = re.findall(r"[^\s,;]+", read_text(file))
        if not count <= len(flags) <= len(track.rows) or not all(map(str.isdecimal, flags)):
            raise InputError(f"{file} should hold a flag for each of {path.name}'s {count} rows")
        track.rows[np.flatnonzero(np.array(flags) == ABSENCE_FILES[file.name])] = np.nan
    return track


def absence_files(truth: Path) -> list[Path]:
    names = ABSENCE_FILES if TRUTH_NAME.fullmatch(truth.name) else ()
    return [path for name in names if (path := truth.with_name(name)).is_file()]


def truth_digest(path: Path | None) -> str | None:
    """What a result's record keeps of its truth file, to know it under another name."""
    if path is None:
        return None
    return hashlib.sha256(" ".join(read_text(path).split()).encode()).hexdigest()[:16]


def frame_range(frames: str | tuple[int, int] | None, length: int) -> range:
    """Indices for `A:B`, the Ath to the Bth of `length` frames. Either end may be left out."""
    if frames is None:
        return range(length)
    text = frames if isinstance(frames, str) else ":".join(map(str, frames))
    match = re.fullmatch(r"\s*(\d{0,12})\s*[:-]\s*(\d{0,12})\s*", text)
    if match is None:
        raise InputError(f"--frames {text}: give the first and last frame as A:B, such as 1:100")
    first, last = int(match[1] or 1), int(match[2] or length)
    if not 1 <= first <= last <= length:
        raise InputError(f"--frames {text}: give A:B in order, from 1 to {length}")
    return range(first - 1, last)


def truth_rows(
    track: Track, path: Path, length: int, numbers: tuple[int, ...] | None, chosen: range
) -> tuple[Ints, tuple[str, ...]]:
    """The row of `track.boxes(length)` for each `chosen` frame, and a note if some are left over.

    `numbers` are those in the names of the `length` frames.
    """
    count, first = len(track.boxes(length)), track.first
    note = f"{path.name} has {count} rows for {length} frame{'s' * (length > 1)}: using the"
    if first is not None and (first > 1 or count != length):
        labels = np.array(
            numbers if numbers and numbers[0] < first + count else range(1, length + 1)
        )
        # Either may count from 0 or from 1.
        rows = (labels - (labels[0] if max(labels[0], first) <= 1 else first))[chosen]
        rows[(rows < 0) | (rows >= count)] = NO_ROW
        if (rows == NO_ROW).all():
            raise InputError(
                f"{path} is for frames {first} to {first + count - 1}, which are not among these: "
                "give --frames A:B, or --truth with another file or none"
            )
        return rows, (f"{note} numbers in its frame column",) * (count != length)
    if count == length:
        return np.array(chosen), ()
    if numbers is not None and numbers[0] == 1 and numbers[-1] <= count:
        which = "first rows" if numbers[-1] == length else "rows with the frames' numbers"
        return np.array(numbers)[chosen] - 1, (f"{note} {which}",)
    if count == len(chosen):
        return np.arange(count), ()
    raise InputError(
        f"{path} has {count} rows, but there are {length} frames: give --frames A:B with exactly "
        "the frames that it covers, or --truth with another file or none"
    )


def take_rows(boxes: Floats, rows: Ints) -> Floats:
    return np.where((rows == NO_ROW)[:, None], np.nan, boxes[rows])
