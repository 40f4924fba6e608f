"""What takes a track through the steps of a frame: this program, or the core on its own."""

from abc import ABC, abstractmethod

from bandtrack.arrays import Floats
from bandtrack.fixed.engine import FixedEngine
from bandtrack.frame import Frame
from bandtrack.pipeline.engine import Engine, Setup
from bandtrack.tracker import Result
from bandtrack.trackers.fast.digitise import Digitiser
from bandtrack.trackers.fast.settings import Settings
from bandtrack.trackers.fast.state import Task, TrackState
from bandtrack.trackers.fast.steering import DOUBLE, ControlFunctions, traced


class Loop(ABC):
    """`state` may be read and set between frames. `steps` are those of the latest frame."""

    grid: int
    channels: int
    state: TrackState
    steps: int = 0

    @property
    def response(self) -> Floats | None:
        """That of `Engine`."""
        return None

    @abstractmethod
    def load(
        self, setup: Setup, state: TrackState, settings: Settings, digitise: Digitiser
    ) -> None:
        """Begin a track, whose first frame will train it."""

    @abstractmethod
    def submit(self, frame: Frame) -> None:
        """Begin a frame, which must stay as it is until `collect`."""

    @abstractmethod
    def collect(self) -> Result: ...


class HostLoop(Loop):
    """Steps an engine. A fixed one is steered in the core's own arithmetic."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self.grid, self.channels = engine, engine.grid, engine.channels

    @property
    def response(self) -> Floats | None:
        return self.engine.response

    def load(
        self, setup: Setup, state: TrackState, settings: Settings, digitise: Digitiser
    ) -> None:
        self.engine.load(setup)
        self.state, self._settings, self._digitise = state, settings, digitise

    def submit(self, frame: Frame) -> None:
        self._frame, self.steps = frame, 0
        self.state = self._steering.begin_frame(self.state, self._settings)
        self._start_step()

    def collect(self) -> Result:
        advance = self._steering.advance
        while True:
            self.state = advance(self.state, self.engine.finish(), self._settings)
            if self.state.task is Task.NONE:
                del self._frame
                return self.state.track.result
            self._start_step()

    @property
    def _steering(self) -> ControlFunctions:
        return traced() if isinstance(self.engine, FixedEngine) else DOUBLE

    def _start_step(self) -> None:
        rows, columns, command = self._steering.next_step(self.state, self._settings)
        self.steps += 1
        self.engine.start(self._digitise(self._frame.crop(rows.slice, columns.slice)), command)
