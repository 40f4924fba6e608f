"""The driver of a core that tracks its video input, between the jobs of its host."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from bandtrack.arrays import Array
from bandtrack.errors import InputError
from bandtrack.frame import Frame
from bandtrack.sensor import Sensor
from bandtrack_firmware.bus import Fenced, TwoWayBuffer
from bandtrack_firmware.frame_store import Part, Placement, sample_type
from bandtrack_firmware.jobs import Entry, JobDriver, job_cycles
from bandtrack_firmware.registers import RING_ALIGNMENT, RING_FRAMES, VIDEO_BYTES, VIDEO_SIDE_BITS
from bandtrack_firmware.sequence import CoreDriver
from bandtrack_firmware.workspace import CAMERA_JOB, FROM_CAMERA, MAX_TARGETS


class VideoFormat(NamedTuple):
    """A camera's frames: on the wire, a row is a line of `beats`; in the ring, `pitch` bytes."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    beat_bytes: int
    beats: int
    pitch: int

    @classmethod
    def of(
        cls, shape: tuple[int, ...], dtype: DTypeLike, samples_per_beat: int, bus_bits: int
    ) -> VideoFormat:
        kind = sample_type(shape, dtype, "a camera's frame")
        choices = [n for n in (1, 2, 4, 8) if n * kind.itemsize <= VIDEO_BYTES]
        if samples_per_beat not in choices:
            raise InputError(f"samples_per_beat is one of {choices}, not {samples_per_beat!r}")
        beat_bytes = int(samples_per_beat) * kind.itemsize
        beats = -(-math.prod(shape[1:]) * kind.itemsize // beat_bytes)
        if max(beats, shape[0]) >> VIDEO_SIDE_BITS:
            raise InputError(
                f"the video input takes up to {(1 << VIDEO_SIDE_BITS) - 1:,} lines of as many "
                f"beats, not {shape[0]:,} of {beats:,}"
            )
        return cls(tuple(shape), kind, beat_bytes, beats, _whole(beats * beat_bytes, bus_bits // 8))

    @property
    def stride(self) -> int:
        """Bytes from one frame of the ring to the next."""
        return _whole(self.shape[0] * self.pitch, RING_ALIGNMENT)

    @property
    def ring_size(self) -> int:
        return RING_FRAMES * self.stride

    def view(self, ring: Array, place: int) -> Array:
        size = self.dtype.itemsize
        strides = (self.pitch, math.prod(self.shape[2:]) * size, size)[: len(self.shape)]
        return np.ndarray(self.shape, self.dtype, ring, place * self.stride, strides)


class FrameCounts(NamedTuple):
    """Frames that have begun; those that came too fast; and those whose shape was wrong."""

    seen: int
    dropped: int
    spoilt: int


class CameraDriver(JobDriver):
    """Keeps the camera running into `ring`. A reset stops it, and `prepare` starts it afresh.

    The two kinds of job share one queue. `finish` gives the host's results, and the camera's wait
    in `served`.
    """

    def __init__(
        self,
        core: CoreDriver,
        buffer: TwoWayBuffer,
        ring: TwoWayBuffer,
        video: VideoFormat,
        sensor: Sensor | None,
    ) -> None:
        super().__init__(core, buffer)
        self._ring, self._video, self._first = ring, video, video.view(ring.array, 0)
        tiles = Frame.of(self._first, sensor).stored
        core.config.check_bands(tiles.shape[1] * tiles.shape[3])
        fenced = Fenced(ring.address, ring.address + video.ring_size, ring.address)
        self._placement = Placement.of(Part(0, 0, tiles), fenced)
        self.served, self._own = deque[Entry](), list[Entry]()
        self._started_at = -1
        ring.flush()  # as for the workspace

    @property
    def counts(self) -> FrameCounts:
        self.prepare()
        return FrameCounts(*(self.core.registers[f"frames_{n}"] for n in FrameCounts._fields))

    def prepare(self) -> None:
        super().prepare()
        core, video, registers = self.core, self._video, self.core.registers
        if self._started_at == core.resets:
            return
        self.served.clear()
        self._own.clear()
        self.follow(())
        registers["ring"], registers["ring_limit"] = self._placement.base, self._placement.limit
        registers["ring_stride"] = video.stride
        registers.write("video_size", beats=video.beats, lines=video.shape[0])
        registers["video_beat"] = video.beat_bytes.bit_length() - 1
        core.camera_cycles = job_cycles(MAX_TARGETS)
        registers.write("command", capture=1)
        self._started_at = core.resets

    def follow(self, slots: Collection[int]) -> None:
        """Track these from the camera's next job on. Add or leave out one at a time."""
        self.describe(CAMERA_JOB, slots, self._placement)

    def discard(self, slot: int) -> None:
        """Forget that slot's results in `served`."""
        self.served = deque(entry for entry in self.served if entry.slot != slot)

    def snapshot(self, cycles: int) -> tuple[int, Array] | None:
        """The newest frame's number and a copy of it, unless none has come since the last."""
        self.prepare()
        registers = self.core.registers
        if not registers.wait("camera", "fresh", cycles=cycles)["fresh"]:
            self.core.watch("queue", "waiting", cycles=0)  # a fault would be the cause
            return None
        registers.write("command", pin=1)
        place, stride = registers.read("camera")["pinned_place"], self._video.stride
        self._ring.invalidate(place * stride, (place + 1) * stride)
        return registers["pinned_frame"], self._video.view(self._ring.array, place).copy()

    def gather(self, cycles: int) -> bool:
        """Sleep until there are results, or for that long, and take them from the queue."""
        queue = self.core.watch("queue", "waiting", cycles)
        if queue["waiting"]:
            for entry in self.take(queue["head"]):
                (self.served if entry.flags & FROM_CAMERA else self._own).append(entry)
        return bool(queue["waiting"])

    def start(self, targets: Collection[int], frame: Placement | None) -> None:
        super().start(targets, frame)
        # The job needs room in the queue, which the camera cannot now fill again.
        self.gather(cycles=0)

    def finish(self) -> list[Entry]:
        while not self._own and self.gather(self.core.camera_cycles):
            pass
        self.core.wait("status", "done")
        entries, self._own = self._own, []
        return entries


def _whole(size: int, unit: int) -> int:
    return -(-size // unit) * unit
