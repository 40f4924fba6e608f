"""Pictures of a track: the frame in false colour, the boxes, the confidence and the response."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.box import Box
from bandtrack.errors import InputError
from bandtrack.frame import Frame
from bandtrack.nodata import screen
from bandtrack.output import atomic
from bandtrack.sequences.source import need
from bandtrack.tracker import Response, Result

Colour = tuple[int, int, int]
# Orange and sky blue stay apart for colour-blind readers.
BOX_COLOUR: Colour = (255, 150, 0)
TRUTH_COLOUR: Colour = (80, 200, 255)
_WHITE: Colour = (235, 235, 235)

# Small frames are enlarged to at least this width, so that the caption fits.
MIN_WIDTH = 480
CAPTION_HEIGHT = 24
FRAME_RATE = 25  # where the source has none
_CODECS = {".mp4": ("mpeg4", "yuv420p"), ".avi": ("mjpeg", "yuvj420p")}
_QUANTISER = "3"  # from 1, the finest, to 31
# The stretch leaves out this share of pixels at each end: hot and dead ones.
_CLIPPED_PERCENT = 0.5
# Raw sensor values are linear in light, and look too dark as they are.
_GAMMA = 0.6
_REGION_OPACITY, _PEAK_OPACITY = 0.35, 0.55
_FONT = cv2.FONT_HERSHEY_SIMPLEX


@dataclass(frozen=True)
class FalseColour:
    """Three bands and their ranges, fixed at one frame so that a video does not flicker."""

    bands: tuple[int, ...]
    # Black and white for each band, or None for 8-bit video that is shown as it is.
    limits: Floats | None

    @classmethod
    def fit(cls, frame: Frame, bands: Sequence[int] | None = None) -> "FalseColour":
        """`bands` become red, green and blue. By default they span the spectrum."""
        if bands is None and frame.bands == 3:
            bands = (0, 1, 2)
        elif bands is None:
            bands = [int(frame.bands * share) for share in (5 / 6, 1 / 2, 1 / 6)]
        shown = (*bands, bands[-1], bands[-1])[:3]
        if frame.dtype == np.uint8 and frame.bands <= 3:
            return cls(shown, None)
        values = np.nan_to_num(screen(frame).pick(shown).astype(np.float32), posinf=0, neginf=0)
        ends = [_CLIPPED_PERCENT, 100 - _CLIPPED_PERCENT]
        return cls(shown, np.percentile(values, ends, axis=(0, 1)).astype(np.float32))

    def __call__(self, frame: Frame) -> Array:
        """The frame as H x W x 3 bytes, in RGB order."""
        planes = frame.pick(self.bands)
        if self.limits is None:
            return planes
        black, white = self.limits
        levels = (planes.astype(np.float32) - black) / np.where(white > black, white - black, 1)
        picture: Array = (np.nan_to_num(levels).clip(0, 1) ** _GAMMA * 255).astype(np.uint8)
        return picture


def draw_overlay(
    picture: Array,
    result: Result,
    truth: Floats | None = None,
    response: Response | None = None,
    caption: str = "",
) -> Array:
    """An enlarged RGB `picture` with the boxes on it, above a strip with the confidence."""
    zoom = -(-MIN_WIDTH // picture.shape[1])
    canvas = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)
    if response is not None:
        canvas = _blend_response(canvas, response, zoom)
    # A dark edge keeps the box visible on any false colour.
    _draw_box(canvas, result.box, zoom, (0, 0, 0), 4)
    _draw_box(canvas, result.box, zoom, BOX_COLOUR, 2)
    if truth is not None and not np.isnan(truth).any():
        _draw_box(canvas, Box(*truth), zoom, TRUTH_COLOUR, 1)

    strip = np.zeros((CAPTION_HEIGHT, canvas.shape[1], 3), np.uint8)
    words = [(caption, _WHITE), (f"confidence {result.confidence:.2f}", BOX_COLOUR)]
    left = 6
    for text, colour in words + [("truth", TRUTH_COLOUR)] * (truth is not None):
        cv2.putText(strip, text, (left, 15), _FONT, 0.45, colour, 1, cv2.LINE_AA)
        left += cv2.getTextSize(text, _FONT, 0.45, 1)[0][0] + 16 * bool(text)
    strip[-3:, : round(result.confidence * strip.shape[1])] = BOX_COLOUR
    return np.vstack([canvas, strip])


def _draw_box(canvas: Array, box: Box, zoom: int, colour: Colour, thickness: int) -> None:
    near = round(box.x * zoom), round(box.y * zoom)
    far = round((box.x + box.w) * zoom), round((box.y + box.h) * zoom)
    cv2.rectangle(canvas, near, far, colour, thickness)


def _blend_response(canvas: Array, response: Response, zoom: int) -> Array:
    """Dim the search region, and light it up where the score is high."""
    scores = np.nan_to_num(response.scores).clip(0, None).astype(np.float32)
    x, y, w, h = (value * zoom for value in response.region)
    across, down = w / scores.shape[1], h / scores.shape[0]
    placing = np.array([[across, 0, x + (across - 1) / 2], [0, down, y + (down - 1) / 2]])
    layers = np.dstack([scores / (scores.max() or 1), np.ones_like(scores)])
    heat, inside = cv2.split(cv2.warpAffine(layers, placing, canvas.shape[1::-1]))
    tint = cv2.applyColorMap((heat * 255).astype(np.uint8), cv2.COLORMAP_INFERNO)
    opacity = _REGION_OPACITY * inside + _PEAK_OPACITY * np.sqrt(heat)
    return cv2.blendLinear(cv2.cvtColor(tint, cv2.COLOR_BGR2RGB), canvas, opacity, 1 - opacity)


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
