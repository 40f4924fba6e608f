"""Checks of the fabric against the fixed-point model, on generated frames."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from bandtrack.arrays import Array
from bandtrack.bands.sums import Region
from bandtrack.box import Box
from bandtrack.catalogue import create_tracker
from bandtrack.fixed.statistics import GAIN_FRACTION, band_sums
from bandtrack.frame import Frame
from bandtrack.multi import create_multi_tracker
from bandtrack.synthetic import generate
from bandtrack_host.fabric.driver import FpgaTracker
from bandtrack_host.fabric.multi import FpgaMultiTracker

SENSOR = "4x4"
STATISTICS = "band statistics"
_FRAMES = 4
_SIZE = (256, 160)

# What first differed, or None if nothing did.
Finding = str | None


def _statistics(fabric: FpgaTracker) -> Finding:
    clip = generate(frames=1, size=(96, 64), target=(20, 16))
    frame, config = Frame.of(clip.mosaic(0), clip.sensor), fabric.driver.config
    region = Region.of(Box(*clip.truth[0]), frame)
    # Half a level to a count, so that rounding is tried.
    gain = 1 << GAIN_FRACTION - 1
    for band in (0, frame.bands - 1):
        found = fabric.driver.band_sums(frame, band, gain, region)
        expected = band_sums(frame, band, gain, region, config.entropy_bits)
        if found != expected:
            return f"band {band} gave {found}, not {expected}"
    return None


def _copied_mosaic(fabric: FpgaTracker) -> Finding:
    clip = generate(frames=_FRAMES, size=_SIZE, target=(72, 48))
    return _follow(fabric, map(clip.mosaic, range(_FRAMES)), clip.truth[0])


def _mosaic_in_place(fabric: FpgaTracker) -> Finding:
    clip = generate(seed=1, frames=_FRAMES, size=_SIZE)
    buffer = fabric.frame_buffer(clip.mosaic(0).shape)

    def capture(index: int) -> Array:
        buffer[:] = clip.mosaic(index)
        return buffer

    return _follow(fabric, map(capture, range(_FRAMES)), clip.truth[0])


def _colour(fabric: FpgaTracker) -> Finding:
    clip = generate(seed=2, frames=_FRAMES, size=_SIZE)
    scale = np.iinfo(np.uint8).max / clip[0].max()
    frames = (np.minimum(cube[..., ::6] * scale, 255).astype(np.uint8) for cube in clip)
    return _follow(fabric, frames, clip.truth[0])


def _follow(fabric: FpgaTracker, frames: Iterable[Array], box: Sequence[float]) -> Finding:
    model = create_tracker("fast", "fixed", sensor=SENSOR, config=fabric.driver.config)
    for index, frame in enumerate(frames):
        if index == 0:
            fabric.init(frame, box)
            model.init(frame, box)
        elif (found := fabric.update(frame)) != (expected := model.update(frame)):
            return f"frame {index + 1} gave {found}, not {expected}"
    return None


def two_targets(fabric: FpgaMultiTracker) -> Finding:
    """Each frame then takes both targets' memories to DDR and back."""
    clip = generate(seed=3, frames=_FRAMES, size=_SIZE)
    with create_multi_tracker("fast", "fixed", cores=1, config=fabric.driver.config) as model:
        for box in (clip.truth[0], (20, 20, 24, 24)):
            fabric.add(clip[0], box)
            model.add(clip[0], box)
        for index in range(1, _FRAMES):
            if (found := fabric.update(clip[index])) != (expected := model.update(clip[index])):
                return f"frame {index + 1} gave {found}, not {expected}"
    return None


# Each takes a tracker that was made with `SENSOR`.
CHECKS: dict[str, Callable[[FpgaTracker], Finding]] = {
    STATISTICS: _statistics,
    "large target, copied": _copied_mosaic,
    "16-bit mosaic, read in place": _mosaic_in_place,
    "8-bit colour": _colour,
}
