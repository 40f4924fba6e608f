"""The driver, the command line and reports."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bandtrack_host.fabric.camera import FpgaCameraTracker
    from bandtrack_host.fabric.device import open_bus, overlay_bus
    from bandtrack_host.fabric.driver import FpgaTracker
    from bandtrack_host.fabric.multi import FpgaMultiTracker

__all__ = ["FpgaCameraTracker", "FpgaMultiTracker", "FpgaTracker", "open_bus", "overlay_bus"]

# Names load on first use, so that `bandtrack --help` does not wait for NumPy.
_HOMES = {
    "FpgaCameraTracker": "fabric.camera",
    "FpgaMultiTracker": "fabric.multi",
    "FpgaTracker": "fabric.driver",
    "open_bus": "fabric.device",
    "overlay_bus": "fabric.device",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bandtrack_host' has no attribute {name!r}")
    return getattr(import_module(f"bandtrack_host.{_HOMES[name]}"), name)
