"""Sleeping until the core's interrupt, on a board.

`pynq.Interrupt` is bound to one asyncio loop for the whole process, and Jupyter's is blocked while
a cell waits. So this opens the same UIO device beside it, and touches only the core's own line of
the AXI interrupt controller.
"""

from __future__ import annotations

import os
import sys
from select import select
from typing import Any

# The controller's registers: IAR, SIE, CIE and MER.
ACKNOWLEDGE, ENABLE, DISABLE, MASTER = 0x0C, 0x10, 0x14, 0x1C
HARDWARE_ON = 0b11
_UNMASK = (1).to_bytes(4, sys.byteorder)


class PynqInterrupt:
    """Line `index` of the `controller`, an MMIO, whose output is the UIO device at `path`."""

    def __init__(self, controller: Any, index: int, path: str) -> None:
        self._controller, self._line = controller, 1 << index
        self._device = os.open(path, os.O_RDWR)
        controller.write(MASTER, HARDWARE_ON)

    @classmethod
    def find(cls, overlay: Any, cell: str) -> PynqInterrupt | None:
        """None unless the cell's pin goes to a controller that Linux has a device for."""
        from pynq import MMIO
        from pynq.interrupt import get_uio_irq

        pin = overlay.interrupt_pins.get(f"{cell}/interrupt")
        controller = pin and overlay.interrupt_controllers.get(pin["controller"])
        if not controller or controller["parent"]:
            return None
        path, window = get_uio_irq(controller["raw_irq"]), overlay.ip_dict.get(pin["controller"])
        if not (path and window):
            return None
        return cls(MMIO(window["phys_addr"], window["addr_range"]), pin["index"], path)

    def sleep(self, seconds: float) -> None:
        """Return once the line is high, or after that long. Another device may end it sooner."""
        # A line that is still high is pending again at once, so none is missed.
        self._controller.write(ACKNOWLEDGE, self._line)
        self._controller.write(ENABLE, self._line)
        os.write(self._device, _UNMASK)  # the kernel masks it each time that it fires
        if select([self._device], [], [], seconds)[0]:
            os.read(self._device, len(_UNMASK))

    def close(self) -> None:
        self._controller.write(DISABLE, self._line)
        os.close(self._device)
