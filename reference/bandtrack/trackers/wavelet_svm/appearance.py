"""From boxes to wavelet features, and the sparse random matrix that compresses them."""

import cv2
import numpy as np
from sklearn.random_projection import SparseRandomProjection

from bandtrack.arrays import Floats
from bandtrack.trackers.companion import three_planes
from bandtrack.trackers.view import View
from bandtrack.trackers.wavelet_svm.multiwavelet import transform
from bandtrack.trackers.wavelet_svm.zero_tree import prune

SIDE = 32
LEVELS = 2
COARSE = SIDE >> LEVELS  # the side of the low-pass band
COMPRESSED = 256
CONTEXT = 1.25  # a patch is this much larger than its box, so that it holds the outline
THRESHOLD = 0.1  # of the patch's deviation
MIN_CONTRAST = 0.05  # of the view's deviation, so that a blank patch's noise is not amplified
SHADOW = 0.25  # of the view's mean: below this brightness, colour fades out
LOW_GAIN = 0.25  # undoes the low-pass gain of 2 a level
COLOUR_GAIN = 8.0  # gives colour about the weight of the low-pass band
_TINY = 1e-6
_OPPONENTS = np.array([[1, -1, 0], [0.5, 0.5, -1]], np.float32)


def random_matrix(length: int, seed: int) -> Floats:
    """The very sparse projection, length x COMPRESSED: one entry in sqrt(length) is not 0."""
    projection = SparseRandomProjection(COMPRESSED, random_state=seed % 2**32)
    matrix = projection.fit(np.zeros((1, length))).components_
    # BLAS multiplies the zeros faster than a sparse product skips them.
    dense: Floats = matrix.T.toarray().astype(np.float32)
    return dense


class Appearance:
    """Describes boxes within one view, whatever its gain."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._grey = view.planes.mean(axis=0, keepdims=True)
        self._floor = MIN_CONTRAST * float(self._grey.std()) + _TINY
        self._tints = self._coarse_tints() if len(view.planes) > 1 else None

    def describe(self, boxes: Floats) -> Floats:
        """A row of features for each box, which is given as its centre, width and height."""
        boxes = boxes * (1, 1, CONTEXT, CONTEXT)
        coefficients = transform(self._patches(boxes), LEVELS)
        prune(coefficients, LEVELS, THRESHOLD)
        # A detail's sign flips as an edge moves by a pixel; its magnitude hardly changes.
        features = np.sqrt(np.abs(coefficients))
        features[:, :COARSE, :COARSE] = LOW_GAIN * coefficients[:, :COARSE, :COARSE]
        rows = features.reshape(len(boxes), -1)
        if self._tints is None:
            return rows
        return np.hstack([rows, self._view.cut(self._tints, boxes, COARSE).reshape(len(boxes), -1)])

    def _patches(self, boxes: Floats) -> Floats:
        """Grey patches with a mean of 0 and a deviation near 1."""
        pixels = self._view.cut(self._grey, boxes, SIDE).reshape(len(boxes), -1)
        pixels -= pixels.mean(axis=1, keepdims=True)
        pixels /= np.sqrt(np.einsum("ij,ij->i", pixels, pixels) / SIDE**2)[:, None] + self._floor
        return pixels.reshape(-1, SIDE, SIDE)

    def _coarse_tints(self) -> Floats:
        """Two opponent colours over brightness, at the resolution of the low-pass band."""
        brightness = np.abs(self._grey)
        tints = np.tensordot(_OPPONENTS, three_planes(self._view.planes), axes=1)
        tints *= COLOUR_GAIN / (brightness + (SHADOW * brightness.mean() + _TINY))
        size = max(len(tints[0]) >> LEVELS, 2)
        return np.array([cv2.resize(t, (size, size), interpolation=cv2.INTER_AREA) for t in tints])
