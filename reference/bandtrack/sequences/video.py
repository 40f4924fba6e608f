"""Video files, through PyAV, at their own depth and the way up that players show them."""

import threading
from collections.abc import Generator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bandtrack.arrays import Array
from bandtrack.errors import InputError
from bandtrack.frame import check_size
from bandtrack.sequences.source import Source, need

if TYPE_CHECKING:
    from av import VideoFrame
    from av.container import InputContainer

# If this many packets give as many frames, the rest are counted without decoding.
_TRIAL_PACKETS = 24
_SLACK_SECONDS = 1.0


def open_video(path: Path) -> Source:
    with _open(path) as file:
        stream = file.streams.video[0]
        check_size(stream.height, stream.width, 3, str(path))
        rate = stream.average_rate or stream.guessed_rate
        length, whole = _count(file)
    if length is None:
        length = sum(1 for _ in _frames(path))
    if length == 0:
        raise InputError(f"cannot read {path}: it holds no frames")
    notes = () if whole else (f"{path.name} is cut short or damaged: it has {length} frames",)
    read = _Reader(path).read
    return Source(length, read, lambda _: path, (path,), notes=notes, in_order=True, rate=rate)


def _open(path: Path) -> "InputContainer":
    # An absolute path cannot be taken for a URL.
    file: InputContainer = need("av", path).open(str(path.absolute()), metadata_errors="replace")
    if not file.streams.video:
        raise InputError(f"{path} holds no video")
    return file


def _count(file: "InputContainer") -> tuple[int | None, bool]:
    """The number of frames, unless only decoding can tell it, and whether the file is whole."""
    stream = file.streams.video[0]
    count, decoded, end, whole = 0, 0, 0.0, True
    for packet in file.demux():
        whole &= not packet.is_corrupt
        if packet.pts is not None and packet.time_base:
            end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.stream is stream and packet.size and not packet.is_corrupt:
            decoded += len(stream.decode(packet)) if count < _TRIAL_PACKETS else 0
            count += not packet.is_discard
    if "matroska" in file.format.name:  # It drops half a packet without a word.
        whole &= end > (file.duration or 0) / 1e6 - _SLACK_SECONDS
    decoded += len(stream.decode(None))
    # VP8 may have packets that show nothing anywhere.
    regular = decoded == min(count, _TRIAL_PACKETS) and stream.codec_context.name != "vp8"
    return count if regular else None, whole


def _frames(path: Path) -> "Generator[VideoFrame, None, None]":
    with _open(path) as file:
        stream = file.streams.video[0]
        stream.thread_type = "AUTO"
        for packet in file.demux(stream):
            if not packet.is_corrupt:
                yield from stream.decode(packet)


def pixels_of(frame: "VideoFrame") -> Array:
    """H x W if it is grey, and else RGB; in 16 bits, not scaled, if it has more than 8."""
    form = frame.format
    bits = form.bits_per_pixel if form.is_bayer else max(part.bits for part in form.components)
    if form.name.startswith(("gray", "ya", "mono")):
        wanted = "gray" if bits <= 8 else "grayf32le" if "f" in form.name else f"gray{bits}le"
    else:
        wanted = "rgb24" if bits <= 8 else f"gbrp{min(bits, 16)}le"
    pixels: Array = frame.to_ndarray(format=wanted)
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is not None:
        across, down_by_x, _, across_by_y, down = np.frombuffer(bytes(matrix), np.int32)[:5]
        if abs(down_by_x) > abs(across):
            pixels, across, down = pixels.swapaxes(0, 1), across_by_y, down_by_x
        pixels = pixels[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]
    return np.array(pixels, order="C")


class _Reader:
    """Decodes forwards, and starts again to go back: seeking lands on the wrong frame."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        self._frames, self._next = _frames(path), 0

    def read(self, index: int) -> Array:
        with self._lock:
            if index < self._next:
                self._frames, self._next = _frames(self._path), 0
            skipped, self._next = index - self._next, index + 1
            for frame in islice(self._frames, skipped, None):
                return pixels_of(frame)
        raise InputError(f"cannot read frame {index + 1} of {self._path}: it is cut short")
