"""Video files, through OpenCV's FFmpeg."""

import os
import threading
from pathlib import Path

import cv2
import numpy as np

from bandtrack.arrays import Array
from bandtrack.errors import InputError
from bandtrack.frame import check_size
from bandtrack.sequences.source import Hints, Source

# FFmpeg's tags for grey samples of 8 and 16 bits.
_GREY_FORMATS = (b"Y800", b"Y1\x00\x10")


def open_video(path: Path, hints: Hints) -> Source:
    # FFmpeg would print its own lines about damage that is reported here as an error.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    capture = _capture(path)
    height, width = capture.get(cv2.CAP_PROP_FRAME_HEIGHT), capture.get(cv2.CAP_PROP_FRAME_WIDTH)
    check_size(int(height), int(width), 3, str(path))
    claimed = int(capture.get(cv2.CAP_PROP_FRAME_COUNT))
    length = _count_frames(path)
    if length == 0:
        raise InputError(f"cannot read {path}: it holds no frames")
    notes: tuple[str, ...] = ()
    if length < claimed - 1:
        notes += (f"{path.name} has {length} frames, not its header's {claimed}: is it cut short?",)
    reader = _Reader(path, hints.mosaic)
    tag = _pixel_format(capture)
    if tag.startswith(b"Y1") and tag[3] in range(9, 17) and reader.read(0).dtype == np.uint8:
        raise InputError(
            f"{path} has {tag[3]}-bit samples, which this OpenCV would cut to 8: "
            "convert it to 16-bit PNG frames"
        )
    return Source(length, reader.read, lambda _: path, (path,), notes=notes, in_order=True)


def _count_frames(path: Path) -> int:
    """The header's count is often only an estimate."""
    packets = _capture(path)
    packets.set(cv2.CAP_PROP_FORMAT, -1)  # No decoding.
    count = sum(1 for _ in iter(packets.grab, False))
    # A trimmed video keeps packets that it never shows. Only then must it all be decoded.
    end = _capture(path)
    if end.set(cv2.CAP_PROP_POS_FRAMES, count - 1) and end.grab() and not end.grab():
        return count
    return sum(1 for _ in iter(_capture(path).grab, False))


def _pixel_format(capture: cv2.VideoCapture) -> bytes:
    return (int(capture.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT)) % 2**32).to_bytes(4, "little")


def _capture(path: Path) -> cv2.VideoCapture:
    # An absolute path cannot be taken for a URL.
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    if not capture.isOpened():
        raise InputError(f"cannot read {path}: it is cut short, or not a video that OpenCV knows")
    if _pixel_format(capture) in _GREY_FORMATS:
        capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
    return capture


class _Reader:
    """Decodes forwards, and starts again to go back: seeking lands on the wrong frame."""

    def __init__(self, path: Path, mosaic: bool) -> None:
        self._path, self._mosaic = path, mosaic
        self._lock = threading.Lock()
        self._capture, self._next = _capture(path), 0

    def read(self, index: int) -> Array:
        with self._lock:
            if index < self._next:
                self._capture, self._next = _capture(self._path), 0
            while self._next < index and self._capture.grab():
                self._next += 1
            found, pixels = self._capture.read()
            self._next += 1
        if not found:
            raise InputError(f"cannot read frame {index + 1} of {self._path}: it is cut short")
        if pixels.ndim == 2:
            return pixels
        if self._mosaic and np.array_equal(pixels[..., 0], pixels[..., 2]):
            return pixels[..., 1].copy()  # OpenCV gives grey video as three equal planes.
        return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
