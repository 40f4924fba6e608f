"""The reader for each kind of file. Each is imported only when a file needs it."""

from importlib import import_module
from pathlib import Path

from bandtrack.arrays import Array
from bandtrack.errors import InputError
from bandtrack.sequences.envi import header_of
from bandtrack.sequences.source import Hints, Source, reading
from bandtrack.sequences.stored import frames_of
from bandtrack.sequences.video import open_video

IMAGE_SUFFIXES = (".png", ".pgm", ".ppm", ".pnm", ".bmp", ".webp", ".jpg", ".jpeg")
VIDEO_SUFFIXES = (".mp4", ".avi", ".mov", ".mkv", ".m4v", ".mpg", ".mpeg", ".webm", ".wmv")
# Richest first: where a frame is there in two formats, the second is its preview.
_READERS = {
    ".hdr": ("envi", "open_envi"),
    ".npy": ("numpy_files", "open_npy"),
    ".npz": ("numpy_files", "open_npz"),
    ".mat": ("matlab", "open_matlab"),
    ".tif": ("tiff", "open_tiff"),
    ".tiff": ("tiff", "open_tiff"),
    **dict.fromkeys(IMAGE_SUFFIXES, ("images", "open_image")),
}
FRAME_SUFFIXES = tuple(_READERS)


def read_frame(path: Path, axes: str | None = None) -> Array:
    with reading(path):
        return open_file(path, Hints(axes), one_frame=True).read(0)


def open_file(path: Path, hints: Hints, one_frame: bool = False) -> Source:
    """Open a file from its header. `one_frame` says that it is one of a folder of frames."""
    suffix = path.suffix.lower()
    if suffix not in FRAME_SUFFIXES + VIDEO_SUFFIXES:
        if header_of(path) is None:
            raise InputError(
                f"{path} is not a sequence: give a folder of frames, a video, ENVI data with "
                f"its header, or a file that ends in {' '.join(FRAME_SUFFIXES)}"
            )
        suffix = ".hdr"
    with reading(path):
        if suffix in VIDEO_SUFFIXES:
            return open_video(path)
        module, function = _READERS[suffix]
        stored = getattr(import_module(f"bandtrack.sequences.{module}"), function)(path, hints)
        if stored is None and one_frame:
            raise InputError(f"{path} is an animation, not one frame: give it by itself")
        return open_video(path) if stored is None else frames_of(path, stored, hints, one_frame)
