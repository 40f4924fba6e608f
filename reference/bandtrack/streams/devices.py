"""The frames of each kind of live source. Nothing is opened until the first is asked for."""

import errno
import re
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar

import cv2
import numpy as np

from bandtrack.arrays import Array
from bandtrack.errors import InputError
from bandtrack.frame import check_size
from bandtrack.sequences.video import pixels_of

_TYPES = ("uint8", "uint16", "int16", "uint32", "int32", "float16", "float32", "float64")
_RAW = re.compile(r"(\d{1,9})x(\d{1,9})(?:x(\d{1,9}))?:([a-z]+\d+)(le|be)?")
_STREAM_OPTIONS = {
    "rtsp_flags": "prefer_tcp",  # UDP loses parts of frames
    "analyzeduration": "500000",  # microseconds that are read before the first frame is given
    "overrun_nonfatal": "1",
}


class Shot(NamedTuple):
    pixels: Array
    seconds: float | None = None  # by the source's own clock
    rate: float | None = None  # frames a second, as the source states it


_Packet = TypeVar("_Packet")
Shots = Generator[Shot, None, None]


def raw_frames(source: str | Path | BinaryIO, layout: str) -> Shots:
    """Frames of `layout`, WxH:TYPE or WxHxBANDS:TYPE, one after another with no header."""
    parts = _RAW.fullmatch("".join(layout.lower().split()).replace("\N{MULTIPLICATION SIGN}", "x"))
    if parts is None or parts[4] not in _TYPES:
        raise InputError(
            f"--raw {layout}: give WxH:TYPE or WxHxBANDS:TYPE, with one of {', '.join(_TYPES)}"
        )
    width, height, bands = (int(part or 1) for part in parts.groups()[:3])
    check_size(height, width, bands, f"--raw {layout}")
    shape = (height, width) if bands == 1 else (height, width, bands)
    stored = np.dtype(parts[4]).newbyteorder(">" if parts[5] == "be" else "<")

    def read(file: BinaryIO) -> Shots:
        for number in count(1):
            data, filled = np.empty(height * width * bands * stored.itemsize, np.uint8), 0
            while filled < data.size and (got := file.readinto(data[filled:])):  # type: ignore[attr-defined]
                filled += got
            if not filled:
                return
            if filled < data.size:
                raise InputError(
                    f"it ended {filled:,} bytes into frame {number}, which has {data.size:,}: "
                    f"is --raw {layout} right?"
                )
            yield Shot(data.view(stored).reshape(shape).astype(parts[4], copy=False))

    def frames() -> Shots:
        with _opened(source) as file:
            _widen_pipe(file)
            yield from read(file)

    return frames()


def _opened(source: str | Path | BinaryIO) -> AbstractContextManager[BinaryIO]:
    if isinstance(source, str | Path):
        return Path(source).open("rb", buffering=0)
    return nullcontext(source)


def _widen_pipe(file: BinaryIO) -> None:
    """Linux's usual 64 kB would take a hundred turns with the writer for each frame."""
    with suppress(ImportError, AttributeError, OSError):
        import fcntl

        fcntl.fcntl(file.fileno(), fcntl.F_SETPIPE_SZ, 2**20)


def camera_frames(number: int) -> Shots:
    device = cv2.VideoCapture(number)
    try:
        if not device.isOpened():
            raise InputError("there is no such camera, or another program has it")
        rate = device.get(cv2.CAP_PROP_FPS)
        while (taken := device.read())[0]:
            pixels = cv2.cvtColor(taken[1], cv2.COLOR_BGR2RGB) if taken[1].ndim == 3 else taken[1]
            yield Shot(pixels, rate=rate if rate > 0 else None)
        raise InputError("it stopped giving frames: is it still plugged in?")
    finally:
        device.release()


def url_frames(url: str, timeout: float) -> Shots:
    import av

    try:
        with av.open(
            url, options=_STREAM_OPTIONS, timeout=timeout, metadata_errors="replace"
        ) as file:
            if not file.streams.video:
                raise InputError("it holds no video")
            stream = file.streams.video[0]
            # Motion JPEG has no clock: FFmpeg makes one up at 25 frames a second.
            timed = av.format.Flags.no_timestamps not in av.format.Flags(file.format.flags)
            rate = float(stream.average_rate or stream.guessed_rate or 0) or None
            for packet in _packets(file.demux(stream)):
                # A network spoils a packet now and then, and the next key frame mends it.
                with suppress(av.error.InvalidDataError):
                    for frame in stream.decode(packet):
                        yield Shot(pixels_of(frame), frame.time if timed else None, rate)
    except av.error.ExitError:
        raise TimeoutError from None
    except av.error.FFmpegError as error:
        # FFmpeg's error holds the whole URL, so it is neither shown nor chained.
        raise InputError(str(error.strerror)) from None


def _packets(packets: Iterator[_Packet]) -> Iterator[_Packet | None]:
    """An HTTP stream has no length, so FFmpeg takes its end for a fault. None drains a decoder."""
    try:
        yield from packets
    except OSError as error:
        if error.errno != errno.EIO:
            raise
        yield None
