"""The `Engine` on a core, be it the model or the fabric."""

from typing import Protocol

from bandtrack.arrays import Floats
from bandtrack.dataflow.single import single
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.conversion import coefficients, control, measurement, response_unit
from bandtrack.fixed.core import CoreModel
from bandtrack.fixed.program import Coefficients, Control, Readings
from bandtrack.frame import Frame
from bandtrack.pipeline.engine import Command, Measurement, Setup


class CoreBackend(Protocol):
    """What runs the core's steps: its model, or the driver of the fabric."""

    def load(self, coefficients: Coefficients) -> None: ...

    def start(self, crop: Frame, control: Control) -> None: ...

    def finish(self) -> Readings: ...


class FixedEngine:
    """An `Engine` on a core."""

    def __init__(self, core: CoreBackend, config: CoreConfig) -> None:
        self.core, self.config = core, config
        self.grid, self.channels = config.grid, config.channels

    @property
    def response(self) -> Floats | None:
        if not isinstance(self.core, CoreModel):
            return None
        return self.core.stages["response"] * response_unit(self.config)

    def load(self, setup: Setup) -> None:
        self.config.check_bands(len(setup.mix))
        self.core.load(coefficients(setup))

    def start(self, crop: Frame, command: Command) -> None:
        self._pixels = crop.shape[0] * crop.shape[1]
        self.core.start(crop, control(command, self.grid))

    def finish(self) -> Measurement:
        # The control unit reads them in single precision.
        readings = Readings._make(map(single, self.core.finish()))
        return measurement(readings, self._pixels, self.config)
