"""The state of a track, and the few dozen scalar operations that each frame takes on the host."""

from functools import partial

import numpy as np

from bandtrack.bands.selection import SELECT_FRAMES, Bands, BandSelector
from bandtrack.bands.sums import Measure
from bandtrack.box import Box
from bandtrack.errors import InputError
from bandtrack.frame import Frame
from bandtrack.pipeline.engine import Command, Engine, Measurement
from bandtrack.pipeline.layout import PLANES
from bandtrack.sensor import Sensor
from bandtrack.tracker import Response, Result, Tracker
from bandtrack.trackers.fast import spectral
from bandtrack.trackers.fast.confidence import Confidence
from bandtrack.trackers.fast.digitise import Digitiser
from bandtrack.trackers.fast.exposure import Exposure
from bandtrack.trackers.fast.fitting import fit_setup
from bandtrack.trackers.fast.motion import Motion, Window
from bandtrack.trackers.fast.plane_mapping import fit_mapping
from bandtrack.trackers.fast.settings import Settings

# The first step fills the colour histograms, the second takes a sample with their likelihoods,
# and the third makes that sample the model.
FIRST_STEPS = 3
MAX_RETAKES = 2  # of one frame, while its light is still being measured


class FastTracker(Tracker):
    """`fast` on any engine. `_submit` and `_collect` are the two halves of an update.

    With the default `bands`, or a list of more than three, the third plane shows the target's
    material. Any other choice gives just its own bands.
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
        if not isinstance(settings, Settings | None):
            raise InputError(f"settings is a Settings object, given in Python, not {settings!r}")
        self.engine = engine
        self._settings = settings or Settings()
        method = spectral.DEFAULT_BANDS if bands is None else bands
        self._selector = BandSelector(method, PLANES, select_frames, measure=measure)

    @property
    def bands(self) -> tuple[int, ...]:
        return self._selector.bands

    @property
    def response(self) -> Response | None:
        scores = None if self._shape is None else self.engine.response
        if scores is None:
            return None
        return Response(np.fft.fftshift(scores), self._window.region(self.engine.grid))

    def _start(self, frame: Frame, box: Box) -> None:
        self._selector.reset()
        self._selector.observe(frame, box)
        self._motion = Motion(box, frame, self.engine.grid, self._settings)
        self._train(frame)

    def _track(self, frame: Frame) -> Result:
        self._submit(frame)
        return self._collect()

    def _submit(self, frame: Frame) -> None:
        self._frame = frame
        self._age += 1
        self._search(self._motion.window(self._settings.momentum), self._confidence.trust)

    def _collect(self) -> Result:
        motion, confidence = self._motion, self._confidence
        found = self._measure()
        confidence.observe(found.peak)
        if confidence.value >= self._settings.lost:
            motion.move(self._window.centred_on(found))
            motion.resize(found, confidence.trust)
        result = Result(motion.box, confidence.value)
        if self._selector.observe(self._frame, result.box):
            self._train(self._frame)
        return result

    def _search(self, window: Window, trust: float = 0.0) -> None:
        """Start the engine on a window of the frame, learning at `trust` of the full rates."""
        settings, self._window = self._settings, window
        (rows, down), (columns, across) = window.axes(self._frame, self.engine.grid)
        early = settings.early_rate / self._age
        command = Command(
            down,
            across,
            self._exposure.gains,
            self._exposure.ceiling,
            rate=trust * max(settings.rate, early),
            colour_rate=trust * max(settings.colour_rate, early),
            box_weight=settings.box_weight * self._confidence.usual / settings.likelihood_weight,
        )
        self.engine.start(self._digitise(self._frame.crop(rows, columns)), command)

    def _measure(self) -> Measurement:
        """What the engine found, taken again if the light has jumped or the target has leapt."""
        found = self.engine.finish()
        for _ in range(MAX_RETAKES):
            if not self._exposure.observe(found.light):
                break
            self._search(self._window)
            found = self.engine.finish()
        if self._motion.is_leap(found):
            self._search(self._window.centred_on(found))
            found = self.engine.finish()
        return found

    def _train(self, frame: Frame) -> None:
        """Fit planes and channels to the box in this frame, and learn the target afresh."""
        settings, engine, selector = self._settings, self.engine, self._selector
        self._window, self._age = self._motion.window(ahead=0), 1
        (rows, down), (columns, across) = self._window.axes(frame, engine.grid)
        self._digitise = Digitiser(frame.crop(rows, columns))
        crop = self._digitise(frame.crop(rows, columns))
        box = _on_crop(self._motion.box, rows, columns)

        scene = partial(spectral.scene_spectra, frame, self._digitise)
        material = spectral.target_material(selector, crop, box, scene, settings)
        bands = spectral.plane_bands(selector, crop, box)
        mapping = fit_mapping(crop, box, bands, material, settings)
        self._exposure = Exposure(mapping, settings)
        command = Command(down, across, mapping.gains, self._exposure.ceiling, 1.0, 1.0, 0.0, True)
        engine.load(fit_setup(crop, command, mapping, self._motion.footprint, engine, settings))
        for _ in range(FIRST_STEPS):
            engine.start(crop, command)
            found = engine.finish()
        self._exposure.begin(found.light)
        self._confidence = Confidence(found.peak, settings)


def _on_crop(box: Box, rows: slice, columns: slice) -> Box:
    x, y = (box.x - columns.start) / columns.step, (box.y - rows.start) / rows.step
    return Box(x, y, box.w / columns.step, box.h / rows.step)
