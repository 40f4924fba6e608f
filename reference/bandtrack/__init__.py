"""Hyperspectral object tracking: sequences, band selection, trackers and scoring."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bandtrack.box import Box
    from bandtrack.camera import Camera
    from bandtrack.catalogue import create_tracker
    from bandtrack.drawing import draw
    from bandtrack.errors import BandtrackError, InputError
    from bandtrack.multi import create_multi_tracker
    from bandtrack.sequences import open_sequence
    from bandtrack.streams import open_stream
    from bandtrack.tracker import Result, Tracker
    from bandtrack.whole import track

__all__ = [
    "BandtrackError",
    "Box",
    "Camera",
    "InputError",
    "Result",
    "Tracker",
    "create_multi_tracker",
    "create_tracker",
    "draw",
    "open_sequence",
    "open_stream",
    "track",
]

# Names load on first use, so that `bandtrack --help` waits for neither NumPy nor OpenCV.
_HOMES = {
    "BandtrackError": "errors",
    "Box": "box",
    "InputError": "errors",
    "Result": "tracker",
    "Tracker": "tracker",
    "create_tracker": "catalogue",
    "open_sequence": "sequences",
    "Camera": "camera",
    "create_multi_tracker": "multi",
    "draw": "drawing",
    "open_stream": "streams",
    "track": "whole",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"bandtrack.{_HOMES[name]}"), name)
    if name.isidentifier() and find_spec(f"bandtrack.{name}"):
        return import_module(f"bandtrack.{name}")
    raise AttributeError(f"module 'bandtrack' has no attribute {name!r}")
