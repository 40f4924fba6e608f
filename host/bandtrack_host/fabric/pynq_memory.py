"""PYNQ's buffers: our own, and those that a user's arrays lie in."""

from __future__ import annotations

from typing import Any

import numpy as np

from bandtrack.arrays import Array
from bandtrack_firmware.bus import pointer


class PynqBuffer:
    def __init__(self, memory: Any) -> None:
        self._memory = memory
        # A plain array, since PYNQ's subclass runs Python code for every slice. The memoryview
        # keeps PYNQ's buffer alive for as long as any slice is.
        self.array = np.asarray(memoryview(memory))
        self.address = int(memory.device_address)

    @property
    def freed(self) -> bool:
        return self._memory is None

    def flush(self, start: int = 0, stop: int | None = None) -> None:
        sync_part(self._memory, start, self.array.size if stop is None else stop, to_core=True)

    def invalidate(self, start: int = 0, stop: int | None = None) -> None:
        sync_part(self._memory, start, self.array.size if stop is None else stop, to_core=False)

    def free(self) -> None:
        # PYNQ frees it with its last view. `freebuffer` would unmap it under a camera's feet.
        self._memory, self.array = None, np.empty(0, np.uint8)


def allocation_of(view: Array, kind: type) -> Any:
    """The whole buffer of PYNQ's class `kind` that `view` is part of, or None."""
    found: Any = None
    owner: Any = view
    while owner is not None:
        if isinstance(owner, kind):
            found = owner
        owner = owner.obj if isinstance(owner, memoryview) else getattr(owner, "base", None)
    # A copy, or the result of arithmetic, lies in ordinary memory but keeps PYNQ's class. Its
    # device address is false, and its offset is its distance from the real buffer.
    if found is None or found.device_address is None or found.offset:
        return None
    return found


def sync_part(memory: Any, start: int, stop: int, to_core: bool) -> None:
    """Flush those bytes of a whole buffer, or else invalidate them."""
    if memory.coherent:
        return
    if hasattr(memory.bo, "sync"):
        # From 3.1, PYNQ holds XRT's own buffer object, and would sync all of it for any range.
        import pyxrt

        ways = pyxrt.xclBOSyncDirection
        way = ways.XCL_BO_SYNC_BO_TO_DEVICE if to_core else ways.XCL_BO_SYNC_BO_FROM_DEVICE
        memory.bo.sync(way, stop - start, start)
    else:
        sync = memory.device.flush if to_core else memory.device.invalidate
        sync(memory.bo, start, pointer(memory) + start, stop - start)
