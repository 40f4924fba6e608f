"""What a guide sees: ordinary video as it is, and anything else as the tracker's first planes."""

import numpy as np

from bandtrack.arrays import Array
from bandtrack.box import Box
from bandtrack.frame import Frame
from bandtrack.pipeline.layout import LEVELS, PLANES
from bandtrack.trackers.fast.digitise import Digitiser
from bandtrack.trackers.fast.plane_mapping import PlaneMapping

CONTRAST = 1.5  # the planes leave headroom, which a photograph does not
LIGHT_SIDE = 32  # about this many places along each axis measure the frame's light
_MARGIN = 2  # pixels beyond a guide's reach, for its interpolation


class Picture:
    """The colours are fitted once, since a guide compares each frame with the first."""

    def __init__(self, first: Frame, digitise: Digitiser, mapping: PlaneMapping) -> None:
        self._digitise, self._mapping = digitise, mapping
        self._first_light = self._light(first)

    def __call__(self, frame: Frame, box: Box, reach: float | None) -> Array:
        """H x W x 3 bytes in RGB order. Beyond the `reach` about `box`, they may be black."""
        height, width, bands = frame.shape
        ordinary = frame.dtype == np.uint8 and bands in (1, PLANES)
        if ordinary and bands == PLANES:
            return np.ascontiguousarray(frame.cube())
        part = slice(None), slice(None)
        if reach is not None:
            side = 2 * (reach * (box.w + box.h) + _MARGIN)
            part = Box.around(*box.centre, side, side).pixels(height, width)
        image, crop = np.zeros((height, width, PLANES), np.uint8), frame.crop(*part)
        image[part] = crop.cube() if ordinary else self._planes(crop, self._light(frame))
        return image

    def _planes(self, crop: Frame, light: float) -> Array:
        mapping, crop = self._mapping, self._digitise(crop)
        weights = mapping.mix.astype(np.float32)
        mixed = sum(weights[band] * crop.band(band) for band in map(int, np.flatnonzero(weights)))
        values = np.dstack(np.broadcast_arrays(*map(crop.band, mapping.picks), mixed))
        levels = values * np.multiply(mapping.gains, self._first_light / light) + mapping.biases
        shown: Array = np.clip(LEVELS / 2 + CONTRAST * (levels - LEVELS / 2), 0, LEVELS - 1)
        # A cube's bands ascend from blue, and its material shows as red.
        return shown[..., ::-1] if crop.bands > PLANES else shown

    def _light(self, frame: Frame) -> float:
        sparse = (slice(0, side, -(-side // LIGHT_SIDE)) for side in frame.shape[:2])
        values = self._digitise(frame.crop(*sparse)).band(self._mapping.picks[1])
        return max(float(np.minimum(values, np.percentile(values, 90)).mean()), 1.0)
