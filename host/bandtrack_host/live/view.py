"""A snapshot as the page gets it: facts in JSON, a line end, and the picture as a JPEG."""

import json
from dataclasses import dataclass, field
from statistics import median
from typing import Any

import cv2
import numpy as np

from bandtrack.arrays import Floats
from bandtrack.box import Box
from bandtrack.drawing import FalseColour
from bandtrack.frame import Frame
from bandtrack.nodata import screen
from bandtrack.sensor import Sensor
from bandtrack_host.live.session import Snapshot, Target

MAX_SIDE = 1280  # pixels: a larger frame is thinned for the page
QUALITY = 88
SURROUND = 2.0  # the ring about a target reaches this many times its box
SPECTRUM_SIDE = 32  # places along each side that a spectrum is averaged over, at most
REFIT_FRAMES, REFIT_RATE = 10, 0.3  # the stretch follows the light, too slowly to flicker
_FIT_SIDE = 96


@dataclass
class View:
    """`label` says what tracks. One thread at a time may call `message`."""

    name: str
    label: str
    shape: tuple[int, ...]
    sensor: Sensor | None
    wavelengths: tuple[float, ...] | None
    _stretches: dict[int | None, tuple[int, FalseColour]] = field(default_factory=dict)

    def message(self, snapshot: Snapshot, band: int | None) -> bytes:
        """`band` is the one to show, or None for false colour."""
        frame = Frame.of(snapshot.capture.pixels, self.sensor)
        shown = _thinned(frame, MAX_SIDE)
        picture = self._colour(shown, snapshot.capture.number, band)(shown)
        bgr = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
        jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1]
        return json.dumps(self._facts(snapshot, screen(frame))).encode() + b"\n" + jpeg.tobytes()

    def _colour(self, frame: Frame, number: int, band: int | None) -> FalseColour:
        fitted, old = self._stretches.get(band, (0, None))
        if old is not None and number < fitted + REFIT_FRAMES:
            return old
        new = FalseColour.fit(_thinned(frame, _FIT_SIDE), None if band is None else [band])
        recent = number < fitted + 10 * REFIT_FRAMES
        if recent and old is not None and old.limits is not None and new.limits is not None:
            new = FalseColour(new.bands, old.limits + REFIT_RATE * (new.limits - old.limits))
        self._stretches[band] = number, new
        return new

    def _facts(self, snapshot: Snapshot, frame: Frame) -> dict[str, Any]:
        times, delays = zip(*snapshot.timings, strict=True) if snapshot.timings else ((), ())
        running = len(times) > 1 and not snapshot.paused and not snapshot.ended
        return {
            "name": self.name,
            "label": self.label,
            "shape": self.shape,
            "wavelengths": self.wavelengths,
            "frame": snapshot.capture.number,
            "paused": snapshot.paused,
            "ended": snapshot.ended,
            "dropped": snapshot.dropped,
            "rate": (len(times) - 1) / (times[-1] - times[0]) if running else None,
            "delay": median(delays) if running else None,
            "targets": [_target(number, one, frame) for number, one in snapshot.targets.items()],
        }


def spectra(frame: Frame, box: Box) -> tuple[Floats, Floats]:
    """The mean of each band in the box, and in the ring around it. NaN where there is none."""
    height, width, _ = frame.shape
    reach = Box.around(*box.centre, SURROUND * box.w, SURROUND * box.h).pixels(height, width)
    spans = [slice(s.start, s.stop, -(-(s.stop - s.start) // SPECTRUM_SIDE)) for s in reach]
    rows, columns = (
        np.isin(range(span.start, span.stop, span.step), range(own.start, own.stop))
        for span, own in zip(spans, box.pixels(height, width), strict=True)
    )
    cube, inside = frame.crop(*spans).cube().astype(np.float64), np.outer(rows, columns)
    return _mean(cube[inside]), _mean(cube[~inside])


def _mean(samples: Floats) -> Floats:
    known = np.isfinite(samples)
    with np.errstate(invalid="ignore"):
        mean: Floats = np.where(known, samples, 0).sum(axis=0) / known.sum(axis=0)
    return mean


def _target(number: int, target: Target, frame: Frame) -> dict[str, Any]:
    result = target.result
    own, surround = (
        [value if np.isfinite(value) else None for value in spectrum.tolist()]
        for spectrum in spectra(frame, result.box)
    )
    return {
        "number": number,
        "box": [float(value) for value in result.box],
        "found": bool(result.found),
        "confidence": float(result.confidence),
        "trace": [round(float(one.confidence), 2) for one in target.trace],
        "lost": [index for index, one in enumerate(target.trace) if not one.found],
        "bands": [int(band) for band in target.bands],
        "spectrum": own,
        "surround": surround,
    }


def _thinned(frame: Frame, side: int) -> Frame:
    every = slice(None, None, -(-max(frame.shape[:2]) // side))
    return frame.crop(every, every)
