"""Running a tracker over frames, for the tests of amft, camshift-pf and wavelet-svm."""

from itertools import islice

import cv2
import numpy as np

from bandtrack import create_tracker, open_sequence
from bandtrack.scoring import score


def follow(name, frames, box, **options):
    """Rows of x, y, w, h and confidence."""
    tracker, frames = create_tracker(name, **options), iter(frames)
    tracker.init(next(frames), box)
    results = (tracker.update(frame) for frame in frames)
    return np.array([[*box, 1], *([*result.box, result.confidence] for result in results)])


def auc(name, folder, frames=None, **options):
    sequence = open_sequence(folder)
    rows = follow(name, islice(sequence, frames), sequence.truth[0], **options)
    return score(rows[:, :4], sequence.truth[: len(rows)], "otb").auc


def drifting(count=20, step=(1.5, -0.7), growth=1.0):
    """Grey frames from 0 to 200 of a bright textured square over a dim scene, and its boxes."""
    random = np.random.default_rng(0)
    ground = cv2.resize(random.uniform(0, 80, (15, 20)), (200, 150), interpolation=cv2.INTER_CUBIC)
    target = cv2.resize(random.uniform(110, 195, (6, 6)), (40, 40), interpolation=cv2.INTER_NEAREST)
    frames, boxes = [], []
    for index in range(count):
        scale = growth**index
        x, y = np.array([80, 80]) + index * np.array(step) - 20 * scale
        placing = np.array([[scale, 0, x + (scale - 1) / 2], [0, scale, y + (scale - 1) / 2]])
        drawn, cover = (cv2.warpAffine(a, placing, (200, 150)) for a in (target, target * 0 + 1))
        frames.append(drawn + (1 - cover) * ground + random.uniform(0, 4, ground.shape))
        boxes.append([x, y, 40 * scale, 40 * scale])
    return np.clip(frames, 0, 200).astype(np.uint8), np.array(boxes)
