"""A source that is read on a thread of its own, for as long as it lasts."""

import logging
import threading
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

from bandtrack.arrays import Array
from bandtrack.camera import Camera
from bandtrack.camera.correction import Correction
from bandtrack.errors import InputError
from bandtrack.frame import Frame
from bandtrack.sensor import Sensor
from bandtrack.sequences import average_frame
from bandtrack.sequences.mosaic import find_mosaic, grey_plane
from bandtrack.streams.backlog import Backlog, Capture
from bandtrack.streams.devices import Shots

__all__ = ["Capture", "Stream"]

PATIENCE = 5.0  # seconds, after which the wait for a pipe is reported
_POLL = 0.25
_CLOCK_JUMP = 10.0  # seconds: a longer step in a stream's time is a new clock, not a pause


class Stream:
    """Iterating gives H x W x bands frames, and `captures` gives them as stored, with numbers.

    Either ends with the source, or raises `InputError` if it stalls or breaks. Close it, or use
    it in a `with` block.
    """

    def __init__(
        self,
        name: str,
        shots: Shots,
        sensor: Sensor | None,
        camera: Camera,
        timeout: float | None,
        drops: bool,
    ) -> None:
        self.name, self._timeout = name, timeout
        self.rate: float | None = None
        self.ended = False
        self.recorded = False  # True for a file of raw frames, which has no pace of its own
        self._backlog, self._failure = Backlog(drops), ""
        self._heard, self._number, self._reported = perf_counter(), 0, False
        self._thread = threading.Thread(target=self._read, args=(shots,), daemon=True)
        self._thread.start()
        try:
            while (first := self._take(_POLL)) is None:
                if self.ended:
                    raise InputError(f"{name} ended before its first frame")
            self._fit(first.pixels, sensor, camera)
        except BaseException:
            self.close()
            raise
        self._first: Capture | None = first

    @property
    def dropped(self) -> int:
        """The frames that were lost because the reader fell behind."""
        return self._backlog.dropped

    def __iter__(self) -> Iterator[Array]:
        return (Frame.of(capture.pixels, self.sensor).cube() for capture in self.captures())

    def captures(self) -> Iterator[Capture]:
        while not self.ended:
            if (capture := self.poll(_POLL)) is not None:
                yield capture

    def poll(self, seconds: float) -> Capture | None:
        """The next frame, or None if it has not come in that time or the source has `ended`."""
        capture, self._first = self._first or self._take(seconds), None
        if capture is None:
            return None
        pixels = capture.pixels
        if (pixels.shape, pixels.dtype) != self._stored:
            raise InputError(f"{self.name} changed its size or depth at frame {capture.number}")
        return capture._replace(pixels=self._correct(pixels[..., 1] if self._thrice else pixels))

    def close(self) -> None:
        self.ended = True
        self._backlog.close()
        self._thread.join(_POLL)

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _fit(self, first: Array, stated: Sensor | None, camera: Camera) -> None:
        self._stored = first.shape, first.dtype
        sensor = stated or find_mosaic([first], None, Path(self.name))
        self.sensor = sensor if sensor and sensor.rows * sensor.columns > 1 else None
        self.notes: tuple[str, ...] = ()
        if self.sensor and not stated:
            self.notes = (f"the pixels show a {sensor} mosaic; --sensor changes that",)
        # Video often holds a grey mosaic three times over.
        self._thrice = self.sensor is not None and first.ndim == 3
        plane = grey_plane(first) if self._thrice else first
        if plane is None and not camera.sensor and sensor == camera.mosaic:
            self.sensor, self._thrice, plane = None, False, first
        if plane is None:
            raise InputError(f"--sensor {sensor} is for raw mosaics, but {self.name} has bands")
        self._correct = Correction(camera, plane, self.sensor, None, average_frame)
        self.wavelengths = self._correct.wavelengths
        self.first_frame = self._correct(plane)
        self.shape = Frame.of(self.first_frame, self.sensor).shape
        self.notes += self._correct.notes
        self.files = camera.files

    def _take(self, seconds: float) -> Capture | None:
        over = self._backlog.closed
        capture = self._backlog.take(seconds)
        if capture is not None:
            self._heard, self._number, self._reported = perf_counter(), capture.number, False
            return capture
        silence = perf_counter() - self._heard
        if not over and self._timeout is not None and silence > self._timeout:
            over, self._failure = True, self._stalled()
        if over:
            self.ended = True
            if self._failure:
                place = f"failed after frame {self._number}" if self._number else "gave no frame"
                raise InputError(f"{self.name} {place}: {self._failure}")
        elif self._timeout is None and silence > PATIENCE and not self._reported:
            self._reported = True
            logging.getLogger("bandtrack").warning(
                "%s has stalled after %d frames: waiting for more", self.name, self._number
            )
        return None

    def _stalled(self) -> str:
        return f"it stalled, and sent nothing for {self._timeout:g} s"

    def _read(self, shots: Shots) -> None:
        origin, last = 0.0, None
        try:
            for number, (pixels, seconds, self.rate) in enumerate(shots, 1):
                now, early = perf_counter(), 0.0
                if seconds is not None:
                    if last is None or abs(seconds - last) > _CLOCK_JUMP:
                        origin = now - seconds
                    early, last = origin + seconds - now, seconds
                self._backlog.put(Capture(number, pixels, now), max(early, 0))
                if self._backlog.closed:
                    break
        except TimeoutError:
            self._failure = self._stalled()
        except Exception as error:  # Whatever a device raises must reach the reader's thread.
            self._failure = getattr(error, "strerror", None) or str(error) or type(error).__name__
        finally:
            self._backlog.close()
            shots.close()
