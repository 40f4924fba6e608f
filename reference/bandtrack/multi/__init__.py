"""Several targets in one video, each with a tracker of its own."""

from functools import partial
from os import PathLike
from typing import Any

from bandtrack.catalogue import create_tracker
from bandtrack.errors import InputError
from bandtrack.multi.targets import MultiTracker

__all__ = ["MultiTracker", "create_multi_tracker"]


def create_multi_tracker(
    name: str = "fast", backend: str = "float", *, cores: int | None = None, **options: Any
) -> MultiTracker:
    """Track up to 32 targets. The other arguments are those of `create_tracker`."""
    if backend == "fpga":
        raise InputError("the fpga backend is bandtrack_host.FpgaMultiTracker")
    # A user's function may have effects, which would be lost in another process.
    portable = not any(map(callable, options.values()))
    # Nor need a user's guide be safe on two threads at once.
    if not isinstance(options.get("guide"), str | PathLike | None):
        cores = 1
    return MultiTracker(partial(create_tracker, name, backend, **options), cores, portable)
