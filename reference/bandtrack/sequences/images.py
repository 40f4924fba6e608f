"""Ordinary image files, at their full depth and in RGB order."""

from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

from bandtrack.arrays import Array
from bandtrack.errors import InputError
from bandtrack.frame import check_size
from bandtrack.sequences.source import Hints
from bandtrack.sequences.stored import Stored

_GREY_MODES = ("1", "L", "LA", "I", "I;16", "I;16B", "F")


def open_image(path: Path, hints: Hints) -> Stored:
    try:
        with Image.open(path) as image:
            width, height = image.size
            grey = image.mode in _GREY_MODES
            jpeg = image.format in ("JPEG", "MPO")
    except UnidentifiedImageError as error:
        raise InputError(f"cannot read {path}: it is not an image, or is damaged") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} is past the limit for an image file: {error}") from error
    check_size(height, width, 1 if grey else 3, str(path))
    decode = _decode_jpeg if jpeg else _decode
    shape = (height, width) if grey else (height, width, 3)
    return Stored(shape, lambda: decode(path, grey), axes="hwb"[: len(shape)])


def _decode_jpeg(path: Path, grey: bool) -> Array:
    """Pillow refuses a JPEG that is cut short, where OpenCV may fill it with grey."""
    with Image.open(path) as image:
        return np.array(image if grey or image.mode == "RGB" else image.convert("RGB"))


def _decode(path: Path, grey: bool) -> Array:
    """OpenCV keeps 16-bit colour, which Pillow cuts to 8."""
    import cv2

    colour = cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR
    flags = colour | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    data = path.read_bytes()
    # libpng would print a line of its own about a missing end.
    whole = not data.startswith(b"\x89PNG") or data.rfind(b"IEND\xaeB`\x82") > 0
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags) if whole else None
    if pixels is None:
        raise InputError(f"cannot read {path}: it is cut short or damaged")
    return pixels if grey else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
