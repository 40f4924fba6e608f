"""Writing pictures to a video file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import numpy as np

from bandtrack.arrays import Array
from bandtrack.errors import InputError
from bandtrack.output import atomic
from bandtrack.sequences.source import need

FRAME_RATE = 25  # where the source has none
_CODECS = {".mp4": ("mpeg4", "yuv420p"), ".avi": ("mjpeg", "yuvj420p")}
_QUANTISER = "3"  # from 1, the finest, to 31


@contextmanager
def video_file(path: Path, rate: Fraction | None = None) -> Iterator[Callable[[Array], None]]:
    """Give a function that adds an RGB picture to a video, which appears only when it is whole."""
    if path.suffix.lower() not in _CODECS:
        raise InputError(f"cannot write {path}: a video's name ends in {' or '.join(_CODECS)}")
    av, (codec, samples) = need("av", path), _CODECS[path.suffix.lower()]
    rate = rate or Fraction(FRAME_RATE)
    # MPEG-4 counts time in at most 65,535 ticks a second.
    rate = 1 / (1 / rate).limit_denominator(65535)

    def add(picture: Array) -> None:
        # The codecs need even sides.
        even = np.pad(picture, [(0, picture.shape[0] % 2), (0, picture.shape[1] % 2), (0, 0)])
        if not stream.codec_context.is_open:
            stream.height, stream.width = even.shape[:2]
        file.mux(stream.encode(av.VideoFrame.from_ndarray(even, "rgb24")))

    with atomic(path) as draft, av.open(str(draft), "w") as file:
        stream = file.add_stream(codec, rate, {"qmin": _QUANTISER, "qmax": _QUANTISER})
        stream.pix_fmt = samples
        yield add
        file.mux(stream.encode())
