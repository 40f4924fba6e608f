"""The video input: it writes a camera's frames to a ring in memory, for the scheduler to track."""

from bandtrack_hw.camera.block import Camera

__all__ = ["Camera"]
