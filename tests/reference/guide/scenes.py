"""A bright target on a dim scene, and a guide that finds it by its brightness."""

import cv2
import numpy as np

from tests.reference.trackers.following import drifting

FRAMES, TRUTH = drifting(40, step=(1.5, -0.5))
ELSEWHERE = (5, 100, 40, 40)  # a patch of the scene, which a tracker holds with confidence


class Brightest:
    def __init__(self, score=1.0):
        self.score, self.looks = score, 0

    def look(self, image, box):
        self.looks += 1
        found = cv2.boundingRect((image[..., 0] > 100).astype(np.uint8))
        return (found, self.score) if found[2] else None


class Saying:
    def __init__(self, answer):
        self.answer, self.images = answer, []

    def look(self, image, box):
        self.images.append(image)
        return self.answer
