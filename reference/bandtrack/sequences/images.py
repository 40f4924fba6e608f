"""Ordinary image files, at their full depth and in RGB order."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from bandtrack.arrays import Array
from bandtrack.errors import InputError
from bandtrack.frame import check_size
from bandtrack.sequences.source import Hints
from bandtrack.sequences.stored import Stored

_GREY_MODES = ("1", "L", "LA", "I", "I;16", "I;16B", "F")
# How whole JPEG and PNG files start and end.
_ENDINGS = {b"\xff\xd8": b"\xff\xd9", b"\x89P": b"IEND\xaeB`\x82"}


def open_image(path: Path, hints: Hints) -> Stored | None:
    """None for an animated PNG, which is a video."""
    try:
        with Image.open(path) as image:
            width, height = image.size
            grey = image.mode in _GREY_MODES
            if image.format == "PNG" and getattr(image, "is_animated", False):
                return None
            if image.format == "WEBP" and getattr(image, "is_animated", False):
                raise InputError(f"{path} is an animated WebP: save it as a video or as frames")
    except UnidentifiedImageError as error:
        raise InputError(f"cannot read {path}: it is not an image, or is damaged") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} is past the limit for an image file: {error}") from error
    check_size(height, width, 1 if grey else 3, str(path))
    shape = (height, width) if grey else (height, width, 3)
    return Stored(shape, lambda: _decode(path, grey), axes="hwb"[: len(shape)])


def _decode(path: Path, grey: bool) -> Array:
    """OpenCV decodes faster than Pillow, and keeps 16-bit colour."""
    data = path.read_bytes()
    if not data.endswith(_ENDINGS.get(data[:2], b"")):
        # Pillow refuses a file that is cut short. OpenCV may print to stderr, or fill it with grey.
        with Image.open(path) as image:
            image.load()
    colour = cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR
    flags = colour | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if pixels is None:
        raise InputError(f"cannot read {path}: it is cut short or damaged")
    return pixels if grey else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, pixels)
