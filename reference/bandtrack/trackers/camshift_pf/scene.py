"""A frame as camshift-pf reads it: a few pixels of a few bands, with the light divided out."""

from collections.abc import Sequence

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.frame import Frame
from bandtrack.trackers.companion import three_planes

LIGHT_SAMPLES = 3000  # pixels that measure the light
OUTLIERS = 0.01  # this share at each end is clipped first, which removes hot and dead pixels
MIN_SPREAD = 1e-3  # of the mean, for a scene that is blank but for a small target


class Scene:
    """Pixels are divided by their band's mean, so the scene averages to a grey of 1.

    `overview` is every `step`th pixel of the frame, and `spread` is its mean distance from that
    grey. Planes are one if the frame is grey, else three.
    """

    def __init__(self, frame: Frame, bands: Sequence[int], step: int) -> None:
        self._frame, self._bands = frame, bands
        thinned = slice(None, None, step)
        overview = self._read(thinned, thinned)
        pixels = overview.reshape(len(overview), -1)
        ordered = np.sort(pixels[:, :: pixels.shape[1] // LIGHT_SAMPLES + 1])
        ends = int(OUTLIERS * ordered.shape[1])
        usual = ordered.clip(ordered[:, ends, None], ordered[:, -1 - ends, None])
        level = np.abs(usual).mean(axis=1, keepdims=True)
        level[level == 0] = 1
        usual /= level
        self._level = level[..., None]
        self.overview: Floats = overview / self._level
        self.grey = float(usual.mean())  # 1, unless the frame has negative values
        self.spread = max(float(np.abs(usual.mean(axis=0) - self.grey).mean()), MIN_SPREAD)

    def sample(self, rows: Array, columns: Array) -> Floats:
        """Planes x rows x columns. No pixels are mixed, which would invent colours."""
        planes: Floats = self._read(rows[:, None], columns) / self._level
        return planes

    def _read(self, rows: Array | slice, columns: Array | slice) -> Floats:
        picked = [self._frame.band(band, (rows, columns)) for band in self._bands]
        planes = np.array(picked, np.float32)
        if not self._frame.is_digital:
            planes[~np.isfinite(planes)] = 0
        return planes if len(planes) == 1 else three_planes(planes)
