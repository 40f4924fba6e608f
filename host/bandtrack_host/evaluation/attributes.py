"""What makes a sequence hard, as the benchmarks' files say it."""

import re
from pathlib import Path

import numpy as np

from bandtrack.arrays import Array
from bandtrack.datasets.discovery import annotation
from bandtrack.errors import InputError
from bandtrack.sequences.boxfile import read_text
from bandtrack.sequences.folders import visible
from bandtrack.sequences.truth import ABSENCE_FILES

_OTB = (
    "illumination variation, out-of-plane rotation, scale variation, occlusion, deformation, "
    "motion blur, fast motion, in-plane rotation, out of view, background clutter, low resolution"
)
_PTB_TIR = (
    "deformation, occlusion, scale variation, background clutter, low resolution, fast motion, "
    "motion blur, out of view, intensity variation, thermal crossover"
)
_LSOTB_TIR = (
    "deformation, occlusion, distractor, background clutter, out of view, scale variation, "
    "fast motion, motion blur, thermal crossover, intensity variation, low resolution, "
    "aspect ratio variation, vehicle-mounted, drone-mounted, surveillance, hand-held"
)
_UAV123 = (
    "scale variation, aspect ratio change, low resolution, fast motion, full occlusion, "
    "partial occlusion, out of view, background clutter, illumination variation, "
    "viewpoint change, camera motion, similar object"
)
# The toolkits store a row of flags without names. Its length tells which toolkit wrote it.
_FLAG_NAMES = {
    text.count(",") + 1: text.split(", ") for text in (_OTB, _PTB_TIR, _LSOTB_TIR, _UAV123)
}
_LISTS = ("attrs.txt", "attributes.txt")
_FRAME_TAGS = (".tag", ".label")


def read_attributes(folder: Path, name: str, truth: Path, rows: range) -> dict[str, Array]:
    """For each attribute, the frames that have it. VOT tags single frames; the others, all."""
    found: dict[str, Array] = {}
    inside = visible(folder) if folder.is_dir() else []
    lists = [path for path in inside if path.name.lower() in _LISTS]
    flags = (annotation(folder, "att", f"{one}.txt") for one in (name, name.replace(".", "-")))
    if (beside := truth.parent / "att" / truth.name).is_file():
        lists.append(beside)
    for path in [*lists, *filter(None, flags)]:
        found |= {attribute: np.ones(len(rows), bool) for attribute in _names(path)}
    for path in inside:
        if path.suffix.lower() in _FRAME_TAGS and path.name not in ABSENCE_FILES:
            tags = read_text(path).split()
            if set(tags) - {"0", "1"}:
                raise InputError(f"{path} should hold a 0 or 1 for each frame")
            # VOT leaves out the zeros at the end.
            frames = np.array([row < len(tags) and tags[row] == "1" for row in rows])
            if frames.any():
                found[_plain(path.stem)] = frames
    return found


def _names(path: Path) -> list[str]:
    text = read_text(path).strip()
    flags = re.findall(r"[^\s,;]+", text)
    if set(flags) <= {"0", "1"}:
        names = _FLAG_NAMES.get(len(flags)) or [f"attribute {i + 1}" for i in range(len(flags))]
        return [name for name, flag in zip(names, flags, strict=True) if flag == "1"]
    return list(filter(None, map(_plain, re.split(r"[,;\t\r\n]", text))))


def _plain(name: str) -> str:
    return " ".join(name.lower().replace("_", " ").replace('"', " ").split())
