"""The state of a track, and the few dozen scalar operations that each frame takes on the host."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bandtrack.band_sums import Measure
from bandtrack.box import Box
from bandtrack.engine import Command, Engine, Measurement
from bandtrack.fixed import statistics
from bandtrack.fixed.config import CoreConfig
from bandtrack.frame import Frame
from bandtrack.layout import PLANES
from bandtrack.selection import SELECT_FRAMES, Bands, BandSelector
from bandtrack.sensor import Sensor
from bandtrack.tracker import Response, Result, Tracker
from bandtrack.trackers.fast.confidence import Confidence
from bandtrack.trackers.fast.digitise import Digitiser
from bandtrack.trackers.fast.exposure import Exposure
from bandtrack.trackers.fast.fitting import fit_setup
from bandtrack.trackers.fast.motion import Motion
from bandtrack.trackers.fast.palette import fit_palette
from bandtrack.trackers.fast.settings import Settings

DEFAULT_BANDS = "separability"
SCENE_SIDE = 48  # about this many pixels along each axis stand for the whole frame
# The first step fills the colour histograms, the second takes a sample with their likelihoods,
# and the third makes that sample the model.
FIRST_STEPS = 3
MAX_RETAKES = 2  # of one frame, while its light is still being measured


def fixed_measure(config: CoreConfig) -> Measure:
    """C, E and D as the core computes them."""
    sums = partial(statistics.band_sums, mean_bits=config.entropy_bits)
    return partial(statistics.measure, sums=sums)


class FastTracker(Tracker):
    """`fast` on any engine. `_submit` and `_collect` are the two halves of an update.

    With the default `bands`, or a list of more than three, the third plane also shows the
    target's material. Any other choice gives just its own bands.
    """

    def __init__(
        self,
        engine: Engine,
        settings: Settings | None = None,
        *,
        sensor: Sensor | str | None = None,
        bands: Bands | None = None,
        select_frames: int = SELECT_FRAMES,
        measure: Measure | None = None,
    ) -> None:
        super().__init__(sensor)
        self.engine = engine
        self._settings = settings or Settings()
        method = DEFAULT_BANDS if bands is None else bands
        self._selector = BandSelector(method, PLANES, select_frames, measure=measure)

    @property
    def bands(self) -> tuple[int, ...]:
        return self._selector.bands

    @property
    def response(self) -> Response | None:
        scores = self.engine.response
        if scores is None:
            return None
        x, y, cell_w, cell_h = self._searched
        side = len(scores)
        region = Box.around(x - cell_w / 2, y - cell_h / 2, side * cell_w, side * cell_h)
        return Response(np.fft.fftshift(scores), region)

    def _start(self, frame: Frame, box: Box) -> None:
        self._selector.reset()
        self._selector.observe(frame, box)
        self._motion = Motion(box, frame, self.engine.grid, self._settings)
        self._train(frame)

    def _track(self, frame: Frame) -> Result:
        self._submit(frame)
        return self._collect()

    def _submit(self, frame: Frame) -> None:
        self._frame, self._searched = frame, self._motion.search
        self._age += 1
        self._search(self._confidence.trust)

    def _collect(self) -> Result:
        motion, confidence = self._motion, self._confidence
        found = self._exposed()
        confidence.observe(found.peak)
        if confidence.value >= self._settings.lost:
            motion.move(found)
            motion.resize(found, confidence.trust)
        result = Result(motion.box, confidence.value)
        if self._selector.observe(self._frame, result.box):
            self._train(self._frame)
        return result

    def _search(self, trust: float) -> None:
        """Start the engine on the frame's window, learning at `trust` of the full rates."""
        settings = self._settings
        (rows, down), (columns, across) = self._motion.window()
        early = settings.early_rate / self._age
        command = Command(
            down,
            across,
            tuple(gain / self._exposure.factor for gain in self._gains),
            self._exposure.ceiling,
            trust * max(settings.rate, early),
            trust * max(settings.colour_rate, early),
            settings.pull * self._confidence.usual / settings.likelihood / settings.gain,
        )
        self.engine.start(self._digitise(self._frame.crop(rows, columns)), command)

    def _exposed(self) -> Measurement:
        """The engine's measurement, taken again at a new gain if the light has jumped."""
        found = self.engine.finish()
        for _ in range(MAX_RETAKES):
            if not self._exposure.observe(found.light):
                break
            self._search(trust=0.0)
            found = self.engine.finish()
        return found

    def _train(self, frame: Frame) -> None:
        """Fit planes and channels to the box in this frame, and learn the target afresh."""
        settings, box = self._settings, self._motion.box
        (rows, down), (columns, across) = self._motion.window()
        self._digitise = Digitiser(frame.crop(rows, columns))
        lattice = self._digitise(frame.crop(rows, columns))
        sparse = (slice(None, None, -(-side // SCENE_SIDE)) for side in frame.shape[:2])
        scene = self._digitise(frame.crop(*sparse))
        within = Box(
            (box.x - columns.start) / columns.step,
            (box.y - rows.start) / rows.step,
            box.w / columns.step,
            box.h / rows.step,
        )
        palette = fit_palette(lattice, within, scene, *self._plane_bands(frame, box), settings)
        self._gains, self._exposure = palette.gains, Exposure(palette.bright, settings)
        command = Command(down, across, palette.gains, self._exposure.ceiling, 1.0, 1.0, 0.0, True)
        target = self._motion.footprint
        self.engine.load(fit_setup(lattice, command, palette, target, self.engine, settings))
        for _ in range(FIRST_STEPS):
            self.engine.start(lattice, command)
            found = self.engine.finish()
        self._exposure.begin(found.light)
        self._confidence = Confidence(found.peak, settings)
        self._searched, self._age = self._motion.search, 1

    def _plane_bands(self, frame: Frame, box: Box) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The bands of the planes, and those of the material, if any."""
        chosen = self._selector.bands
        if len(chosen) > PLANES:
            among = BandSelector(DEFAULT_BANDS, PLANES, frames=1)
            among.observe(Frame.of(frame.pick(chosen)), box)
            return tuple(chosen[index] for index in among.bands), chosen
        if self._selector.method == DEFAULT_BANDS and frame.bands > PLANES:
            return chosen, tuple(range(frame.bands))
        return chosen, ()
