"""A tracker can be sent to another process, before a track or in the middle of one."""

import pickle

import pytest

from bandtrack import create_tracker
from tests.reference.trackers.following import drifting

TRACKERS = [
    *((name, backend) for name in ("fast", "paper-fpga") for backend in ("float", "fixed")),
    *((name, "float") for name in ("paper", "amft", "camshift-pf", "wavelet-svm")),
]


@pytest.mark.parametrize(("name", "backend"), TRACKERS)
def test_a_copy_goes_on_as_the_tracker_does(name, backend):
    frames, boxes = drifting(3)
    tracker = pickle.loads(pickle.dumps(create_tracker(name, backend)))
    tracker.init(frames[0], boxes[0])
    tracker.update(frames[1])
    copy = pickle.loads(pickle.dumps(tracker))
    assert copy.update(frames[2]) == tracker.update(frames[2])
