"""Finding the sequences under a folder, in the layouts of HOT, OTB, VOT, PTB-TIR and LSOTB-TIR."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from bandtrack.errors import InputError, some
from bandtrack.sequences.boxfile import BOX_SUFFIXES, read_boxes
from bandtrack.sequences.folders import visible
from bandtrack.sequences.formats import FRAME_SUFFIXES, VIDEO_SUFFIXES
from bandtrack.sequences.layout import CAMERA_FOLDER, Layout, find_layout, truth_endings

MAX_DEPTH = 6  # real sets need four levels; a whole disk given by mistake is not searched
# Where the OTB, LSOTB-TIR and PTB-TIR toolkits keep boxes and attributes, beside the sequences.
ANNOTATION_FOLDERS = ("anno", "tiranno")
_OTHER_VIEW = re.compile(r"(.*[-_])?(false[-_]?colou?r|rgb)([-_].*)?", re.I)
NAMED_TRUTH = re.compile(r"[-_](gt|groundtruth(_rect)?)$", re.I)
# OTB's truth covers only these frames of these videos, and no file says so.
_OTB_SPANS = {
    "david": (300, 770),
    "diving": (1, 215),
    "football1": (1, 74),
    "freeman3": (1, 460),
    "freeman4": (1, 283),
}


@dataclass(frozen=True)
class Entry:
    """One target in one video. `path` is None for a truth file that comes without frames."""

    name: str
    path: Path | None
    # None if the folder could not be read; opening it then says why.
    truth: Path | None
    false_colour: Path | None = None

    @property
    def covered(self) -> tuple[int, int] | None:
        """The first and last frame that the truth is for, where that is not all of them."""
        span = _OTB_SPANS.get(self.path.name.lower()) if self.path else None
        if span is None or self.path is None or self.truth is None:
            return None
        whole = len(list(self.path.glob("img/*"))) >= span[1]
        return span if whole and len(read_boxes(self.truth)) == span[1] - span[0] + 1 else None


def find_entries(root: Path, skip: Path | None = None) -> tuple[list[Entry], list[str]]:
    """The sequences at or under `root`, with distinct names, and notes on what is left out."""
    if not root.exists():
        raise InputError(f"{root} does not exist")
    root = Path(os.path.abspath(root))  # noqa: PTH100 (resolving would lose the names of links)
    walk = _Walk({skip.resolve()} - {root.resolve()} if skip else set())
    entries = list(walk.folder(root, 0) if root.is_dir() else _single_file(root))
    if not entries and root.is_dir() and not walk.untruthed:
        entries = list(map(loose_entry, loose_truths(root)))
    if not entries:
        raise InputError(f"{root} holds no sequence with a truth file, such as groundtruth.txt")
    notes = []
    if walk.untruthed:
        notes.append(f"left out for want of a truth file: {some(walk.untruthed)}")
    return _distinct(entries, root), notes


def box_files(folder: Path) -> list[Path]:
    named = (path for path in visible(folder) if path.suffix.lower() in BOX_SUFFIXES)
    return [path for path in named if path.is_file()]


def loose_truths(folder: Path) -> list[Path]:
    """Truth files without frames. ball_gt.txt wins over ball.txt, which may be a result."""
    files = sorted(box_files(folder), key=lambda path: bool(NAMED_TRUTH.search(path.stem)))
    return list({loose_entry(path).name.lower(): path for path in files}.values())


def loose_entry(truth: Path) -> Entry:
    return Entry(NAMED_TRUTH.sub("", truth.stem), None, truth)


def annotation(sequence: Path, *parts: str) -> Path | None:
    """A toolkit's file for this sequence, such as anno/att/<name>.txt, in any letter case."""
    for base in list(sequence.parents)[:2]:
        for folder in ANNOTATION_FOLDERS:
            for name in (parts[-1], parts[-1].lower()):
                if (path := base.joinpath(folder, *parts[:-1], name)).is_file():
                    return path
    return None


