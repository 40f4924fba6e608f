"""Folders that hold a file for each frame, or an image for each band."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from bandtrack.arrays import Array
from bandtrack.errors import InputError
from bandtrack.frame import check_size
from bandtrack.sequences.formats import FRAME_SUFFIXES, open_file
from bandtrack.sequences.source import Hints, Source, reading

_DIGITS = re.compile(r"(\d+)")
# band07, ch7, 550nm, and the CAVE data set's scene_ms_07.
_BAND = re.compile(
    r"(?<![a-z])(?:band|channel|ch|ms)[-_ ]?(\d{1,3})(?!\d)|(\d+(?:\.\d+)?)[-_ ]?nm(?![a-z])"
)


def natural_key(name: str) -> list[int | str]:
    """Sorts 2.jpg before 10.jpg."""
    return [int(part) if i % 2 else part for i, part in enumerate(_DIGITS.split(name.lower()))]


def visible(folder: Path) -> list[Path]:
    """What a folder holds, in natural order, less hidden files and an archiver's litter."""
    with reading(folder):
        paths = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
    return sorted(paths, key=lambda path: natural_key(path.name))


def frame_files(folder: Path) -> list[Path]:
    named = (path for path in visible(folder) if path.suffix.lower() in FRAME_SUFFIXES)
    return [path for path in named if not path.is_dir()]


def open_folder(folder: Path, hints: Hints) -> Source:
    files = frame_files(folder)
    if not files:
        return _open_subfolders(folder, hints)
    files, notes = _without_strays(folder, files)
    stack = _stack_of_bands(files, hints)
    if stack is not None:
        return replace(stack, notes=notes + stack.notes)
    first = open_file(files[0], hints, one_frame=len(files) > 1)
    if len(files) == 1 and first.length > 1:
        return replace(first, notes=notes + first.notes)

    numbers = _numbers([path.stem for path in files])
    # An ENVI frame has a data file too.
    stems = {path.stem for path in files}
    return Source(
        len(files),
        lambda index: open_file(files[index], hints, one_frame=True).read(0),
        files.__getitem__,
        tuple(path for path in visible(folder) if stems & {path.stem, path.name}),
        numbers,
        first.wavelengths,
        notes + first.notes + _gaps(numbers),
    )


def _without_strays(folder: Path, files: list[Path]) -> tuple[list[Path], tuple[str, ...]]:
    """Keep the largest family of names that differ only in their numbers."""
    richest: dict[str, Path] = {}
    for path in sorted(files, key=lambda path: FRAME_SUFFIXES.index(path.suffix.lower())):
        richest.setdefault(path.stem, path)
    families = defaultdict(list)
    for path in files:
        if richest[path.stem] == path:
            families[_DIGITS.sub("#", path.stem.lower())].append(path)
    numbered = sorted((paths for name, paths in families.items() if "#" in name), key=len)
    suffix = next(iter(richest.values())).suffix.lower()
    kept = numbered[-1] if numbered else [path for path in files if path.suffix.lower() == suffix]
    if len(numbered) > 1 and len(numbered[-2]) == len(kept):
        raise InputError(
            f"{folder} holds two series, such as {numbered[-2][0].name} and {kept[0].name}: "
            "put each in a folder of its own"
        )
    strays = sorted(set(files) - set(kept))
    if not strays:
        return kept, ()
    return kept, (f"ignored {len(strays)} file(s) unlike the frames, such as {strays[0].name}",)


def _numbers(names: list[str]) -> tuple[int, ...] | None:
    """The frame numbers, if the names differ in just one number."""
    rows = [[int(digits) for digits in _DIGITS.findall(name)] for name in names]
    columns = list(zip(*rows, strict=False))
    varying = [column for column in columns if len(set(column)) > 1] or columns[-1:]
    return varying[0] if len(varying) == 1 else None


