"""Background-aware correlation filters: classic BACF, and the paper's form of it."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from bandtrack import admm, fft
from bandtrack.arrays import Floats, Spectra
from bandtrack.box import Box
from bandtrack.correlate import correlate
from bandtrack.errors import InputError
from bandtrack.features.sets import Feature, parse_features
from bandtrack.frame import Frame
from bandtrack.newton import Peak, refine
from bandtrack.patches import Surroundings
from bandtrack.selection import Bands, BandSelector
from bandtrack.sensor import Sensor
from bandtrack.tracker import Response, Result, Tracker
from bandtrack.trackers.bacf_geometry import SCALE_STEP, Geometry, nearest
from bandtrack.trackers.blackout import Blackout

# The present size comes first, so that it wins a tie.
SCALES = tuple(SCALE_STEP**power for power in (0, -1, 1, -2, 2))
MAX_GAIN = 1000  # keeps the model's energy within float32


@dataclass(frozen=True)
class Preset:
    """All that differs between the trackers. Each field is an option of `create_tracker`."""

    features: str | Feature
    learning_rate: float
    shrink_cells: bool  # cells of 1 to 3 pixels for targets under 23 pixels
    gain: float = 1.0  # multiplies the features, which divides ADMM's penalty by its square
    bands: Bands = "paper"
    select_frames: int = 5

    def __post_init__(self) -> None:
        if not isinstance(self.learning_rate, int | float) or not 0 <= self.learning_rate <= 1:
            raise InputError(f"the learning rate is from 0 to 1, not {self.learning_rate!r}")
        if not isinstance(self.gain, int | float) or not 0 < self.gain <= MAX_GAIN:
            raise InputError(f"the gain is above 0 and at most {MAX_GAIN}, not {self.gain!r}")
        if not isinstance(self.select_frames, int):
            raise InputError(f"select_frames is a whole number, not {self.select_frames!r}")
        if self.shrink_cells not in (True, False):
            raise InputError(f"shrink_cells is true or false, not {self.shrink_cells!r}")


PRESETS = {
    "paper": Preset("bhog+sshmg", learning_rate=0.004, shrink_cells=False),
    "bacf": Preset("hog", learning_rate=0.013, shrink_cells=True),
}


def create(name: str, backend: str, sensor: Sensor | str | None = None, **options: Any) -> Tracker:
    known = [field.name for field in fields(Preset)]
    for option in options:
        if option not in known:
            raise InputError(f"{name} has no option {option!r}: it has sensor, {', '.join(known)}")
    return BacfTracker(replace(PRESETS[name], **options), sensor)


@dataclass(frozen=True)
class _Match:
    """The filter's answer at one scale."""

    scale: float
    sample: Spectra
    scores: Floats
    peak: Peak


class BacfTracker(Tracker):
    """Searches five scales around the last position, then learns from the new one."""

    def __init__(self, preset: Preset, sensor: Sensor | str | None = None) -> None:
        super().__init__(sensor)
        self._preset = preset
        self._features = parse_features(preset.features)
        self._selector = BandSelector(preset.bands, frames=preset.select_frames)
        self._searched: tuple[Floats, Box] | None = None
        self._clearest = 0.0  # the highest peak so far, which confidence is measured against

    @property
    def bands(self) -> tuple[int, ...]:
        return self._selector.bands

    @property
    def response(self) -> Response | None:
        if self._searched is None:
            return None
        scores, region = self._searched
        return Response(np.fft.fftshift(scores), region)

    def _start(self, frame: Frame, box: Box) -> None:
        self._selector.reset()
        self._selector.observe(frame, box)
        grid = self._grid = Geometry.of(box, frame.shape[:2], self._preset.shrink_cells)
        self._label, self._mask = grid.label(), grid.mask()
        self._window = grid.window() * np.float32(self._preset.gain)
        self._centre, self._scale = grid.first_centre, grid.first_scale
        self._searched = None
        self._learn_afresh(frame)

    def _track(self, frame: Frame) -> Result:
        around = self._surroundings(frame, self._scale * max(SCALES))
        if self._blackout.covers(frame) or around.flat:
            self._searched = None
            return Result(self._grid.box(self._centre, self._scale), 0.0)
        matches = (self._match(around, self._scale * factor) for factor in SCALES)
        best = max(matches, key=lambda match: match.peak.value)
        moved = self._move(best)
        box = self._grid.box(self._centre, self._scale)
        self._clearest = max(self._clearest, best.peak.value)
        confidence = best.peak.value / self._clearest if best.peak.value > 0 else 0.0
        if self._selector.observe(frame, box):
            self._learn_afresh(frame)
        else:
            sample = self._sample_here(frame) if moved else best.sample
            admm.blend(self._model, sample, self._preset.learning_rate)
            self._filters = admm.train(self._model, self._label, self._mask)
        return Result(box, confidence)

    def _learn_afresh(self, frame: Frame) -> None:
        self._blackout = Blackout(frame, self.bands)
        self._model = self._sample_here(frame)
        self._filters = admm.train(self._model, self._label, self._mask)
        own = fft.inverse(correlate(self._filters, self._model), self._mask.shape)
        self._clearest = float(own.max())

    def _match(self, around: Surroundings, scale: float) -> _Match:
        sample = self._sample(around, scale)
        spectrum = correlate(self._filters, sample)
        scores = fft.inverse(spectrum, self._mask.shape)
        return _Match(scale, sample, scores, refine(spectrum, scores))

    def _move(self, match: _Match) -> bool:
        """Go to the match. False if that is just where its sample was cut."""
        grid, (row, column) = self._grid, self._centre
        pitch = grid.cell * match.scale
        # The middle of the cell that stands for no shift lies on the target's centre.
        x, y = grid.box(self._centre, self._scale).centre
        margin, extent = (grid.side // 2 + 0.5) * pitch, grid.side * pitch
        self._searched = match.scores, Box(x - margin, y - margin, extent, extent)
        down, right = nearest(match.peak.down * pitch), nearest(match.peak.right * pitch)
        self._centre = grid.clamp_centre(row + down, column + right)
        self._scale = grid.clamp_scale(match.scale)
        return (self._centre, self._scale) != ((row, column), match.scale)

    def _surroundings(self, frame: Frame, scale: float) -> Surroundings:
        size = self._grid.patch
        return Surroundings(frame, self.bands, self._centre, nearest(size * scale), size)

    def _sample_here(self, frame: Frame) -> Spectra:
        return self._sample(self._surroundings(frame, self._scale), self._scale)

    def _sample(self, around: Surroundings, scale: float) -> Spectra:
        patch = around.patch(nearest(self._grid.patch * scale))
        parts = [feature(patch, self._grid.cell) for feature in self._features]
        channels = np.empty((sum(map(len, parts)), *self._window.shape), np.float32)
        first = 0
        for part in parts:
            np.multiply(part, self._window, out=channels[first : first + len(part)])
            first += len(part)
        return fft.forward(channels)