class _Walk:
    def __init__(self, skipped: set[Path]) -> None:
        self._seen = skipped
        self.untruthed: list[str] = []

    def folder(self, folder: Path, depth: int) -> Iterator[Entry]:
        if folder.resolve() in self._seen or depth > MAX_DEPTH:
            return
        self._seen.add(folder.resolve())
        try:
            inside = visible(folder)
        except InputError:
            yield Entry(folder.name, folder, None)
            return
        files, layout = list(_files_with_truth(inside)), _layout(folder)
        yield from files
        if not files and layout is not None and not _holds_sequences(inside, layout.frames):
            # A folder called "color" that the walk came to is a sequence of that name.
            found = self._targets(folder, replace(layout, name=folder.name) if depth else layout)
            yield from found
            # Without truth it may be a data set with stray pictures, unless it has a frame folder.
            if found or (layout.frames.is_dir() and layout.frames != folder and layout.has_frames):
                return
        cameras = any(CAMERA_FOLDER.fullmatch(path.name) for path in inside)
        for path in inside:
            if path.is_dir() and not (cameras and _OTHER_VIEW.fullmatch(path.name)):
                yield from self.folder(path, depth + 1)

    def _targets(self, folder: Path, layout: Layout) -> list[Entry]:
        has_frames = layout.has_frames
        truths = [path for path in layout.truths if has_frames or not NAMED_TRUTH.search(path.stem)]
        if not truths and has_frames:
            truths = list(filter(None, [annotation(folder, f"{layout.name}.txt")]))
            if not truths and layout.name not in self.untruthed:
                self.untruthed.append(layout.name)
        camera = next(
            (path for path in list(folder.parents)[:2] if CAMERA_FOLDER.fullmatch(path.name)), None
        )
        # The later HOT sets use one name under several cameras, and tell results apart this way.
        name = f"{camera.name[4:].lower()}-{layout.name}" if camera else layout.name
        colour = _false_colour(layout.frames, folder, camera)
        return [
            Entry(f"{name}.{number}" if len(truths) > 1 else name, folder, truth, colour)
            for number, truth in enumerate(truths, 1)
        ]


def _layout(folder: Path) -> Layout | None:
    """None for a folder that cannot be one sequence, such as one of several videos."""
    try:
        return find_layout(folder)
    except InputError:
        return None


def _holds_sequences(inside: list[Path], frames: Path) -> bool:
    """Tell a sequence from a data set that has one called "color", or called as itself."""
    if any(path.name.lower().startswith("groundtruth") and path.is_file() for path in inside):
        return False
    folders = (path for path in inside if path.is_dir() and path not in (frames, *frames.parents))
    rivals = (_layout(path) for path in folders if not _OTHER_VIEW.fullmatch(path.name))
    return any(layout is not None and layout.truths for layout in rivals)


def _single_file(path: Path) -> Iterator[Entry]:
    return (Entry(path.stem, path, truth) for truth in find_layout(path).truths[:1])


def _files_with_truth(inside: list[Path]) -> Iterator[Entry]:
    """Videos and stacks that each have a truth of their own name: clip.mp4 and clip_gt.txt."""
    names = {path.name for path in inside}
    for path in inside:
        # Beside a picture, only a name that says so is a truth.
        endings = truth_endings(path)[: None if path.suffix.lower() in VIDEO_SUFFIXES else 2]
        readable = path.suffix.lower() in (*VIDEO_SUFFIXES, *FRAME_SUFFIXES)
        if readable and any(path.stem + ending in names for ending in endings):
            yield from _single_file(path)


def _false_colour(frames: Path, folder: Path, camera: Path | None) -> Path | None:
    spectral = camera or frames
    if not spectral.name.lower().startswith("hsi"):
        return None
    for path in visible(spectral.parent):
        if path.name.lower() == f"{spectral.name.lower()}-falsecolor":
            twin = path / folder.relative_to(camera) if camera else path
            return twin if twin.is_dir() else None
    return None


def _distinct(entries: list[Entry], root: Path) -> list[Entry]:
    """Put the folders before a name that occurs twice, as in train-ball and test-ball."""
    counts = Counter(entry.name.lower() for entry in entries)
    named: dict[str, Entry] = {}
    for entry in entries:
        if counts[entry.name.lower()] > 1 and entry.path is not None:
            folders = entry.path.relative_to(root).parts[:-1]
            entry = replace(entry, name="-".join([*folders, entry.name]))
        first = named.setdefault(entry.name.lower(), entry)
        if first is not entry:
            raise InputError(
                f"{first.path or first.truth} and {entry.path or entry.truth} would share "
                f"the result file {entry.name}.txt: rename one"
            )
    return list(named.values())
