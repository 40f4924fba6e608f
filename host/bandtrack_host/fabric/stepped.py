"""A track that the host takes through the fabric a step at a time, copying only each window."""

from bandtrack.fixed.engine import FixedEngine
from bandtrack.fixed.program import Coefficients, Control, Readings
from bandtrack.frame import Frame
from bandtrack.trackers.fast.loop import HostLoop
from bandtrack_firmware.sequence import CoreDriver
from bandtrack_host.fabric.meter import Meter


class _MeteredCore:
    def __init__(self, driver: CoreDriver, meter: Meter) -> None:
        self._driver, self._meter, self.saturated = driver, meter, False

    def load(self, coefficients: Coefficients) -> None:
        self._driver.load(coefficients)

    def start(self, crop: Frame, control: Control) -> None:
        self._meter.training = bool(control.restart)
        self._driver.start(crop, control)

    def finish(self) -> Readings:
        readings = self._driver.finish()
        self._meter.note(self._driver.cycles, self._driver.cycles)
        self.saturated = readings.saturated
        return readings


class SteppedLoop(HostLoop):
    def __init__(self, driver: CoreDriver, meter: Meter) -> None:
        self._core = _MeteredCore(driver, meter)
        super().__init__(FixedEngine(self._core, driver.config))

    @property
    def saturated(self) -> bool:
        """Whether the latest step clamped a word."""
        return self._core.saturated
