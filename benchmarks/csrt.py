"""OpenCV's CSRT, run by the Python of an environment that has opencv-contrib and not bandtrack.

    python csrt.py FRAMES.npy X Y W H

Prints the boxes and the seconds of each update as JSON. The frames are N x H x W x 3 BGR bytes.
"""

import json
import sys
import time

import cv2
import numpy as np


def main() -> None:
    cv2.setNumThreads(1)
    frames = np.load(sys.argv[1])
    boxes, seconds = [tuple(map(int, sys.argv[2:]))], []
    tracker = cv2.TrackerCSRT_create()
    tracker.init(frames[0], boxes[0])
    for frame in frames[1:]:
        start = time.perf_counter()
        found, box = tracker.update(frame)
        seconds.append(time.perf_counter() - start)
        boxes.append(box if found else boxes[-1])
    json.dump({"boxes": boxes, "seconds": seconds}, sys.stdout)


if __name__ == "__main__":
    main()
