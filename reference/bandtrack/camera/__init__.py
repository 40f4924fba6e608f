"""A snapshot camera's calibration, which is applied to frames as they are read."""

from bandtrack.camera.description import Camera

__all__ = ["Camera"]
