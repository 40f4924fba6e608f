"""UAV123: frames in data_seq/UAV123/car1, and in anno/UAV123 the boxes of car1_1, car1_2, ..."""

import re
from collections.abc import Iterator
from pathlib import Path

from bandtrack.sequences.boxfile import read_boxes
from bandtrack.sequences.folders import visible

# A part starts on the last frame of the one before, but for these, at 30 frames a second.
_LATE_STARTS = {"bird1_2": 775, "bird1_3": 1573, "uav1_3": 2473}


def frames_for(annotations: Path) -> Path | None:
    """The videos that a folder of boxes is for. UAV20L has none of its own."""
    places = (annotations.parent.parent / "data_seq" / n for n in (annotations.name, "UAV123"))
    return next(filter(Path.is_dir, places), None) if annotations.parent.name == "anno" else None


def parts(
    video: Path, annotations: Path | None = None
) -> Iterator[tuple[Path, tuple[int, int] | None]]:
    """Each truth file of a video, with its first and last frame if it is for a part."""
    annotations = annotations or video.parent.parent.with_name("anno") / video.parent.name
    if not annotations.is_dir():
        return
    last, step = 1, 3 if annotations.name.endswith("10fps") else 1
    named = re.compile(rf"{re.escape(video.name)}(?:_(\d))?\.txt")
    for count, path in enumerate((p for p in visible(annotations) if named.fullmatch(p.name)), 1):
        if path.stem != f"{video.name}_{count}":
            # A whole video; or a part after a missing one, which is refused for its length.
            yield path, None
            continue
        first = (_LATE_STARTS[path.stem] - 1) // step + 1 if path.stem in _LATE_STARTS else last
        last = first + len(read_boxes(path)) - 1
        yield path, (first, last)
