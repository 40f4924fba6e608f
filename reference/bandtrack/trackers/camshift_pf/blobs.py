"""The blobs of the joint probability map, which warn that a look-alike is about to cross."""

from typing import NamedTuple

import cv2
import numpy as np

from bandtrack.arrays import Array, Floats

LIKELY = 0.5
MIN_AREA = 0.3  # of the box: a smaller blob is noise, or a piece of something
_GAPS = np.ones((3, 3), np.uint8)  # closing these keeps a target behind twigs in one piece


class Blobs(NamedTuple):
    """`own` is the area under the box, with all that touches it. Areas are in boxes."""

    own: float
    rivals: Array | None = None  # a mask of the large blobs that are not the target's
    nearest: Floats | None = None  # the centroid of the nearest of those
    distance: float = np.inf  # from the box to there, in its sides


def find_blobs(probability: Floats, centre: Floats, side: int) -> Blobs:
    """Label 8-connected blobs, and split them between the box at `centre` and its rivals."""
    likely = cv2.morphologyEx((probability > LIKELY).view(np.uint8), cv2.MORPH_CLOSE, _GAPS)
    _, labels, stats, centroids = cv2.connectedComponentsWithStats(likely, connectivity=8)
    areas = stats[:, cv2.CC_STAT_AREA] / side**2
    areas[0] = 0  # label 0 is the background
    corners, sizes = stats[:, :2], stats[:, 2:4]
    touching = (np.abs(corners + sizes / 2 - centre) < sizes / 2 + side / 4).all(axis=1)
    rivals = (areas >= MIN_AREA) & ~touching
    own = float(areas[touching].sum())
    if not rivals.any():
        return Blobs(own)
    places = centroids[rivals] + 0.5
    distances = np.hypot(*(places - centre).T) / side
    return Blobs(
        own, rivals[labels.astype(np.intp)], places[distances.argmin()], float(distances.min())
    )
