"""A tracker that chooses its bands as it goes."""

from abc import abstractmethod

from bandtrack.bands.selection import BandSelector
from bandtrack.box import Box
from bandtrack.frame import Frame
from bandtrack.sensor import Sensor
from bandtrack.tracker import Tracker


class SelectingTracker(Tracker):
    """Selects bands on the first frame, and learns the target afresh if the choice changes."""

    def __init__(self, sensor: Sensor | str | None, selector: BandSelector) -> None:
        super().__init__(sensor)
        self._selector = selector

    @property
    def bands(self) -> tuple[int, ...]:
        return self._selector.bands

    @property
    def bands_settled(self) -> bool:
        """Whether the choice of bands has ended."""
        return self._selector.settled

    def _start(self, frame: Frame, box: Box) -> None:
        self._selector.reset()
        self._selector.observe(frame, box)
        self._place(frame, box)
        self._learn_afresh(frame)

    def _reselect(self, frame: Frame, box: Box) -> bool:
        """Score the bands on a tracked frame. True if the target was learnt afresh from it."""
        changed = self._selector.observe(frame, box)
        if changed:
            self._learn_afresh(frame)
        return changed

    @abstractmethod
    def _place(self, frame: Frame, box: Box) -> None:
        """Put a new track at its first box."""

    @abstractmethod
    def _learn_afresh(self, frame: Frame) -> None:
        """Learn the target from nothing, where it now is, in the chosen bands."""
