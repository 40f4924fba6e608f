"""Our trackers under other libraries' conventions, and our band selection before their trackers."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from PIL import Image

from bandtrack.arrays import Array, Floats
from bandtrack.bands.selecting import SelectingTracker
from bandtrack.bands.selection import SELECT_FRAMES, Bands, BandSelector
from bandtrack.bands.sums import WHITE, white_level
from bandtrack.box import Box
from bandtrack.errors import InputError
from bandtrack.frame import Frame
from bandtrack.sensor import Sensor
from bandtrack.sequences.formats import open_file
from bandtrack.sequences.source import Hints
from bandtrack.tracker import Result, Tracker

Rect = tuple[int, int, int, int]
Picture = str | PathLike[str] | Image.Image | Array

CHANNELS = 3
GAIN_RATE = 0.25  # follows a change of light in a few frames, without flickering at each glint


class OpenCvTracker:
    """OpenCV's convention: colour is BGR, and `update` gives (found, box in whole pixels)."""

    def __init__(self, tracker: Tracker, min_confidence: float = 0.1) -> None:
        self._tracker, self._min_confidence = tracker, min_confidence

    def init(self, image: Array, box: Iterable[float]) -> None:
        self._tracker.init(_bgr_to_rgb(image), box)

    def update(self, image: Array) -> tuple[bool, Rect]:
        result = self._tracker.update(_bgr_to_rgb(image))
        x, y, w, h = (round(value) for value in result.box)
        found = result.found and result.confidence >= self._min_confidence
        return bool(found), (x, y, max(w, 1), max(h, 1))


class Got10kTracker:
    """A tracker for got10k's experiments. Its own loop would cut every frame to 8-bit RGB."""

    is_deterministic = True

    def __init__(self, tracker: Tracker, name: str = "bandtrack") -> None:
        self._tracker, self.name = tracker, name

    def init(self, image: Picture, box: Iterable[float]) -> None:
        self._tracker.init(_pixels(image), box)

    def update(self, image: Picture) -> Floats:
        return np.array(self._tracker.update(_pixels(image)).box)

    def track(
        self, img_files: Sequence[Picture], box: Iterable[float], visualize: bool = False
    ) -> tuple[Floats, Floats]:
        """The box in each frame, and the seconds that it took."""
        if visualize:
            raise InputError("visualize is not supported: `bandtrack track --video` draws a track")
        boxes, seconds = np.tile(np.fromiter(box, float), (len(img_files), 1)), []
        for index, file in enumerate(img_files):
            pixels, start = _pixels(file), time.perf_counter()
            if index == 0:
                self.init(pixels, boxes[0])
            else:
                boxes[index] = self.update(pixels)
            seconds.append(time.perf_counter() - start)
        return boxes, np.array(seconds)


class ColourTracker(Protocol):
    """Any tracker of H x W x 3 bytes. `update` gives a box, (found, box), or a `Result`."""

    def init(self, image: Array, box: Rect, /) -> object: ...

    def update(self, image: Array, /) -> Any: ...


class SelectedBands(SelectingTracker):
    """Shows a three-channel tracker the three best bands, each scaled to 8 bits.

    The tracker is started again, where it last was, if the choice changes at `select_frames`.
    """

    def __init__(
        self,
        tracker: ColourTracker,
        bands: Bands = "separability",
        select_frames: int = SELECT_FRAMES,
        sensor: Sensor | str | None = None,
    ) -> None:
        super().__init__(sensor, BandSelector(bands, CHANNELS, select_frames))
        self._tracker = tracker

    def _place(self, frame: Frame, box: Box) -> None:
        if len(self.bands) > CHANNELS:
            raise InputError(f"a three-channel tracker cannot take {len(self.bands)} bands")
        self._box = box

    def _track(self, frame: Frame) -> Result:
        result = answered_result(self._tracker.update(self._picture(frame)), self._box)
        if not result.found:
            return replace(result, box=self._box)
        self._box = result.box
        self._reselect(frame, self._box)
        return result

    def _learn_afresh(self, frame: Frame) -> None:
        self._whites: Floats | None = None
        rows, columns = self._box.pixels(*frame.shape[:2])
        rect = columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start
        self._tracker.init(self._picture(frame), rect)

    def _picture(self, frame: Frame) -> Array:
        planes = frame.pick((self.bands * CHANNELS)[:CHANNELS])
        if planes.dtype == np.uint8 and frame.bands <= CHANNELS:
            return planes
        # A gain for each band, or a dim one would be left with a few grey levels.
        whites = np.array([white_level(Frame.of(planes[..., i])) for i in range(CHANNELS)])
        if self._whites is not None:
            whites = self._whites + GAIN_RATE * (whites - self._whites)
        self._whites = whites
        levels = np.clip(np.nan_to_num(planes * (WHITE / whites)), 0, WHITE)
        picture: Array = np.rint(levels).astype(np.uint8)
        return picture


def answered_result(answer: Any, missed: Box) -> Result:
    """What another library's `update` returned, with `missed` as the box if it gave none.

    An answer without a `confidence` and `found` of its own is sure of any box that it gives.
    """
    box = answered_box(answer)
    if box is None or not np.isfinite(box).all():
        return Result.lost(missed)
    found, stated = bool(getattr(answer, "found", True)), getattr(answer, "confidence", None)
    try:
        confidence = np.nan_to_num(float(found if stated is None else stated))
    except (TypeError, ValueError) as error:
        raise InputError(f"update gave the confidence {stated!r:.60}, not a number") from error
    return Result(box, float(np.clip(confidence, 0, 1)), found)


def answered_box(answer: Any) -> Box | None:
    """The box in what another library's `update` returned, or None if it found nothing.

    The answer is a box, None, OpenCV's (found, box), or anything that has a `box`.
    """
    box = getattr(answer, "box", answer)
    try:
        if isinstance(box, tuple | list) and len(box) == 2 and not np.isscalar(box[1]):
            box = box[1] if box[0] else None
        return None if box is None else Box(*map(float, box))
    except (TypeError, ValueError) as error:
        raise InputError(f"update returned {answer!r:.60}, not x, y, w, h or None") from error


def _bgr_to_rgb(image: Array) -> Array:
    return image[..., ::-1] if np.shape(image)[2:] == (CHANNELS,) else image


def _pixels(image: Picture) -> Array:
    if isinstance(image, str | PathLike):
        return open_file(Path(image), Hints(), one_frame=True).read(0)
    if isinstance(image, Image.Image) and image.mode in ("P", "RGBA", "CMYK"):
        image = image.convert("RGB")
    return np.asarray(image)
