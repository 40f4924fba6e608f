"""Background-aware correlation filters: classic BACF, and the paper's form of it."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.bands.selecting import SelectingTracker
from bandtrack.bands.selection import BandSelector
from bandtrack.bands.sums import Measure
from bandtrack.box import Box
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.config_file import read_changes
from bandtrack.fixed.statistics import fixed_measure
from bandtrack.frame import Frame
from bandtrack.sensor import Sensor
from bandtrack.tracker import Response, Result, Tracker
from bandtrack.trackers.bacf.fixed.engine import FixedFilter
from bandtrack.trackers.bacf.geometry import SCALE_STEP, Geometry, nearest
from bandtrack.trackers.bacf.presets import ON_CORE_GRID, Preset, choose_preset
from bandtrack.trackers.blackout import Blackout
from bandtrack.trackers.cyclic import Peak
from bandtrack.trackers.odds import Odds
from bandtrack.trackers.patches import Cut, Surroundings

# The present size comes first, so that it wins a tie.
SCALES = tuple(SCALE_STEP**power for power in (0, -1, 1, -2, 2))
ODDS = Odds(even=0.30, slope=9.7)
# Under this the target counts as lost. The filter goes on as published, and may regain it.
LEAST_CONFIDENCE = 0.2


class Arithmetic(Protocol):
    """The arithmetic, from pixels to a peak. A sample is the features' spectra in its own form."""

    def load(self, grid: Geometry) -> None: ...

    def sample(self, cut: Cut) -> Any: ...

    def learn(self, sample: Any, afresh: bool) -> None: ...

    def respond(self, sample: Any) -> tuple[Floats, Peak]: ...


def create(name: str, backend: str, **options: Any) -> Tracker:
    preset, sensor = choose_preset(name, options), options.get("sensor")
    config = CoreConfig(**read_changes(options.get("config")))
    if backend == "fixed":
        fixed = FixedFilter(preset, config)
        return BacfTracker(fixed, preset, sensor, config.grid, fixed_measure(config))
    # Imported late, because boards run the fixed model and have no numba.
    from bandtrack.trackers.bacf.engine import FloatFilter

    cells = config.grid if name == ON_CORE_GRID else None
    return BacfTracker(FloatFilter(preset), preset, sensor, cells)


@dataclass(frozen=True)
class _Match:
    """The filter's answer at one scale."""

    scale: float
    sample: Any
    scores: Floats
    peak: Peak


class BacfTracker(SelectingTracker):
    """Searches five scales around the last position, then learns from the new one."""

    def __init__(
        self,
        arithmetic: Arithmetic,
        preset: Preset,
        sensor: Sensor | str | None = None,
        cells: int | None = None,
        measure: Measure | None = None,
    ) -> None:
        super().__init__(
            sensor, BandSelector(preset.bands, frames=preset.select_frames, measure=measure)
        )
        self._filter, self._preset, self._cells = arithmetic, preset, cells
        self._searched: tuple[Floats, Box] | None = None
        self._clearest = 0.0  # the highest peak so far, which a peak is scored against

    @property
    def response(self) -> Response | None:
        if self._searched is None:
            return None
        scores, region = self._searched
        return Response(np.fft.fftshift(scores), region)

    def _place(self, frame: Frame, box: Box) -> None:
        grid = Geometry.of(box, frame.shape[:2], self._preset.shrink_cells, self._cells)
        self._grid = grid
        self._filter.load(grid)
        self._centre, self._scale = grid.first_centre, grid.first_scale
        self._last_known = grid.box(self._centre, self._scale)
        self._searched = None

    def _track(self, frame: Frame) -> Result:
        around = self._surroundings(frame, self._scale * max(SCALES))
        if self._blackout.covers(frame) or around.flat:
            self._searched = None
            return Result.lost(self._last_known)
        matches = (self._match(around, self._scale * factor) for factor in SCALES)
        best = max(matches, key=lambda match: match.peak.value)
        peak = best.peak.value
        score = peak / max(self._clearest, peak) if peak > 0 else 0.0
        if self._blackout.cut(score):
            self._searched = None
            return Result.lost(self._last_known)
        moved = self._move(best)
        box = self._grid.box(self._centre, self._scale)
        self._clearest = max(self._clearest, peak)
        confidence = ODDS(score)
        found = confidence >= LEAST_CONFIDENCE
        self._last_known = box if found else self._last_known
        if not (found and self._reselect(frame, box)):
            self._filter.learn(self._sample_here(frame) if moved else best.sample, afresh=False)
        return Result(self._last_known, confidence, found)

    def _learn_afresh(self, frame: Frame) -> None:
        self._blackout = Blackout(frame, self.bands)
        sample = self._sample_here(frame)
        self._filter.learn(sample, afresh=True)
        self._clearest = float(self._filter.respond(sample)[0].max())

    def _match(self, around: Surroundings, scale: float) -> _Match:
        sample = self._sample(around, scale)
        return _Match(scale, sample, *self._filter.respond(sample))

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

    def _sample_here(self, frame: Frame) -> Any:
        return self._sample(self._surroundings(frame, self._scale), self._scale)

    def _sample(self, around: Surroundings, scale: float) -> Any:
        return self._filter.sample(around.cut(nearest(self._grid.patch * scale)))
