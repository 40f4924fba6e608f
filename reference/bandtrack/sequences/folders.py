"""Folders that hold a file for each frame, or an image for each band."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from bandtrack.arrays import Array
from bandtrack.errors import InputError
from bandtrack.frame import check_size
from bandtrack.sequences import names
from bandtrack.sequences.formats import FRAME_SUFFIXES, open_file, read_frame
from bandtrack.sequences.source import Hints, Source, reading


def visible(folder: Path) -> list[Path]:
    """What a folder holds, in natural order, less hidden files and an archiver's litter."""
    with reading(folder):
        paths = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
    return sorted(paths, key=lambda path: names.natural_key(path.name))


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

    numbers = names.frame_numbers(files)
    # An ENVI frame has a data file too.
    stems = {path.stem for path in files}
    return Source(
        len(files),
        lambda index: open_file(files[index], hints, one_frame=True).read(0),
        files.__getitem__,
        tuple(path for path in visible(folder) if stems & {path.stem, path.name}),
        numbers,
        first.wavelengths,
        notes + first.notes + names.gaps(numbers),
    )


def _without_strays(folder: Path, files: list[Path]) -> tuple[list[Path], tuple[str, ...]]:
    """Keep the largest family of names that differ only in their numbers."""
    richest: dict[str, Path] = {}
    for path in sorted(files, key=lambda path: FRAME_SUFFIXES.index(path.suffix.lower())):
        richest.setdefault(path.stem, path)
    families = defaultdict(list)
    for path in files:
        if richest[path.stem] == path:
            families[names.family(path)].append(path)
    numbered = sorted((paths for name, paths in families.items() if "#" in name), key=len)
    suffix = next(iter(richest.values())).suffix.lower()
    kept = numbered[-1] if numbered else [path for path in files if path.suffix.lower() == suffix]
    # One lens or camera of several may have dropped a few frames.
    if len(numbered) > 1 and len(numbered[-2]) > 0.7 * len(kept):
        raise InputError(
            f"{folder} holds two series, such as {numbered[-2][0].name} and {kept[0].name}: "
            "put each in a folder of its own, and give --axes bthw if they are bands"
        )
    # DJI's multi-lens cameras number a colour picture among each capture's bands.
    lenses = [path for path in kept if path.suffix.lower() not in (".jpg", ".jpeg")]
    kept = names.in_order(lenses if lenses and names.named_bands(lenses, 1)[0] else kept)
    strays = sorted(set(files) - set(kept))
    if not strays:
        return kept, ()
    return kept, (f"ignored {len(strays)} file(s) unlike the frames, such as {strays[0].name}",)


def _open_subfolders(folder: Path, hints: Hints) -> Source:
    """A folder for each frame, with an image for each band, or the other way round."""
    inner = [(path, frame_files(path)) for path in visible(folder) if path.is_dir()]
    groups = [_without_strays(path, files)[0] for path, files in inner if files]
    if groups and hints.axes in ("tbhw", "bthw"):
        return _from_table(groups, hints)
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
    groups, wavelengths = names.named_bands(files, depth)
    table = names.grid(files) if depth == 1 else []
    if not (groups or table or hints.axes == "bhw") or not _is_plane(files[0]):
        return None
    if groups:
        note = "read each image as one band, from its name; --axes thw reads them as frames"
        stack = _from_table(groups, Hints("tbhw"))
        return replace(stack, wavelengths=wavelengths, notes=(note,))
    if hints.axes is None:
        raise InputError(
            f"two numbers count through the names in {files[0].parent}, {files[0].name} to "
            f"{files[-1].name}: give --axes tbhw if the second is the band, bthw if the first is, "
            "or thw if each image is a frame"
        )
    return _from_table(table, hints) if hints.axes != "bhw" else _from_bands([files])


def _is_plane(path: Path) -> bool:
    try:
        return open_file(path, Hints(axes="hw"), one_frame=True).length == 1
    except InputError:
        return False


def _from_table(groups: list[list[Path]], hints: Hints) -> Source:
    """Each group is a frame's bands or, for `bthw`, a band's frames."""
    for group in groups:
        if len(group) != len(groups[0]):
            raise InputError(
                f"{groups[0][0]} is one of {len(groups[0])} images, "
                f"but {group[0]} is one of {len(group)}: a band is missing"
            )
    by_band = hints.axes == "bthw"
    return _from_bands([list(row) for row in zip(*groups, strict=True)] if by_band else groups)


def _from_bands(frames: list[list[Path]]) -> Source:
    def read(index: int) -> Array:
        paths = frames[index]
        first = read_frame(paths[0], "hw")
        check_size(first.shape[0], first.shape[1], len(paths), str(paths[0].parent))
        cube = np.empty((*first.shape, len(paths)), first.dtype)
        for number, path in enumerate(paths):
            plane = read_frame(path, "hw") if number else first
            if (plane.shape, plane.dtype) != (first.shape, first.dtype):
                raise InputError(f"{path} differs in size or depth from {paths[0].name}")
            cube[..., number] = plane
        return cube

    files = tuple(path for paths in frames for path in paths)
    return Source(len(frames), read, lambda index: frames[index][0], files)
