"""Pictures of a track: the frame in false colour, the boxes, the confidence and the response."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.box import Box
from bandtrack.frame import Frame
from bandtrack.nodata import screen
from bandtrack.sensor import Sensor
from bandtrack.tracker import Response, Result

Colour = tuple[int, int, int]
# Orange and sky blue stay apart for colour-blind readers.
BOX_COLOUR: Colour = (255, 150, 0)
TRUTH_COLOUR: Colour = (80, 200, 255)
LOST_COLOUR: Colour = (200, 200, 200)
_WHITE: Colour = (235, 235, 235)

# Small frames are enlarged to at least this width, so that the caption fits.
MIN_WIDTH = 480
CAPTION_HEIGHT = 24
# The stretch leaves out this share of pixels at each end: hot and dead ones.
_CLIPPED_PERCENT = 0.5
# Raw sensor values are linear in light, and look too dark as they are.
_GAMMA = 0.6
_LEVELS = 2**16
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
        if planes.dtype in (np.uint8, np.uint16):
            return np.dstack(
                [table.take(planes[..., i], mode="clip") for i, table in enumerate(self._tables)]
            )
        return self._stretch(planes)

    @cached_property
    def _tables(self) -> Array:
        """Each channel's byte for every count, which is far quicker than a power for each pixel."""
        assert self.limits is not None
        # Counts past white all give 255.
        counts = np.arange(min(int(self.limits.max()) + 2, _LEVELS))
        return np.ascontiguousarray(self._stretch(counts[:, None]).T)

    def _stretch(self, planes: Array) -> Array:
        assert self.limits is not None
        black, white = self.limits
        levels = (planes.astype(np.float32) - black) / np.where(white > black, white - black, 1)
        picture: Array = (np.nan_to_num(levels).clip(0, 1) ** _GAMMA * 255).astype(np.uint8)
        return picture


def draw(
    frame: Array, result: Result | Mapping[int, Result], sensor: Sensor | str | None = None
) -> Array:
    """A frame in false colour with the box of a result, or of each of several, as RGB bytes."""
    view = Frame.of(frame, None if sensor is None else Sensor.parse(sensor))
    return draw_overlay(FalseColour.fit(view)(view), result)


def draw_overlay(
    picture: Array,
    result: Result | Mapping[int, Result],
    truth: Floats | None = None,
    responses: Iterable[Response] = (),
    caption: str = "",
) -> Array:
    """An enlarged RGB `picture` with the boxes on it, above a strip with the confidence.

    A target that is not found has only the corners of its last known box, in grey.
    """
    zoom = -(-MIN_WIDTH // picture.shape[1])
    canvas = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)
    for response in responses:
        canvas = _blend_response(canvas, response, zoom)
    strip = np.zeros((CAPTION_HEIGHT, canvas.shape[1], 3), np.uint8)
    if isinstance(result, Result):
        _draw_target(canvas, result, zoom, "")
        state = f"confidence {result.confidence:.2f}" + ", lost" * (not result.found)
        strip[-3:, : round(result.confidence * strip.shape[1])] = BOX_COLOUR
    else:
        for number, one in result.items():
            _draw_target(canvas, one, zoom, f"{number}: {one.confidence:.2f}")
        state = f"{sum(one.found for one in result.values())} of {len(result)} found"
    if truth is not None and not np.isnan(truth).any():
        _draw_box(canvas, Box(*truth), zoom, TRUTH_COLOUR, 1)

    words, left = [(caption, _WHITE), (state, BOX_COLOUR)], 6
    for text, colour in words + [("truth", TRUTH_COLOUR)] * (truth is not None):
        cv2.putText(strip, text, (left, 15), _FONT, 0.45, colour, 1, cv2.LINE_AA)
        left += cv2.getTextSize(text, _FONT, 0.45, 1)[0][0] + 16 * bool(text)
    return np.vstack([canvas, strip])


def _draw_target(canvas: Array, result: Result, zoom: int, label: str) -> None:
    box = result.box
    if not np.isfinite(box).all():
        return
    outline, ink = (_draw_box, BOX_COLOUR) if result.found else (_draw_corners, LOST_COLOUR)
    place = max(round(box.x * zoom), 0), max(round(box.y * zoom) - 6, 12)
    # A dark edge keeps them visible on any false colour.
    for colour, thickness in ((0, 0, 0), 4), (ink, 2):
        outline(canvas, box, zoom, colour, thickness)
        cv2.putText(canvas, label, place, _FONT, 0.45, colour, thickness - 1, cv2.LINE_AA)


def _draw_corners(canvas: Array, box: Box, zoom: int, colour: Colour, thickness: int) -> None:
    x, y, w, h = (value * zoom for value in box)
    for left, across in (x, w / 4), (x + w, -w / 4):
        for top, down in (y, h / 4), (y + h, -h / 4):
            corner = np.rint([(left + across, top), (left, top), (left, top + down)])
            cv2.polylines(canvas, [corner.astype(np.int32)], False, colour, thickness)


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
