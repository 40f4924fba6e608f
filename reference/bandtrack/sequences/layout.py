"""Where the benchmarks keep a sequence's frames and truth, and which camera a folder implies."""

import os
from dataclasses import dataclass
from pathlib import Path

from bandtrack.errors import InputError
from bandtrack.output import SIGNATURE
from bandtrack.sensor import Sensor
from bandtrack.sequences.boxfile import TRUTH_NAME, record_path
from bandtrack.sequences.envi import DATA_SUFFIXES, header_of
from bandtrack.sequences.folders import frame_files, visible
from bandtrack.sequences.formats import FRAME_SUFFIXES, VIDEO_SUFFIXES
from bandtrack.sequences.hot import false_colour_twin, view_around
from bandtrack.sequences.names import family
from bandtrack.sequences.truth import ABSENCE_FILES

# Folders that hold the frames of the sequence above them, in order of preference.
_FRAME_FOLDERS = (
    *("hsi", "img", "imgs", "images", "color", "frames", "ir"),
    *("hsi-falsecolor", "rgb"),
)
# NfS keeps ball/30/ball.txt beside the frames in ball/30/ball.
_NFS_RATES = ("30", "240")


@dataclass(frozen=True)
class Layout:
    """`frames` is a folder or a file. `truths` are the box files that may belong to it."""

    name: str
    frames: Path
    truths: tuple[Path, ...]

    @property
    def has_frames(self) -> bool:
        return self.frames.is_file() or bool(frame_files(self.frames))


def find_layout(path: Path) -> Layout:
    """Find the parts of the sequence at `path` without reading any of them."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if not path.is_dir():
        if not path.is_file():
            raise InputError(f"{path} is neither a folder nor a regular file")
        return Layout(path.stem, path, _named_truths(path))
    frames = _frames_in(path)
    if frames.is_file():
        return Layout(_absolute(path).name, frames, _named_truths(frames) or _truths(frames.parent))
    full = _absolute(frames)
    kind = full.name.lower()
    if full.parent.name in _NFS_RATES and _is_truth(nfs := full.with_name(f"{full.name}.txt")):
        return Layout(full.name, frames, (nfs,))
    parent = frames.parent if frames.name == full.name else full.parent
    name, places = full.name, [frames]
    if kind in _FRAME_FOLDERS:
        name, beside = full.parent.name, {other.name.lower(): other for other in visible(parent)}
        views = [beside[view] for view in ("hsi", "hsi-falsecolor") if view in beside]
        # HOT's RGB frames come from another camera, and have other boxes.
        places += [parent] * (kind != "rgb" or not views) + views * kind.startswith("hsi")
    elif full.parent.name == name and not frame_files(parent):
        places.append(parent)
    found = list(map(_truths, places))
    if kind != "rgb" and (twin := false_colour_twin(full, name)):
        found.append(find_layout(twin).truths)
    whole = [truths for truths in found if truths and truths[0].stem.lower() != "init_rect"]
    return Layout(name, frames, next(filter(None, whole + found), ()))


def is_sequence_data(path: Path) -> bool:
    """Whether this existing file is a frame, truth or video of any sequence, opened or not."""
    suffix = path.suffix.lower()
    if suffix in VIDEO_SUFFIXES:
        return any(truth.stem.startswith(path.stem) for truth in _named_truths(path))
    if suffix not in FRAME_SUFFIXES:
        return path.name in ABSENCE_FILES or (
            header_of(path) is not None and suffix in DATA_SUFFIXES
        )
    with path.open("rb") as file:
        if SIGNATURE.encode() in file.read(1024):
            return False
    series = [other for other in frame_files(path.parent) if family(other) == family(path)]
    placed = _absolute(path).parent.name.lower() in _FRAME_FOLDERS or bool(_truths(path.parent))
    return "#" in family(path) and (len(series) > 1 or placed)


def hot_camera(frames: Path, spectral: bool = False) -> str | None:
    """The later HOT challenges' camera that the folders name; if `spectral`, for its mosaics."""
    folder = frames if frames.is_dir() else frames.parent
    for view in filter(None, map(view_around, (_absolute(folder), folder.resolve()))):
        if view.certain and not (spectral and view.false_colour):
            return view.camera
    return None


def named_sensor(frames: Path) -> Sensor | None:
    """The mosaic that the folders around these frames name."""
    early = _absolute(frames if frames.is_dir() else frames.parent).name.lower() == "hsi"
    camera = hot_camera(frames, spectral=True) or "vis" * early
    return Sensor.parse(camera) if camera else None


def _absolute(path: Path) -> Path:
    """Unlike `resolve`, this keeps the names of links."""
    return Path(os.path.normpath(path.absolute()))


def _frames_in(folder: Path) -> Path:
    inner = {path.name.lower(): path for path in visible(folder)}
    for name in _FRAME_FOLDERS:
        if name in inner and inner[name].is_dir() and visible(inner[name]):
            return inner[name]
    files = frame_files(folder)
    videos = [path for path in inner.values() if path.suffix.lower() in VIDEO_SUFFIXES]
    if len(files) > 1:
        return folder
    # An archive unpacked into a folder of its own name.
    twin = inner.get(_absolute(folder).name.lower())
    if twin is not None and twin.is_dir() and not twin.is_symlink():
        return _frames_in(twin)
    if len(videos) > 1 and not files:
        raise InputError(f"{folder} holds {len(videos)} videos: give one, such as {videos[0]}")
    # A picture beside a video is its cover. A video beside an array file is its preview.
    if len(videos) == 1 and all(path.suffix.lower() in (".jpg", ".png") for path in files):
        return videos[0]
    return folder


def _is_truth(path: Path) -> bool:
    """OTB ships an empty truth file, and a file with a record is one of our results."""
    return path.is_file() and path.stat().st_size > 0 and not record_path(path).exists()


def _truths(folder: Path) -> tuple[Path, ...]:
    found = [
        path for path in visible(folder) if TRUTH_NAME.fullmatch(path.name) and _is_truth(path)
    ]
    for names in (("groundtruth_rect.txt",), ("groundtruth.txt",)):
        if usual := [path for path in found if path.name.lower() in names]:
            return tuple(usual)
    return tuple([path for path in found if path.stem.lower() != "init_rect"] or found)


def truth_endings(file: Path) -> list[str]:
    """Anti-UAV has IR.mp4 with IR_label.json, or infrared.mp4 with infrared.json."""
    anti_uav = ".json" if file.stem in ("infrared", "visible") else "_label.json"
    return ["_gt.txt", "_gt.csv", ".txt", anti_uav]


def _named_truths(file: Path) -> tuple[Path, ...]:
    """The truth of `clip.mp4`: `clip_gt.txt`, `clip.txt`, or the folder's if it is alone."""
    for ending in truth_endings(file):
        if _is_truth(path := file.with_name(file.stem + ending)):
            return (path,)
    alike = [path for path in visible(file.parent) if path.suffix == file.suffix]
    shared = _truths(file.parent) if len(alike) == 1 else ()
    return tuple(path for path in shared if not path.stem.lower().endswith(("_gt", "-gt")))
