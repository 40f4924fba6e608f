"""The interface of several targets on the fabric, whose core holds the state of one."""

from typing import Any

from bandtrack.errors import InputError
from bandtrack.multi import MultiTracker
from bandtrack_host.fabric.driver import FpgaTracker

ONE_TARGET = "the fpga backend tracks one target at a time: for several, use float or fixed"


class FpgaMultiTracker(MultiTracker):
    """Takes the arguments of `FpgaTracker`. A target must be removed before the next is added."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._fabric = FpgaTracker(*arguments, **options)
        super().__init__(lambda: self._fabric, cores=1)

    def check_room(self, more: int = 1) -> None:
        if len(self.trackers) + more > 1:
            raise InputError(ONE_TARGET)

    def close(self) -> None:
        """Stop the core and free its buffers."""
        super().close()
        self._fabric.close()
