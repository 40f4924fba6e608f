"""NanoTrack V3, a small Siamese network, as a guide. It knows a target by its first frame alone."""

from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.box import Box
from bandtrack.guide.network import POINTS, SEARCH_SIDE, STRIDE, TEMPLATE_SIDE, load, read_files
from bandtrack.guide.offset import Offset
from bandtrack.guide.protocol import SUREST_GUESS, Answer

# The network's probabilities are all near 1, so these work on its log-odds.
NO_SCORE, FULL_SCORE = 1.5, 11.5
DISTANCE_COST = 4.0  # for each template's side from the box
FREE_DISTANCE = 0.1  # within which that cost levels off
RESIZE_COST = 1.0  # for each unit of the logarithm of a side's change
SAME_PLACE = 0.25  # points whose boxes are within this share of the best one's sides are averaged

# The network tends to repeat the size that it is asked about, so a change of size reads low.
GROWTH_GAIN = 1.5
MAX_GROWTH = 0.2
SIZE_BIAS = 0.01  # by which it reads high once the target has changed
RESHAPING_GAIN = 0.6
# It misses a large change of size altogether, but scores low. So under this score it looks again,
# at one of these scales in turn. A failing tracker's box is more often too small than too large.
POOR_SCORE = 0.55
SCALES = (1.5, 0.7, 1.5)
SCALE_LEAD = 0.15  # the score by which the other scale must win
# The first frame shows how the network's boxes differ from the user's. So much of that lasts.
LASTING, LASTING_SIZE = 0.5, 0.8
MAX_FIRST_ERROR = 0.4

_Length = TypeVar("_Length", float, Floats)
_POINTS = STRIDE * (np.arange(POINTS) - POINTS // 2)


class Proposals(NamedTuple):
    """Each point's log-odds, and the centre and size of its box in the image."""

    odds: Floats
    x: Floats
    y: Floats
    w: Floats
    h: Floats


class NanoTrack:
    """`folder` has nanotrack_backbone.onnx and nanotrack_head.onnx."""

    reach = max(SCALES) * SEARCH_SIDE / (2 * TEMPLATE_SIDE)

    def __init__(self, folder: str | PathLike[str]) -> None:
        path = Path(folder).expanduser()
        self.network = load(path, read_files(path))

    def start(self, image: Array, box: Box) -> "Template":
        return Template(self, image, box)


class Template:
    """One target, as the network saw it in its first frame."""

    def __init__(self, guide: NanoTrack, image: Array, box: Box) -> None:
        self._network, side = guide.network, template_side(box.w, box.h)
        around = image[Box.around(*box.centre, side, side).pixels(*image.shape[:2])]
        self._padding = around.mean(axis=(0, 1)).tolist()
        self._features = self._network.features(self._crop(image, box, TEMPLATE_SIDE))
        error = Offset.between(self._best(image, box)[0], box).within(MAX_FIRST_ERROR)
        x, y, w, h = (LASTING * part for part in error)
        size = (LASTING_SIZE - LASTING) * (error.w + error.h) / 2 - SIZE_BIAS
        self._calibration = Offset(x, y, w + size, h + size)
        self._turn = 0

    def look(self, image: Array, box: Box) -> Answer:
        answer = self._answer(image, box)
        if answer.score >= POOR_SCORE:
            return answer
        scale, self._turn = SCALES[self._turn], (self._turn + 1) % len(SCALES)
        other = self._answer(image, Box.around(*box.centre, scale * box.w, scale * box.h))
        return other if other.score > answer.score + SCALE_LEAD else answer

    def propose(self, image: Array, box: Box) -> Proposals:
        """One run of the network, on a crop about `box`."""
        search = self._network.features(self._crop(image, box, SEARCH_SIDE))
        odds, (left, top, right, bottom) = self._network.compare(self._features, search)
        (x, y), step = box.centre, template_side(box.w, box.h) / TEMPLATE_SIDE
        return Proposals(
            odds,
            x + step * (_POINTS + (right - left) / 2),
            y + step * (_POINTS[:, None] + (bottom - top) / 2),
            step * (left + right),
            step * (top + bottom),
        )

    def _answer(self, image: Array, box: Box) -> Answer:
        best, odds = self._best(image, box)
        x, y, w, h = Offset.between(box, self._calibration.of(best))
        growth = min(max(GROWTH_GAIN * (w + h) / 2, -MAX_GROWTH), MAX_GROWTH)
        widening = RESHAPING_GAIN * (w - h) / 2
        score = min(max((odds - NO_SCORE) / (FULL_SCORE - NO_SCORE), 0.0), SUREST_GUESS)
        return Answer(Offset(x, y, growth + widening, growth - widening).of(box), score)

    def _best(self, image: Array, box: Box) -> tuple[Box, float]:
        """The likeliest box, given that the target is near `box`, and its log-odds."""
        odds, x, y, w, h = self.propose(image, box)
        distance = np.hypot(x - box.centre[0], y - box.centre[1]) / template_side(box.w, box.h)
        resizing = abs(np.log(w / box.w)) + abs(np.log(h / box.h))
        cost = DISTANCE_COST * np.hypot(distance, FREE_DISTANCE) + RESIZE_COST * resizing
        best = np.unravel_index(np.argmax(odds - cost), odds.shape)
        same = (abs(x - x[best]) < SAME_PLACE * w[best]) & (abs(y - y[best]) < SAME_PLACE * h[best])
        highest = float(odds[same].max())
        weights = np.exp(odds[same] - highest)
        mean = (float(np.average(part[same], weights=weights)) for part in (x, y, w, h))
        return Box.around(*mean), highest

    def _crop(self, image: Array, box: Box, pixels: int) -> Array:
        step = template_side(box.w, box.h) / TEMPLATE_SIDE
        # OpenCV counts from the centre of the first pixel.
        left, top = (centre - 0.5 - step * (pixels - 1) / 2 for centre in box.centre)
        return cv2.warpAffine(
            image,
            np.array([[step, 0, left], [0, step, top]]),
            (pixels, pixels),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderValue=self._padding,
        )


def template_side(w: _Length, h: _Length) -> _Length:
    """Of the square that holds a target and its context."""
    context = (w + h) / 2
    side: _Length = ((w + context) * (h + context)) ** 0.5
    return side
