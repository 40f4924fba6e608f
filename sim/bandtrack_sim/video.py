"""Frames as a camera sends them, for the simulated board's video input."""

import numpy as np

from bandtrack.arrays import Array
from bandtrack_firmware.registers import VIDEO_BYTES

# `pause` is the idle clocks before a beat. Keep in step with `VideoBeat` in harness.cpp.
VIDEO_BEAT = np.dtype(
    [("data", np.uint8, VIDEO_BYTES), ("pause", "<u4"), ("user", "u1"), ("last", "u1")], align=True
)


def video_beats(frame: Array, samples_per_beat: int = 1, pause: int = 0) -> Array:
    """A uint8 or uint16 frame's beats, row after row, which begin after `pause` clocks."""
    lines = np.ascontiguousarray(frame).reshape(len(frame), -1).view(np.uint8)
    size = samples_per_beat * frame.itemsize
    data = np.pad(lines, ((0, 0), (0, -lines.shape[1] % size))).reshape(len(frame), -1, size)
    beats = np.zeros(data.shape[:2], VIDEO_BEAT)
    beats["data"][..., :size] = data
    beats["pause"][0, 0], beats["user"][0, 0], beats["last"][:, -1] = pause, 1, 1
    return beats.ravel()
