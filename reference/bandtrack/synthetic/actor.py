"""Things that move through a scene."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.box import Box

OUTLINE_POINTS = 48
LOBES = np.arange(2, 6)  # the outline is a circle with ripples of these orders
RIPPLE = 0.16  # of the radius, divided by the order
SUPERSAMPLING = 4  # for soft edges that move by fractions of a pixel
VIEW = 0.6  # the share of the texture that faces the camera at one time
TURN = 0.35  # radians either way
SLIDE = 0.15  # of the texture either way, as if the object turned out of the plane
POSE_PERIODS = (50, 160)  # frames


@dataclass(frozen=True)
class Actor:
    """A textured blob that fills one box of `path` in each frame, turning and flexing as it goes.

    The texture (rows x columns x bands) is in sensor counts. That of a `tint` instead multiplies
    whatever lies behind, so the actor is invisible in every band where it is 1.
    """

    texture: Floats
    path: Floats
    seed: int
    tint: bool = False

    def draw(self, canvas: Floats, index: int) -> None:
        box = Box(*self.path[index])
        left, top = max(math.floor(box.x), 0), max(math.floor(box.y), 0)
        right, bottom = max(math.ceil(box.x + box.w), 0), max(math.ceil(box.y + box.h), 0)
        behind = canvas[top:bottom, left:right]
        if behind.size == 0:
            return
        box = box._replace(x=box.x - left, y=box.y - top)
        size = behind.shape[1], behind.shape[0]

        rng = np.random.default_rng(self.seed)
        periods = rng.uniform(*POSE_PERIODS, 3 + 2 * len(LOBES))
        pose = np.sin(2 * np.pi * (index / periods + rng.random(len(periods))))
        surface = self._surface(box, size, *pose[:3])
        cover = _silhouette(box, size, pose[3:].reshape(2, -1))[..., None]
        behind += cover * ((surface * behind if self.tint else surface) - behind)

    def _surface(
        self, box: Box, size: tuple[int, int], turn: float, across: float, down: float
    ) -> Array:
        extent = np.array(self.texture.shape[1::-1])
        cos, sin = math.cos(TURN * turn), math.sin(TURN * turn)
        linear = VIEW * extent[:, None] * np.array([[cos, -sin], [sin, cos]]) / (box.w, box.h)
        facing = extent * (0.5 + SLIDE * np.array([across, down]))
        offset = facing - 0.5 - linear @ (np.array(box.centre) - 0.5)
        return cv2.warpAffine(
            self.texture,
            np.column_stack([linear, offset]),
            size,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REFLECT,
        )


def texture_size(path: Floats) -> tuple[int, int]:
    """The width and height at which a texture neither aliases nor blurs much along `path`."""
    width, height = np.median(path[:, 2:], axis=0) / VIEW
    return math.ceil(width), math.ceil(height)


def _silhouette(box: Box, size: tuple[int, int], ripples: Floats) -> Array:
    """How much of each pixel the outline covers. The outline touches all four sides of the box."""
    angle = np.linspace(0, 2 * np.pi, OUTLINE_POINTS, endpoint=False)
    phase = np.outer(angle, LOBES)
    radius = 1 + (np.cos(phase) * ripples[0] + np.sin(phase) * ripples[1]) @ (RIPPLE / LOBES)
    points = radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    points = (points - points.min(axis=0)) / np.ptp(points, axis=0)
    # fillPoly includes both ends, so the far side stops one fine pixel short.
    points = points * (np.array(box[2:]) * SUPERSAMPLING - 1) + np.array(box[:2]) * SUPERSAMPLING
    fine = np.zeros((size[1] * SUPERSAMPLING, size[0] * SUPERSAMPLING), np.float32)
    cv2.fillPoly(fine, [np.rint(points).astype(np.int32)], (1.0,))
    return cv2.resize(fine, size, interpolation=cv2.INTER_AREA)
