"""Live sources: a camera, a network stream, or raw frames through a pipe."""

import sys
from pathlib import Path
from typing import BinaryIO

from bandtrack.camera import Camera
from bandtrack.errors import InputError
from bandtrack.sensor import Sensor
from bandtrack.streams.devices import camera_frames, raw_frames, url_frames
from bandtrack.streams.stream import Capture, Stream
from bandtrack.urls import is_url, without_secrets

__all__ = ["Capture", "Stream", "is_live", "open_stream"]

TIMEOUT = 10.0  # seconds


def is_live(source: str) -> bool:
    """Whether this names stdin, a stream or a camera. A file that is called `0` is a file."""
    is_camera = source.isdecimal() and len(source) < 5 and not Path(source).exists()
    return source == "-" or is_url(source) or is_camera


def open_stream(
    source: int | str | Path | BinaryIO,
    *,
    raw: str | None = None,
    sensor: Sensor | str | None = None,
    camera: Camera | str | Path | None = None,
    timeout: float | None = None,
) -> Stream:
    """Open a camera by its number, a stream by its URL, or "-", a path or a file of `raw` frames.

    `raw` is such as "2048x1024:uint16". A source that sends nothing for `timeout` seconds has
    stalled: by default that is 10 for a camera or stream, and a pipe is waited for.
    """
    camera = camera if isinstance(camera, Camera) else Camera(file=camera)
    stated = camera.mosaic if sensor is None else Sensor.parse(sensor)
    if timeout is not None and not 0 < timeout <= 1e6:
        raise InputError(f"the timeout is seconds, above 0 and at most a million, not {timeout}")
    text = str(source)
    if isinstance(source, int) or (isinstance(source, str) and text != "-" and is_live(text)):
        if raw is not None:
            raise InputError("--raw is for a pipe or a file, not for a camera or a stream")
        timeout = timeout or TIMEOUT
        name = without_secrets(text) if is_url(text) else f"camera {text}"
        frames = url_frames(text, timeout) if is_url(text) else camera_frames(int(text))
        return Stream(name, frames, stated, camera, timeout, drops=True)
    if raw is None:
        raise InputError("give the size of the raw frames, as in --raw 2048x1024:uint16")
    if text == "-":
        # Unbuffered, because a thread that waits in a buffered read keeps Python from exiting.
        name, source = "stdin", getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
    else:
        name = text if isinstance(source, str | Path) else "the pipe"
    stream = Stream(name, raw_frames(source, raw), stated, camera, timeout, drops=False)
    if isinstance(source, str | Path) and Path(source).is_file():
        stream.files, stream.recorded = (*stream.files, Path(source)), True
    return stream
