"""Finding the sequences under a folder, each with its truth and a name of its own."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image

from bandtrack.datasets import uav123
from bandtrack.errors import InputError
from bandtrack.sequences.boxfile import BOX_SUFFIXES, read_boxes
from bandtrack.sequences.folders import visible
from bandtrack.sequences.formats import FRAME_SUFFIXES, VIDEO_SUFFIXES
from bandtrack.sequences.hot import View, false_colour_twin, view_around, views_in
from bandtrack.sequences.layout import Layout, find_layout, truth_endings

MAX_DEPTH = 6  # real sets need up to five levels; a whole disk given by mistake is not searched
# Where the OTB, LSOTB-TIR and PTB-TIR toolkits keep boxes and attributes, beside the sequences.
ANNOTATION_FOLDERS = ("anno", "tiranno")
_OTHER_VIEW = re.compile(r"(.*[-_])?(false[-_]?colou?r|rgb)([-_].*)?", re.I)
NAMED_TRUTH = re.compile(r"[-_](gt|groundtruth(_rect)?)$", re.I)
CAMERA_PREFIX = re.compile(r"^(vis|nir|rednir)-")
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
    # Which of the later HOT challenges' cameras took it.
    camera: str | None = None
    # The first and last frame, if it is a part of its video.
    part: tuple[int, int] | None = None

    @property
    def covered(self) -> tuple[int, int] | None:
        """The first and last frame that the truth is for, where that is not all of them."""
        span = _OTB_SPANS.get(self.path.name.lower()) if self.path else None
        if span is None or self.path is None or self.truth is None:
            return self.part
        whole = len(list(self.path.glob("img/*"))) >= span[1]
        return span if whole and len(read_boxes(self.truth)) == span[1] - span[0] + 1 else None


def find_entries(root: Path, skip: Path | None = None) -> tuple[list[Entry], list[str]]:
    """The sequences at or under `root`, with distinct names, and those that lack a truth."""
    if not root.exists():
        raise InputError(f"{root} does not exist")
    root = Path(os.path.abspath(root))  # noqa: PTH100 (resolving would lose the names of links)
    walk = _Walk({skip.resolve()} - {root.resolve()} if skip else set())
    if videos := uav123.frames_for(root):
        entries = [entry for video in visible(videos) for entry in _uav123(video, root)]
    else:
        entries = list(walk.folder(root, 0) if root.is_dir() else _single_file(root))
    if not entries and root.is_dir() and not walk.untruthed:
        entries = list(map(loose_entry, loose_truths(root)))
    if not entries:
        raise InputError(f"{root} holds no sequence with a truth file, such as groundtruth.txt")
    return _distinct(entries, root), walk.untruthed


def box_files(folder: Path) -> list[Path]:
    named = (path for path in visible(folder) if path.suffix.lower() in BOX_SUFFIXES)
    return [path for path in named if path.is_file()]


def loose_truths(folder: Path) -> list[Path]:
    """Truth files without frames. ball_gt.txt wins over ball.txt, which may be a result."""
    files = sorted(box_files(folder), key=lambda path: bool(NAMED_TRUTH.search(path.stem)))
    return list({loose_entry(path).name.lower(): path for path in files}.values())


def loose_entry(truth: Path) -> Entry:
    return named_entry(NAMED_TRUTH.sub("", truth.stem), truth)


def named_entry(name: str, truth: Path) -> Entry:
    """Without frames, a name such as vis-ball tells the camera."""
    prefix = CAMERA_PREFIX.match(name)
    return Entry(name, None, truth, camera=prefix[1] if prefix else None)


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
        cameras = {view.camera for view in views_in(folder) if not view.false_colour}
        for path in inside:
            view = View.of(path)
            # False colour stands in for a camera whose own frames were not downloaded.
            twin = view.false_colour and view.camera in cameras if view else False
            other = view is None and cameras and _OTHER_VIEW.fullmatch(path.name)
            if path.is_dir() and not (twin or other):
                yield from self.folder(path, depth + 1)

    def _targets(self, folder: Path, layout: Layout) -> list[Entry]:
        has_frames = layout.has_frames
        truths = [path for path in layout.truths if has_frames or not NAMED_TRUTH.search(path.stem)]
        if not truths and has_frames and (parts := _uav123(folder)):
            return parts
        # The later HOT sets use one name under several cameras, and tell results apart this way.
        camera = _camera(layout.frames, folder)
        name = f"{camera}-{layout.name}" if camera else layout.name
        if not truths and has_frames:
            truths = list(filter(None, [annotation(folder, f"{layout.name}.txt")]))
            if not truths and name not in self.untruthed:
                self.untruthed.append(name)
        colour = _false_colour(layout)
        return [
            Entry(f"{name}.{number}" if len(truths) > 1 else name, folder, truth, colour, camera)
            for number, truth in enumerate(truths, 1)
        ]


def _camera(frames: Path, sequence: Path) -> str | None:
    """A folder called just VIS or NIR is the challenge's if its frames are 16-bit grey PNG."""
    view = view_around(sequence.parent)
    if view is None or view.certain:
        return view and view.camera
    with suppress(OSError, StopIteration), Image.open(next(frames.glob("[!.]*.png"))) as image:
        return view.camera if image.mode.startswith("I") else None
    return None


def _uav123(video: Path, annotations: Path | None = None) -> list[Entry]:
    parts = uav123.parts(video, annotations) if video.parent.parent.name == "data_seq" else ()
    return [Entry(truth.stem, video, truth, part=span) for truth, span in parts]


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


def _false_colour(layout: Layout) -> Path | None:
    if layout.frames.name.lower() == "hsi":
        for path in visible(layout.frames.parent):
            if path.name.lower() == "hsi-falsecolor" and path.is_dir():
                return path
    return false_colour_twin(layout.frames, layout.name)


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
