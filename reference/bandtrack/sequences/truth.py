"""Which frames are wanted, and which row of the truth belongs to each."""

import re
from pathlib import Path

from bandtrack.arrays import Floats
from bandtrack.errors import InputError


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


def align_truth(
    boxes: Floats, path: Path, length: int, numbers: tuple[int, ...] | None, chosen: range
) -> tuple[Floats, tuple[str, ...]]:
    """The rows for the `chosen` of `length` frames, and a note if rows were left over."""
    rows, span = len(boxes), slice(chosen.start, chosen.stop)
    if rows == length:
        return boxes[span], ()
    if numbers is not None and numbers[0] == 1 and numbers[-1] <= rows:
        which = "first rows" if numbers[-1] == length else "rows with the frames' numbers"
        note = f"{path.name} has {rows} rows for {length} frame{'s' * (length > 1)}"
        return boxes[[number - 1 for number in numbers[span]]], (f"{note}: using the {which}",)
    if rows == len(chosen):
        return boxes, ()
    raise InputError(
        f"{path} has {rows} rows, but there are {length} frames: give --frames A:B with exactly "
        "the frames that it covers, or --truth with another file or none"
    )