def _gaps(numbers: tuple[int, ...] | None) -> tuple[str, ...]:
    steps = list(pairwise(numbers or ()))
    twice = next((a for a, b in steps if a == b), None)
    if twice is not None:
        raise InputError(f"two files have the frame number {twice}: remove one")
    gaps = [(a, b) for a, b in steps if b > a + 1]
    if not gaps:
        return ()
    return (f"{len(gaps)} gap(s) in the frame numbers, first from {gaps[0][0]} to {gaps[0][1]}",)


def _open_subfolders(folder: Path, hints: Hints) -> Source:
    """A folder for each frame, with an image for each band, or the other way round."""
    inner = [(path, frame_files(path)) for path in visible(folder) if path.is_dir()]
    groups = [_without_strays(path, files)[0] for path, files in inner if files]
    if groups and hints.axes in ("tbhw", "bthw"):
        _check_even(groups)
        by_frame = hints.axes == "tbhw"
        return _from_bands(groups if by_frame else [list(row) for row in zip(*groups, strict=True)])
    stack = _stack_of_bands([path for files in groups for path in files], hints, depth=2)
    if stack is not None:
        return stack
    if not inner:
        raise InputError(f"{folder} holds no frames")
    raise InputError(
        f"{folder} holds no frames, only folders such as {inner[0][0].name}: give one sequence, "
        "or --axes tbhw if each folder is one frame's bands"
    )


def _stack_of_bands(files: list[Path], hints: Hints, depth: int = 1) -> Source | None:
    """Group the files into frames if they are single bands, by --axes or by their names."""
    if len(files) < 2 or hints.mosaic or hints.axes not in (None, "bhw", "tbhw", "bthw"):
        return None
    frames: defaultdict[str, list[tuple[float, Path]]] = defaultdict(list)
    for path in files:
        name = "/".join(path.with_suffix("").parts[-depth:]).lower()
        matches = list(_BAND.finditer(name))
        if matches:
            frames[_BAND.sub("", name)].append((float(matches[-1][1] or matches[-1][2]), path))
    named = sum(map(len, frames.values())) == len(files) and len(frames) < len(files)
    if not (named or hints.axes == "bhw") or not _is_plane(files[0]):
        return None
    if not named:
        return _from_bands([files])
    rows = [sorted(frames[name]) for name in sorted(frames, key=natural_key)]
    groups = [[path for _, path in row] for row in rows]
    _check_even(groups)
    in_nanometres = any(match[2] for match in matches)
    return replace(
        _from_bands(groups),
        wavelengths=tuple(value for value, _ in rows[0]) if in_nanometres else None,
        notes=("read each image as one band, from its name; --axes thw reads them as frames",),
    )


def _is_plane(path: Path) -> bool:
    try:
        with reading(path):
            return open_file(path, Hints(axes="hw"), one_frame=True).length == 1
    except InputError:
        return False


def _check_even(groups: list[list[Path]]) -> None:
    for group in groups:
        if len(group) != len(groups[0]):
            raise InputError(
                f"{groups[0][0]} is one of {len(groups[0])} images, "
                f"but {group[0]} is one of {len(group)}: a band is missing"
            )


def _from_bands(frames: list[list[Path]]) -> Source:
    def band(path: Path) -> Array:
        with reading(path):
            return open_file(path, Hints(axes="hw"), one_frame=True).read(0)

    def read(index: int) -> Array:
        paths = frames[index]
        first = band(paths[0])
        check_size(first.shape[0], first.shape[1], len(paths), str(paths[0].parent))
        cube = np.empty((*first.shape, len(paths)), first.dtype)
        for number, path in enumerate(paths):
            plane = band(path) if number else first
            if (plane.shape, plane.dtype) != (first.shape, first.dtype):
                raise InputError(f"{path} differs in size or depth from {paths[0].name}")
            cube[..., number] = plane
        return cube

    files = tuple(path for paths in frames for path in paths)
    return Source(len(frames), read, lambda index: frames[index][0], files)
