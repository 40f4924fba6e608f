"""The `fast` tracker: it fits a track to its first frame, and hands each frame to a loop."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bandtrack.arrays import Array
from bandtrack.bands.selecting import SelectingTracker
from bandtrack.bands.selection import Bands
from bandtrack.bands.sums import Measure
from bandtrack.box import Box
from bandtrack.errors import InputError
from bandtrack.frame import Frame
from bandtrack.pipeline.engine import Engine
from bandtrack.sensor import Sensor
from bandtrack.tracker import Response, Result
from bandtrack.trackers.fast import control, spectral
from bandtrack.trackers.fast.digitise import Digitiser
from bandtrack.trackers.fast.exposure import Exposure
from bandtrack.trackers.fast.fitting import fit_setup
from bandtrack.trackers.fast.loop import HostLoop, Loop
from bandtrack.trackers.fast.motion import Motion
from bandtrack.trackers.fast.plane_mapping import fit_mapping
from bandtrack.trackers.fast.settings import Settings, changed
from bandtrack.trackers.fast.state import TrackState

if TYPE_CHECKING:
    from bandtrack.guide import GuideSource


class FastTracker(SelectingTracker):
    """`fast` on any engine or loop. `submit` and `collect` are the two halves of an update.

    With the default `bands`, or a list of more than three, the third plane shows the target's
    material. Any other choice gives just its own bands.
    """

    def __init__(
        self,
        engine: Engine | Loop,
        settings: Settings | None = None,
        *,
        sensor: Sensor | str | None = None,
        bands: Bands | None = None,
        select_frames: int | None = None,
        measure: Measure | None = None,
        guide: "GuideSource | None" = None,
        **changes: float,
    ) -> None:
        self.loop = engine if isinstance(engine, Loop) else HostLoop(engine)
        self._settings = changed(settings, changes)
        super().__init__(sensor, spectral.band_selector(bands, select_frames, measure))
        self._submitted: Frame | None = None
        self.steps = 0  # that the engine took in the latest update
        self._guidance = None
        if guide is not None:
            from bandtrack.trackers.fast.guidance import Guidance

            self._guidance = Guidance(guide)

    @property
    def state(self) -> TrackState | None:
        """The track's state, or None if there is no track. It may be set between frames."""
        return None if self._shape is None else self.loop.state

    @state.setter
    def state(self, state: TrackState) -> None:
        self.loop.state = state

    @property
    def response(self) -> Response | None:
        scores = None if self._shape is None else self.loop.response
        if scores is None:
            return None
        return Response(np.fft.fftshift(scores), self.loop.state.window.region(self.loop.grid))

    def submit(self, frame: Array) -> None:
        """Start `update(frame)`. Leave `frame` as it is until `collect`."""
        self._submit(self._next_frame(frame))

    def collect(self) -> Result:
        """Wait for the frame that was submitted."""
        frame, self._submitted = self._submitted, None
        if frame is None:
            raise InputError("call submit with a frame before collect")
        # If this is cut short, the engine's model is unknown, and the track has ended.
        self._shape = None
        result, self.steps = self.loop.collect(), self.loop.steps
        if result.found and not self.bands_settled:
            self._motion = self.loop.state.track.motion
            self._reselect(frame, result.box)
        self._shape = frame.shape
        return result if self._guidance is None else self._guidance.steer(self, frame, result)

    def restart(self, frame: Frame, box: Box) -> None:
        """Between frames, learn the target afresh at `box`. The bands stay."""
        self._shape = None  # as in `collect`
        self._place(frame, box)
        self._learn_afresh(frame)
        self._shape = frame.shape

    def _start(self, frame: Frame, box: Box) -> None:
        super()._start(frame, box)
        if self._guidance is not None:
            self._guidance.start(frame, box, self._digitise, self._mapping)

    def _track(self, frame: Frame) -> Result:
        self._submit(frame)
        return self.collect()

    def _submit(self, frame: Frame) -> None:
        if self._submitted is not None:
            raise InputError("collect the frame that was submitted before giving the next")
        self._shape = None  # as in `collect`
        self.loop.submit(frame)
        self._submitted, self._shape = frame, frame.shape

    def _place(self, frame: Frame, box: Box) -> None:
        self._submitted = None
        self._motion = Motion.first(box, frame, self.loop.grid, self._settings)

    def _learn_afresh(self, frame: Frame) -> None:
        """Fit planes and channels to the box in this frame, and train on it."""
        settings, loop, selector = self._settings, self.loop, self._selector
        motion = self._motion
        rows, columns = (span.slice for span, _ in motion.bounds.axes(motion.window(ahead=0)))
        self._digitise = Digitiser(frame.crop(rows, columns))
        crop = self._digitise(frame.crop(rows, columns))
        box = _on_crop(motion.box, rows, columns)

        scene = partial(spectral.scene_spectra, frame, self._digitise)
        material = spectral.target_material(selector, crop, box, scene, settings)
        bands = spectral.plane_bands(selector, crop, box)
        mapping = self._mapping = fit_mapping(crop, box, bands, material, settings)
        exposure = Exposure(first_gains=mapping.gains, first_bright=mapping.bright)
        state = control.untrained(motion, exposure)
        command, target = control.next_step(state, settings).command, motion.bounds.footprint
        setup = fit_setup(crop, command, mapping, target, loop.grid, loop.channels, settings)
        loop.load(setup, state, settings, self._digitise)
        loop.submit(frame)
        loop.collect()


def _on_crop(box: Box, rows: slice, columns: slice) -> Box:
    x, y = (box.x - columns.start) / columns.step, (box.y - rows.start) / rows.step
    return Box(x, y, box.w / columns.step, box.h / rows.step)
